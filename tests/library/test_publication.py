"""Tables and a figure to put into a paper."""

import re
import shutil
import subprocess

import pytest
from matplotlib.figure import Figure
from support import generated
from support.figures import marked
from support.results import summary

from spade_eval import InputError, evaluate
from spade_eval.report.publication import datasets_table
from spade_eval.report.tables import paper_table


@pytest.fixture(scope="module")
def result():
    ease, popularity = generated.recs("ease", "popularity", k=20).values()
    recs = {"ease": ease, "_mine $x^{": popularity}
    return evaluate(**generated.frames(), recs=recs, k=20, reference="itemknn")


def rows_of(tex):
    return [line.removesuffix(r" \\").split(" & ") for line in tex.splitlines() if " & " in line]


def test_latex_has_the_named_metrics_at_each_k(result):
    header, ease, *_ = rows_of(
        result.to_latex(metrics=["recall", "NDCG", "spade_lift"], k=[10, 20])
    )
    assert header == ["Model", "Recall@10", "Recall@20", "NDCG@10", "NDCG@20", "Lift@10"]
    expected = [result.value("ease", metric, k) for metric in ("recall", "ndcg") for k in (10, 20)]
    assert ease[1:5] == [rf"\textbf{{{value:.4f}}}\textsuperscript{{b}}" for value in expected]
    assert rows_of(result.to_latex("mrr", 3))[0] == ["Model", "MRR@3"]
    assert rows_of(result.to_latex())[0][1:3] == ["SPADE@10", "NDCG@10"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"metrics": ["ndgc"]}, "did you mean 'ndcg'"),
        ({"k": [10, 21]}, "from 1 to 20"),
        ({"k": []}, "from 1 to 20"),
        ({"metrics": ["spade_lift"], "k": 20}, "at K = 10 alone"),
    ],
)
def test_latex_refuses_what_was_not_scored(result, asked, message):
    with pytest.raises(InputError, match=message):
        result.to_latex(**asked)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_wide_table_compiles_and_fits(result, tmp_path):
    (tmp_path / "wide.tex").write_text(result.to_latex(k=[5, 10, 20]))
    source = (
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}"
        r"\begin{document}\input{wide}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", source]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert not re.search(rb"Overfull", log)


def test_the_main_table_follows_the_chosen_metrics():
    chosen = summary("D", {metric: {"a": 0.1} for metric in ("spade", "ndcg", "recall", "own")})
    assert paper_table(chosen).header == ["Model", "spade", "ndcg", "recall", "own"]


def test_one_table_holds_every_data_set():
    first = summary("A", {"spade": {"ease": 0.2, "random": 0.1}})
    second = summary("B", {"spade": {"ease": 0.3, "mine": 0.4}, "mrr": {"ease": 0.6, "mine": 0.5}})
    table = datasets_table([first, second])
    assert [[cell.text + "*" * cell.bold for cell in row] for row in table.rows] == [
        ["A", "EASE (a)", "0.2000*", "n/a"],
        ["", "Random (b)", "0.1000", "n/a"],
        ["B", "EASE (a)", "0.3000", "0.6000*"],
        ["", "mine (b)", "0.4000*", "0.5000"],
    ]


def test_the_curve_is_drawn_on_the_users_axes(result):
    left, right = Figure().subplots(1, 2)
    assert result.plot(ax=right) is right
    right.figure.draw_without_rendering()
    assert not left.lines
    point = result.lift.set_index("algorithm").loc["ease", ["ndcg", "spade"]]
    assert marked(right, "o") == [pytest.approx(tuple(point))]
    names = [text.get_text() for text in right.get_legend().get_texts()]
    assert names[:2] == ["EASE", "_mine $x^{"] and names[-1] == "Reference curve"


def test_there_is_no_plot_without_a_curve():
    result = evaluate(**generated.frames(), recs=generated.recs("random"), k=10, metrics=["mrr"])
    with pytest.raises(InputError, match="no reference curve"):
        result.plot()
