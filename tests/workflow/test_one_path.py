"""The same files give the same values, notes and errors in score, evaluate and the workflow."""

import pandas as pd
import pyarrow as pa
import pytest
from support.project import Project, printed_tables

from spade_eval import InputError, evaluate
from spade_eval.cli.main import main
from spade_eval.core.ids import encode
from spade_eval.core.lists import lists_table
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split
from spade_eval.core.store import pair_tables
from spade_eval.datasets.generator import Generator
from spade_eval.datasets.protocols import split_users
from spade_eval.models.itemknn import ItemKNN

FILES = {name: f"{name}.csv" for name in ("train", "history", "test", "groups")}
CONFIG = {
    "data": {"given": FILES},
    "lists": {"mine": "mine.csv"},
    "algorithms": ["mine"],
    "seeds": [0],
    "max_k": 10,
}
WORDS = [word for name, file in FILES.items() for word in (f"--{name}", file)]
WORDS = ["score", *WORDS, "--recs", "mine.csv", "--k", "10", "--out", "out"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one-path")
    log = pa.concat_tables(Generator(users=400, items=150, mean_length=25).interactions())
    parts = split_users(Pairs(encode(log["user"]), encode(log["item"])), 1)
    tables = {name: pa.concat_tables(pair_tables(p)).to_pandas() for name, p in parts.items()}
    split = build_split(**parts)
    tables["mine"] = lists_table(ItemKNN().lists_for(split, 12), split).to_pandas()
    tables["groups"] = tables["test"][["user"]].drop_duplicates()
    tables["groups"]["group"] = tables["groups"].user.str[-1].astype(int) % 2
    # A repeat, a cold test user, a list for a user who is in no file, and an unknown item.
    extra = {
        "train": tables["train"].to_csv(header=False, index=False).splitlines()[0],
        "test": "cold,1",
        "mine": "cold,1,1,2\ncold,nothing,2,1\nstranger,1,1,1",
    }
    for name, table in tables.items():
        (folder / f"{name}.csv").write_text(table.to_csv(index=False) + extra.get(name, ""))
    project = Project(folder, CONFIG)
    project.run()
    return project


def test_values_and_notes(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    assert main(WORDS) == 0
    result = evaluate(**FILES, recs={"mine": "mine.csv"}, k=10)
    for name in ("metrics", "lift", "segments", "checks", "breakdown", "top_hits", "notes"):
        theirs = pd.read_csv(f"out/{name}.csv")
        assert len(theirs)
        pd.testing.assert_frame_equal(project.table(name).drop(columns="dataset"), theirs)
    assert list(project.table("metrics").value) == pytest.approx(list(result.metrics.value))
    assert list(project.table("notes").note)[len(result.warnings) :] == result.notes


def test_shards_change_no_table(project):
    whole = printed_tables(project.results)
    every = ["all", "spade_swapped", "spade_fitted"]
    project.run(results_dir="one", metrics=every)
    assert "shard 2" in project.run(results_dir="three", metrics=every, shards=3)
    assert (
        printed_tables(project.folder / "three") == printed_tables(project.folder / "one") != whole
    )


def test_a_display_name_and_another_reference(project):
    project.run(names={"mine": "Our model"}, reference="popularity")
    table = (project.results / "tables" / "table.tex").read_text()
    assert "Our model" in table
    assert "Reference of the lift: Popularity" in table


@pytest.mark.parametrize(
    ("name", "row"),
    [("mine.csv", "\ncold,2,3,high"), ("mine.csv", "\ncold,002,3,0"), ("test.csv", "\nx,1,2")],
)
def test_errors(project, monkeypatch, capsys, name, row):
    monkeypatch.chdir(project.folder)
    text = (path := project.folder / name).read_text()
    path.write_text(text + row)
    try:
        with pytest.raises(InputError) as error:
            evaluate(**FILES, recs={"mine": "mine.csv"}, k=10)
        assert main(WORDS) == 1
        assert str(error.value) in capsys.readouterr().err
        assert str(error.value) in project.run(
            "results/given/seed-0/lists/mine.parquet", fails=True
        )
    finally:
        path.write_text(text)
