"""The command and what it writes."""

import re
import shutil
import subprocess
import warnings
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from support import build
from support.results import summary

from spade_eval.cli.launch import snakemake_command
from spade_eval.cli.main import main
from spade_eval.metrics.registry import METRICS
from spade_eval.report.markup import markdown
from spade_eval.report.tables import paper_table, value_cell

HOSTILE = "=<img src=x> & 50%_$x^{ | \\ 千と"
USER = "<b>007</b>"


def write_inputs(folder):
    tables = {
        "train": build.frame(build.EXAMPLE),
        "history": build.frame({USER: "e", "w": "a"}),
        "test": build.frame({USER: "bc", "w": "f"}),
        "recs": build.ranked({USER: "acb", "w": "af"}),
        "titles": pd.DataFrame({"item": list("bc"), "title": [HOSTILE, "$\\frac{ unclosed$"]}),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    words = [
        word
        for n in ("train", "history", "test", "titles")
        for word in (f"--{n}", f"{folder / n}.csv")
    ]
    return [
        *words,
        "--recs",
        f"{HOSTILE}={folder}/recs.csv",
        "--recs",
        f"{folder}/recs.csv",
        "--k",
        "3",
        "--out",
        f"{folder}/out",
    ]


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    # A letter that the font lacks is a warning.
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert main(["score", *write_inputs(folder), "--metrics", "spade,NDCG"]) == 0
        assert main(["explain", *write_inputs(folder), "--user", USER]) == 0
    return folder


def test_score_writes_tables_and_per_user_values(scored):
    metrics = pd.read_csv(scored / "out" / "metrics.csv")
    assert list(metrics) == ["algorithm", "metric", "k", "value", "ci_low", "ci_high", "n_users"]
    assert set(metrics.algorithm) == {f"'{HOSTILE}", "recs"}
    per_user = pd.read_parquet(scored / "out" / "per_user.parquet").set_index(
        ["algorithm", "user", "k"]
    )
    assert per_user.spade[HOSTILE, USER, 3] == pytest.approx(5 / 12)


def test_explain_lists_the_hits_first(scored):
    table = pd.read_csv(scored / "out" / "explain.csv")
    assert list(table.item) == list("cba")
    assert "2 hits, SPADE 0.4167" in (scored / "out" / "explain.html").read_text()
    assert list(table.distance) == pytest.approx([1 / 2, 1 / 3, 0])
    assert (list(table["rank in recs"]), table.title[1]) == ([2, 3, 1], f"'{HOSTILE}")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.addresses = "", []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("name", ["report.html", "explain.html"])
def test_pages_are_self_contained_and_text_stays_text(scored, name):
    page = Page(scored / "out" / name)
    assert HOSTILE in page.text
    assert USER in page.text
    assert page.addresses
    assert all(address.startswith(("data:image/png", "#")) for address in page.addresses)


def test_markdown_keeps_its_columns(scored):
    rows = [
        line
        for line in (scored / "out" / "table.md").read_text().splitlines()
        if line.startswith("|")
    ]
    assert len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1
    assert r"\<img" in rows[2]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(scored):
    body = r"\input{table}\input{all_metrics}"
    (scored / "out" / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"],
        cwd=scored / "out",
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout[-1500:]


def test_tables_mark_only_what_the_tests_support():
    level = summary("D", {"spade": {"x": 0.3, "y": 0.2999, "z": 0.1}})
    marks = [value_cell(level, name, "spade") for name in "xyz"]
    assert [(cell.bold, cell.mark) for cell in marks] == [(False, "c"), (False, "c"), (False, "")]
    ahead = summary("D", {"spade": {"ease": 0.3, "y": 0.2}})
    assert "| EASE (a) | **0.3000**<sup>b</sup> |" in markdown([paper_table(ahead)])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_failed_run_says_why_and_keeps_earlier_results(scored, tmp_path, capsys, monkeypatch):
    shutil.copytree(scored / "out", tmp_path / "out")
    words, before = ["score", *write_inputs(tmp_path)], contents(tmp_path / "out")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("spade_eval.api.result.draw_figures", full_disk)
    assert main(words) == 1
    (tmp_path / "recs.csv").write_text("user,item,score\nw,a,1\nw,b,NaN\n")
    assert main(words) == 1
    first, second = capsys.readouterr().err.splitlines()
    assert "No space left" in first
    assert "recs.csv, line 3: the score is 'NaN'" in second
    assert contents(tmp_path / "out") == before


def test_a_second_run_prints_its_repairs_and_leaves_no_stale_output(scored, tmp_path, capsys):
    shutil.copytree(scored / "out", tmp_path / "out")
    assert main(["score", *write_inputs(tmp_path), "--metrics", "recall"]) == 0
    assert "Note: recs: removed 1 history item from the lists." in capsys.readouterr().out
    assert {path.stem for path in (tmp_path / "out" / "figures").iterdir()} == {"curves-accuracy"}
    assert not (tmp_path / "out" / "top_hits.csv").exists()
    assert (tmp_path / "out" / "explain.csv").exists()


def test_explain_refuses_an_unknown_user(tmp_path, capsys):
    assert main(["explain", *write_inputs(tmp_path), "--user", "7"]) == 1
    assert "'7' is not a test user" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_metrics_lists_them_all(capsys):
    main(["metrics"])
    assert set(METRICS) <= {line.partition(" ")[0] for line in capsys.readouterr().out.splitlines()}


def test_init_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 0
    Path("spade-eval.yaml").write_text("mine")
    assert main(["init"]) == 1
    assert Path("spade-eval.yaml").read_text() == "mine"


def test_the_demo_config_goes_under_the_users_own():
    command = snakemake_command(
        ["audit", "--configfile=mine.yaml", "--profile", "slurm"], Path("demo.yaml")
    )
    assert command[-6:-1] == ["audit", "--configfile", "demo.yaml", "mine.yaml", "--profile"]
    assert Path(command[-1], "config.yaml").is_file()
    assert "--cores" not in command


def test_the_result_prints_in_a_notebook():
    result = build.score({"v": "bc"}, {"v": "acb"}, history={"v": "e"}, k=3)
    assert re.search(r"\nm +0\.4167", repr(result))
    assert "<table>" in result._repr_html_()
