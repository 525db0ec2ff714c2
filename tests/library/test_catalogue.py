"""The items that could be recommended, and the verdicts where nobody gave them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import generated
from support.build import EXAMPLE, frame, ranked, score

from spade_eval import Evaluator, InputError, evaluate, rerank
from spade_eval.cli.main import main

HISTORY, TEST, ALL = {"v": "e", "w": "a"}, {"v": "bx", "w": "c"}, list("abcdefxyz")


def small(lists, **options):
    return score(TEST, lists, history=HISTORY, k=2, lift=False, **options)


def notes(result):
    return {message["code"]: message["values"] for message in result.messages}


@pytest.mark.parametrize(
    "form", [list, set, np.array, pd.Series, pd.Index, lambda ids: pd.DataFrame({"item": ids})]
)
def test_new_items_are_scored_once_the_catalogue_has_them(form):
    lists = {"v": "yx", "w": "yz"}
    with pytest.raises(InputError, match=r"3 of its 4 items .* --catalogue FILE"):
        small(lists)
    result = small(lists, catalogue=form(ALL))
    values = [result.value("m", metric) for metric in ("mrr", "recall", "coverage")]
    assert values == pytest.approx([1 / 4, 1 / 4, 3 / 9])
    assert notes(result)["catalogue-items-added"] == {"items": 2}
    assert "unknown-items" not in notes(result)


def test_a_catalogue_of_just_the_splits_items_moves_no_value():
    lists = {"v": "xb", "w": "dc"}
    assert small(lists, catalogue=list("abcdefx")).metrics.equals(small(lists).metrics)


def test_items_that_the_catalogue_lacks_leave_the_lists_and_test_but_stay_in_histories():
    lists = {"v": "bdx", "w": "bc"}
    result = small(lists, catalogue=list("acdfx"))
    assert [result.value("m", m) for m in ("mrr", "recall")] == [(1 / 2 + 1) / 2, 1]
    assert notes(result)["catalogue-lacks-items"] == {"items": 2}
    assert result.metrics.equals(small(lists, exclude=["b", "e"]).metrics)
    both = small(lists, catalogue=list("acdfx"), exclude=["d"])
    assert both.value("m", "mrr") == 1 and notes(both)["exclude-items"] == {"items": 1}


@pytest.mark.parametrize(
    ("catalogue", "error"),
    [
        (list("aBcdefx"), "two spellings: the split has 'b' where the catalogue has 'B'"),
        (list("xyz"), "lacks 6 of the split's 7 items"),
        (range(9), "lacks 7 of the split's 7 items"),
        ([], "no rows"),
        ("nowhere.csv", "does not exist"),
    ],
)
def test_a_catalogue_that_misses_the_split_is_refused(catalogue, error):
    with pytest.raises(InputError, match=error):
        small({"v": "b"}, catalogue=catalogue)


def test_a_new_item_may_differ_from_an_old_one_by_case_alone():
    evaluator = Evaluator(train=frame(EXAMPLE), test={"u1": ["d"]}, catalogue=[*"abcdef", "A"])
    assert evaluator.items == list("Aabcdef")


@pytest.mark.parametrize("command", [["score", "--no-lift"], ["explain", "--user", "v"]])
def test_the_commands_take_a_catalogue(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    tables = {"train": frame(EXAMPLE), "history": frame(HISTORY), "test": frame(TEST)}
    tables |= {"recs": ranked({"v": "yx", "w": "yz"}), "catalogue": pd.DataFrame({"item": ALL})}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    assert main([*command, *(f"--{name}={name}.csv" for name in tables), "--out=out"]) == 0
    [page] = Path("out").glob("*.html")
    assert "catalogue: 2 items in no part of the split" in page.read_text()


def test_rerank_places_new_items_and_serves_only_the_catalogue():
    parts, deep = generated.frames(), generated.frame_of(generated.lists("ease", 30))
    gone = deep.item.mode()[0]
    catalogue = [*(set(generated.split().items.to_pylist()) - {gone}), "new"]
    deep.loc[deep["rank"] == 1, "item"] = "new"
    takers = parts["test"].drop_duplicates("user").assign(item="new")
    parts = parts | {"test": pd.concat([parts["test"], takers])}
    learnt = rerank(**parts, recs=deep, k=3, catalogue=catalogue)
    del parts["test"]
    served = rerank(**parts, recs=deep, plan=learnt.plan, catalogue=catalogue)
    for result in (learnt, served):
        new = result.lists[result.lists.item == "new"]
        assert len(new) and (new.distance > 0).all() and gone not in set(result.lists.item)
        assert notes(result)["catalogue-lacks-items"]["items"] == 1


@pytest.fixture(scope="module")
def with_new_items():
    """Each test user took a new item. `leak` starts with it, and `better` also knows the others."""
    parts, plain = generated.frames(), generated.frame_of(generated.lists("ease", 40))
    old = parts["test"]
    new = old[["user"]].drop_duplicates().assign(item=lambda own: "new " + own.user)

    def lists(*tables):
        return pd.concat(tables)[["user", "item"]].drop_duplicates().groupby("user").head(40)

    recs = {"leak": lists(new, plain), "better": lists(new, old, plain)}
    recs = {n: own.assign(rank=own.groupby("user").cumcount() + 1) for n, own in recs.items()}
    recs["short"] = recs["leak"].query("rank <= 5")
    options = {"recs": recs, "k": 5, "table_k": 3, "metrics": ["spade"], "checks": False}
    return parts | {"test": pd.concat([old, new]), "reference": "ease"} | options


def test_only_a_lead_that_rests_on_unseen_items_needs_a_catalogue(with_new_items):
    without = evaluate(**with_new_items)
    items = pd.concat(with_new_items[part].item for part in ("train", "history", "test"))
    given = evaluate(**with_new_items, catalogue=items)
    assert list(given.lift.verdict) == ["ahead on both"] * 3
    assert list(given.model_lift.verdict) == ["above"] * 2
    assert list(without.lift.verdict) == ["needs catalogue", "ahead on both", "needs catalogue"]
    assert list(without.model_lift.verdict) == ["needs catalogue", "above"]
    for table in ("lift", "model_lift"):
        one, other = (getattr(own, table).drop(columns="verdict") for own in (without, given))
        assert one.equals(other)
    found = notes(without)
    assert list(found["model-lift"]["above"]) == ["better"] and not found["lift"]["ahead"]
    assert [list(found[code]["needs_catalogue"]) for code in ("model-lift", "lift")] == [
        ["leak"],
        ["short"],
    ]
    assert "rests on items unseen in train" in without.findings[0]
