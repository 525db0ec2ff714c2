"""The workflow reads a split and each list file apart, and must find what `load` finds."""

import numpy as np
import pytest
from support.files import FILES, write

from spade_eval import InputError, Layout
from spade_eval.api.baselines import Baselines
from spade_eval.core.store import pair_tables, read_split, write_tables
from spade_eval.datasets.formats import ready_split
from spade_eval.datasets.formats.source import Source
from spade_eval.inputs.loading import import_lists, load

EVERYONE = "user,item,rank\n" + "".join(f"{u},b,1\n" for u in ("u1", "u3", "u4", "u5", "u9"))
CASES = {
    "clean": ({}, {}),
    "a cold user, and lists for all": (
        {"test.csv": "user,item\nu1,b\nu9,c\n", "recs.csv": EVERYONE},
        {},
    ),
    "repeats and ratings": (
        {"test.csv": "Title\nuser,item,rating\nu1,b,5\nu1,b,4\nu2,c,1\nu2,d,5\n"},
        {"threshold": 4},
    ),
    "a history": ({"history.csv": "user,item\nu1,a\nu1,a\nu5,c\n"}, {}),
    "a name for the lists alone": (
        {"recs.csv": FILES["recs.csv"].replace("item", "film")},
        {"columns": {"item": "film"}},
    ),
    "several algorithms": ({"recs.csv": "model,user,item,score\nm,u1,b,1\nn,u1,c,1\n"}, {}),
    "seen pairs": ({"test.csv": FILES["test.csv"] + "u1,a\nu3,a\n"}, {"drop_seen": True}),
    "error: a leak": ({"test.csv": "user,item\nu1,a\n"}, {}),
    "error: two spellings": ({"recs.csv": "user,item,rank\nu1,B,1\n"}, {}),
    "error: a slip": ({}, {"columns": {"rank": "rankk"}}),
    "error: no ratings": ({}, {"threshold": 4}),
}


def together(files, columns=None, **options):
    loaded = load(**files, layout=Layout(columns or {}), **options)
    lists = Baselines(loaded, 2, 2).read_all({"m": "recs.csv"}, 2)
    return loaded.split, loaded.inputs.notes, lists["m"]


def apart(files, **settings):
    source = Source([], files | settings)
    for part, pairs in ready_split.read_own_split(source)[0].items():
        write_tables(f"{part}.parquet", pair_tables(pairs))
    split = read_split({part: f"{part}.parquet" for part in files})
    layout = Layout(settings.get("columns", {}))
    return split, source.notes, import_lists("recs.csv", "m", split, 2, layout)


def outcome(read, files, settings):
    try:
        split, notes, lists = read(files, **settings)
    except InputError as error:
        return str(error)
    matrices = [part.toarray().tolist() for part in (split.train, split.history, split.test)]
    return split.users, split.items, matrices, notes, np.asarray(lists.items).tolist(), lists.notes


@pytest.mark.parametrize("case", CASES)
def test_the_same_values_notes_and_errors(tmp_path, monkeypatch, case):
    monkeypatch.chdir(tmp_path)
    contents, settings = CASES[case]
    write(tmp_path, contents)
    history = "history.csv" if "history.csv" in contents else None
    files = {"train": "train.csv", "history": history, "test": "test.csv"}
    expected = outcome(together, files, settings)
    assert isinstance(expected, str) == case.startswith("error")
    assert outcome(apart, files, settings) == expected


def test_a_file_of_other_algorithms_lists_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"recs.csv": "model,user,item,score\nA,u1,b,1\nB,u1,c,1\n"})
    with pytest.raises(InputError, match="'A', 'B', and none is called 'm'"):
        apart({"train": "train.csv", "history": None, "test": "test.csv"})
