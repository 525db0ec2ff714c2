"""`spade-eval run --data` takes the options that its errors advise."""

from pathlib import Path

import pyarrow as pa
import pytest
import yaml

from spade_eval.cli import launch
from spade_eval.cli.main import main
from spade_eval.datasets.formats import log
from spade_eval.datasets.formats.source import Source
from spade_eval.workflow.config import load_config
from spade_eval.workflow.data_plan import DataPlan


@pytest.fixture
def read(tmp_path, monkeypatch):
    """In place of Snakemake, read the files as the jobs would with the written config."""
    monkeypatch.chdir(tmp_path)
    found = {}

    def start(words, config):
        assert not words
        plan = DataPlan(load_config(yaml.safe_load(config.read_text())))
        rows = pa.concat_tables(log.interactions(Source([], plan.reading("log"))))
        found["pairs"] = [(row["user"], row["item"]) for row in rows.to_pylist()]
        found["items"] = log.items(Source([], plan.reading("log", items=True)))
        return 0

    monkeypatch.setattr(launch, "_start", start)
    return found


@pytest.mark.parametrize(
    ("text", "advice", "options"),
    [
        ("user,film\nu,é\n", "--item-column", "--item-column film"),
        ("who,item\nu,é\n", "--user-column", "--user-column who"),
        ("user,item,history\nu,é,a b\n", "ignore_columns=history", "--ignore-columns history"),
        ("u,é\n", "--no-header", "--no-header"),
        ("user,item,n\nu,é,5\nu,b,1\n", "--rating-column", "--threshold 4 --rating-column n"),
        (
            "user,item,event\nu,é,purchase\nu,b,view\n",
            "relevance=event positive=",
            "--read log.csv relevance=event positive=purchase",
        ),
        ("user,item\nu,é\n".encode("cp1252"), "--encoding", "--encoding cp1252"),
        ("user,item\nu,é\n".encode("cp1252"), "--read", "--read log.csv encoding=cp1252"),
    ],
)
def test_advice_on_the_log_can_be_followed(read, capsys, text, advice, options):
    Path("log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    options = options.split()
    before = options[:2] if options[0] == "--threshold" else []
    assert main(["run", "--data", "log.csv", *before]) == 1
    assert advice in capsys.readouterr().err
    assert main(["run", "--data", "log.csv", *options]) == 0
    assert read["pairs"][0] == ("u", "é")
    assert len(read["pairs"]) == 1 + bool(before)  # the threshold is applied by a later job


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("item,kind,shelf\na,x,p\nb,y,q\n", "--labels-column kind"),
        ("item,x,y\na,0.5,1\nb,1,0.5\n", "--embedding-column x,y"),
        ('item,genres\na,"x,y"\nb,"y,z"\n', "--label-separator ,"),
    ],
)
def test_advice_on_the_features_can_be_followed(read, capsys, text, options):
    Path("log.csv").write_text("user,item\nu,a\n")
    Path("items.csv").write_text(text)
    command = ["run", "--data", "log.csv", "--features", "items.csv"]
    assert main(command) == 1 and options.split()[0] in capsys.readouterr().err
    assert main([*command, *options.split()]) == 0
    assert read["items"]["item"].to_pylist() == ["a", "b"]


def test_these_options_are_refused_without_data(read, capsys):
    assert main(["run", "--item-column", "film"]) == 1
    assert "go with --data" in capsys.readouterr().err
