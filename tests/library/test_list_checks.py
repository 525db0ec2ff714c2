"""Lists that are reversed, of other users, leaked or missing; and honest ones that look alike."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from support import build
from support.messages import list_warnings, said

from spade_eval import File, evaluate
from spade_eval.core.lists import HeadTailHits
from spade_eval.core.store import read_lists, write_lists
from spade_eval.inputs.loading import import_lists
from spade_eval.inputs.reader import layout_from
from spade_eval.metrics.geometry import full_planes
from spade_eval.metrics.options import SpadeOptions
from spade_eval.models.ease import EASE

USERS, ITEMS = 500, 320
RANDOM = np.random.default_rng(0)
LIKED = np.arange(USERS)[:, None] % 8 == np.arange(ITEMS) % 8
PAIRS = RANDOM.random(LIKED.shape) < np.where(LIKED, 12, 1) / (np.arange(ITEMS) / 4 + 14)
HELD_OUT = PAIRS & (RANDOM.random(LIKED.shape) < 0.25)
# As in a split by time: some items are mostly in test.
LATE = PAIRS & (RANDOM.random(LIKED.shape) < np.where(np.arange(ITEMS) % 3, 0.1, 0.55))
TRAIN = csr_matrix(PAIRS & ~HELD_OUT, dtype=np.float32)
COUNTS = TRAIN.getnnz(axis=0)


def top(scores, depth=30):
    return np.argsort(np.where(TRAIN.toarray(), np.inf, -scores), kind="stable")[:, :depth]


@cache
def ease():
    return EASE(100).fit(TRAIN).score_rows(TRAIN, slice(None))


def table(items, **columns):
    users, places = np.indices(items.shape).reshape(2, -1)
    return pd.DataFrame({"user": users, "item": items.ravel()} | (columns or {"rank": places + 1}))


def scored(lists, test=HELD_OUT, **settings):
    train, test = (csr_matrix(part, dtype=np.float32) for part in (PAIRS & ~test, test))
    settings = {"metrics": ["spade", "ndcg"], "lift": False} | settings
    return evaluate(train=train, test=test, recs=lists, **settings)


def as_distances(depth):
    items = top(ease(), depth)
    return table(items, score=1 - np.take_along_axis(ease(), items, axis=1).ravel())


@pytest.mark.parametrize(("depth", "metric"), [(30, "spade"), (30, "recall"), (100, "spade")])
def test_a_score_that_is_a_distance_puts_the_lists_in_doubt(depth, metric):
    result = scored({"mine": as_distances(depth)}, metrics=[metric], k=10)
    assert list_warnings(result) == [("lists-reversed", "mine")]


def test_the_ends_are_counted_before_the_cut_and_are_stored_with_the_lists(tmp_path):
    split = build.split(build.EXAMPLE, {"v": "e", "w": "e"}, {"v": "d", "w": "ab"})
    ranked = build.ranked({"v": "abcd", "w": "acd"})
    ranked.to_csv(tmp_path / "mine.csv", index=False)
    lists = import_lists({"path": str(tmp_path / "mine.csv")}, "mine", split, 1, layout_from({}))
    write_lists(tmp_path / "lists.parquet", lists, split)
    expected = HeadTailHits(lists=2, places=2, front_hits=1, back_hits=1, squared_gaps=2)
    assert read_lists(tmp_path / "lists.parquet", split).ends == expected


def test_lists_of_other_users_are_in_doubt():
    lists = table(top(ease()))
    others = np.random.default_rng(1).permutation(USERS)
    result = scored({"right": lists, "mixed": lists.assign(user=others[lists.user])})
    assert list_warnings(result) == [("lists-of-other-users", "mixed")]


def test_honest_lists_that_are_weak_or_put_their_likeliest_items_last_raise_no_alarm():
    best, random = top(ease()), np.random.default_rng(1)
    distance = full_planes(TRAIN, TRAIN, SpadeOptions()).distance

    def sorted_by(key):
        return np.take_along_axis(best, key.argsort(axis=1, kind="stable"), axis=1)

    lists = {
        "far first": sorted_by(-np.take_along_axis(distance, best, axis=1)),
        "rare first": sorted_by(COUNTS[best]),
        "far only": top(np.where(distance > 0.05, ease(), -1)),
        "without its top": top(ease(), 35)[:, 5:],
        "popular": top(COUNTS),
        "popular and noisy": top(np.log(COUNTS + 1) + 0.2 * random.gumbel(size=PAIRS.shape)),
    }
    assert not list_warnings(scored({name: table(items) for name, items in lists.items()}))


def leaked(test):
    """A model that was fitted on all pairs, and given only train as the history."""
    history = csr_matrix(PAIRS & ~test, dtype=np.float32)
    return File(EASE(20).fit(csr_matrix(PAIRS)).recommend(history, 30)[0])


def test_a_model_far_ahead_of_the_reference_on_a_random_split_gets_a_warning():
    result = scored({"mine": leaked(HELD_OUT), "honest": table(top(ease()))}, lift=True)
    assert list_warnings(result) == [("too-accurate", "mine")]
    assert list(said(result, "lift")[0]["far_ahead"]) == ["mine"]


def test_where_time_could_explain_the_lead_there_is_only_a_finding():
    result = scored({"mine": leaked(LATE)}, LATE, lift=True)
    assert not list_warnings(result)
    assert list(said(result, "lift")[0]["far_ahead"]) == ["mine"]


def test_a_lead_over_a_weak_reference_is_no_sign():
    result = scored({"mine": table(top(ease()))}, lift=True, reference="popularity")
    assert not list_warnings(result) and not said(result, "lift")[0]["far_ahead"]


@pytest.mark.parametrize("served", [3, 50, 200])
def test_missing_lists_are_named_as_such(served):
    result = scored({"mine": table(top(ease())).query(f"user < {served}")})
    assert list_warnings(result) == [("most-users-without-list", "mine")]
    share = HELD_OUT[served:].any(axis=1).sum() / HELD_OUT.any(axis=1).sum()
    assert said(result, "most-users-without-list")[0]["share"] == pytest.approx(share)


@pytest.mark.parametrize("served", [80, 200])
def test_wrong_ids_still_show_among_few_lists(served):
    lists = table(top(ease())).query(f"user < {served}")
    result = scored({"mine": lists.assign(item=ITEMS - 1 - lists.item)})
    assert list_warnings(result) == [
        ("wrong-item-ids", "mine"),
        ("most-users-without-list", "mine"),
    ]


@pytest.mark.parametrize("model", ["ease", "popularity"])
@pytest.mark.parametrize("ids", [np.arange(ITEMS)[::-1], RANDOM.permutation(ITEMS)])
def test_mirrored_or_mixed_up_item_ids_are_named_with_the_item_that_was_meant(model, ids):
    result = scored({"mine": table(ids[top(ease() if model == "ease" else COUNTS)])})
    assert list_warnings(result) == [("wrong-item-ids", "mine")]
    [values] = said(result, "wrong-item-ids")
    assert ids[int(values["meant"])] == int(values["listed"])


def test_wrong_item_ids_show_in_lists_that_did_not_skip_the_history():
    items = np.argsort(-(LIKED + np.random.default_rng(1).random(LIKED.shape)))[:, :10]
    lists = {"right": items, "mixed": np.random.default_rng(2).permutation(ITEMS)[items]}
    result = scored({name: table(own) for name, own in lists.items()})
    assert list_warnings(result) == [("wrong-item-ids", "mixed"), ("most-lists-short", "right")]


def test_one_test_item_for_each_user_is_not_said_to_be_drawn_at_random():
    last = HELD_OUT & (HELD_OUT.cumsum(axis=1) == 1)
    result = scored({"mine": leaked(last)}, last, lift=True)
    assert not list_warnings(result)
    assert list(said(result, "lift")[0]["far_ahead"]) == ["mine"]


def test_a_weak_model_is_called_weak_and_passes_the_gate_against_itself():
    newest = table(top(np.arange(ITEMS)))
    lists = {"old": newest, "new": newest}
    result = scored(lists, gate="old", k=10)
    assert not list_warnings(result) and result.passed
    assert list(said(result, "weak-lists")[0]["ndcg"]) == ["old", "new"]


def test_one_ranking_for_everyone_is_a_finding():
    result = scored({"fallback": table(top(COUNTS)), "personal": table(top(ease()))}, k=10)
    assert not list_warnings(result)
    assert said(result, "same-lists") == [{"shares": {"fallback": 1}}]


def test_lists_that_are_shorter_than_k_get_a_warning_that_a_lower_k_clears():
    lists = {"mine": table(top(ease(), 10))}
    result = scored(lists, table_k=20)
    assert said(result, "most-lists-short") == [{"algorithm": "mine", "share": 1, "k": 20}]
    assert not list_warnings(scored(lists, table_k=10))
