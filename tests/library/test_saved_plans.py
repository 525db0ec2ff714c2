"""A saved plan: what it holds, what it refuses, and that each user is served on their own."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support import generated
from support.messages import said

from spade_eval import InputError, rerank

K, FRAMES = 5, generated.frames()
KNOWN = {name: FRAMES[name] for name in ("train", "history")}
DEEP = generated.recs("ease", k=60)["ease"]
LEARNING = {"recs": DEEP, "k": K, "max_ndcg_loss": 0.2}


@cache
def plan():
    return rerank(**FRAMES, **LEARNING).plan


def served(recs, **more):
    return rerank(**KNOWN | {"plan": plan()} | more, recs=recs)


def edited(tmp_path, edit):
    plan().save(path := tmp_path / "plan.json")
    edit(stored := json.loads(path.read_text()))
    path.write_text(json.dumps(stored))
    return path


def as_first_format(stored):
    del stored["bounds"], stored["settings"]
    stored["format"] = "spade-eval re-ranking plan 1"


@pytest.mark.parametrize("catalogue", [None, [*range(401), 901, 902]])
def test_an_item_that_is_not_in_train_keeps_its_place(catalogue):
    recs = DEEP.copy()
    for rank, item in ((2, "901"), (K + 1, "902")):
        recs.loc[recs["rank"] == rank, "item"] = item
    result = served(recs, catalogue=catalogue)
    odd = result.lists[result.lists.item.isin(["901", "902"])]
    assert list(zip(odd.item, odd["rank"], strict=True)) == [("901", 2)] * DEEP.user.nunique()
    assert list(result.lists.item) != list(recs.item[recs["rank"] <= K])
    assert said(result, "items-not-moved")[0]["items"] >= 2 * DEEP.user.nunique()


@pytest.mark.parametrize("edit", [dict, as_first_format])
def test_a_list_depends_neither_on_the_other_users_nor_on_the_scale_of_the_scores(tmp_path, edit):
    path, history = edited(tmp_path, edit), KNOWN["history"]
    stranger = pd.DataFrame({"user": ["stranger"], "item": ["901"]})
    batch = served(DEEP, plan=path, history=pd.concat([history, stranger])).lists
    assert list(batch.item) != list(DEEP.item[DEEP["rank"] <= K])
    for user in DEEP.user.unique()[:5]:
        own = DEEP[DEEP.user == user].assign(score=lambda own: 100 * own.score - 7)
        alone = served(own, plan=path, history=history[history.user == user]).lists
        assert alone.equals(batch[batch.user == user].reset_index(drop=True))


@pytest.mark.parametrize("length", [2, K, 9])
def test_one_new_user_keeps_their_order(length):
    items = list("987654321")[:length]
    result = served(pd.DataFrame({"user": "new", "item": items, "score": -np.arange(length)}))
    assert list(result.lists.item) == items[:K]
    assert said(result, "order-kept") == [{"users": 1}]


def test_one_user_may_have_new_items_alone():
    items = [f"new {n}" for n in range(9)]
    recs = pd.DataFrame({"user": DEEP.user[0], "item": items, "score": -np.arange(9)})
    assert list(served(recs).lists.item) == items[:K]


def test_users_in_another_spelling_are_not_taken_for_new_ones():
    with pytest.raises(InputError, match="two spellings"):
        served(DEEP.assign(user="00" + DEEP.user))


@pytest.mark.parametrize(
    ("column", "setting", "other"),
    [
        ("rating", {"threshold": 4}, {"threshold": 1}),
        ("relevance", {"layout": {"positive": [5]}}, {"layout": {"positive": [1, 5]}}),
    ],
)
def test_a_plan_reads_the_data_as_it_learnt_them(tmp_path, column, setting, other):
    disliked = DEEP[DEEP["rank"] > 40][["user", "item"]].assign(**{column: 1})
    raw = {name: own.assign(**{column: 5}) for name, own in FRAMES.items()}
    raw["history"] = pd.concat([raw["history"], disliked])
    rerank(**raw, **LEARNING, **setting).plan.save(path := tmp_path / "plan.json")
    known, expected = {name: raw[name] for name in KNOWN}, served(DEEP).lists
    for given in (known, known | setting, {"layout": {"columns": {column: "none"}}}):
        assert served(DEEP, plan=path, **given).lists.equals(expected)
    with pytest.raises(InputError, match="was learnt with "):
        served(DEEP, plan=path, **known, **other)
    with pytest.raises(InputError, match=f"--{column}-column none"):
        served(DEEP, plan=path)


@pytest.mark.parametrize("setting", [{"threshold": 4}, {"repeats": True}])
def test_a_setting_that_the_plan_was_learnt_without_is_refused(setting):
    with pytest.raises(InputError, match="was learnt without"):
        served(DEEP, **setting)


def test_a_plan_in_the_first_format_takes_a_threshold_and_asks_for_it(tmp_path):
    rated = {name: own.assign(rating=5) for name, own in KNOWN.items()}
    result = served(DEEP, plan=edited(tmp_path, as_first_format), **rated, threshold=4)
    assert said(result, "plan-without-settings") and not said(served(DEEP), "plan-without-settings")


def test_repeats_keep_their_places_and_the_plan_holds_the_setting():
    again = KNOWN["history"].groupby("user").head(1).assign(rank=2)
    recs = pd.concat([DEEP[DEEP["rank"] != 2].drop(columns="score"), again])
    test = pd.concat([FRAMES["test"], again[::2].drop(columns="rank")])
    learnt = rerank(**KNOWN, **LEARNING | {"recs": recs}, test=test, repeats=True)
    for lists in (learnt.lists, served(recs, plan=learnt.plan).lists):
        second = lists[lists["rank"] == 2]
        assert len(second.merge(again)) == len(again) and second.distance.isna().all()
    change = learnt.changes.set_index("metric").change
    assert change.spade > 0.1 and -0.25 < change.ndcg < 0


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("price", bad) for bad in (np.nan, np.inf, -1, "1", True, [1])),
        *(("k", bad) for bad in (0, 2.5, None, 61)),
        ("depth", 10**9),
        ("uses_scores", False),
        ("worth", []),
        ("worth", [None]),
        ("bounds", None),
        ("bounds", [[1, 2], [3]]),
        ("settings", None),
        ("settings", {"threshold": 4}),
        ("format", "spade-eval re-ranking plan 3"),
        ("hit_model.scale", [0] * 6),
        ("hit_model.weights", [np.nan] * 28),
        ("hit_model.centre", [0]),
        ("options.alpha", np.nan),
        ("options.alpha", "1"),
        ("settings.threshold", np.nan),
        ("settings.repeats", "no"),
        ("settings.positive", {}),
    ],
)
def test_a_damaged_plan_is_refused(tmp_path, key, value):
    outer, _, name = key.rpartition(".")
    path = edited(tmp_path, lambda stored: stored.get(outer, stored).update({name: value}))
    with pytest.raises(InputError, match=f"plan.json is|{name}"):
        served(DEEP, plan=path)
