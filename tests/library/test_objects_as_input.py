"""Python objects in place of files."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import coo_array, csr_matrix
from support.files import NDCG

from spade_eval import File, InputError, evaluate

TRAIN = csr_matrix([[1, 1, 1, 1, 1], [1, 0, 0, 0, 0], [1, 1, 0, 0, 0]])
TEST = csr_matrix([[0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 0, 1, 0]])
TOP = np.array([[-1, -1], [1, 2], [2, 3]])
LONG = {"user": [1, 1, 2, 2], "item": [1, 2, 2, 3], "score": [2, 1, 2, 1]}
LISTS = {
    "dict of lists": {1: [1, 2], 2: np.array([2, 3])},
    "mixed ids": {"1": [1, "2"], 2: ("2", 3)},
    "dict of dicts": {1: {2: 0.1, 1: 0.9}, 2: {3: -2, "2": -1, 4: -np.inf}},
    "dict of pairs": {1: [(1, 0.9), (2, 0.1)], 2: [(2, 0.5), (3, 0.5)]},
    "dict of columns": LONG,
    "series of lists": pd.DataFrame(LONG).groupby("user").item.agg(list),
    "series of scores": pd.DataFrame(LONG).set_index(["user", "item"]).score,
    "array": TOP,
    "array and scores": (TOP, np.array([[0, 0], [2, 1], [2, 1]], np.float32)),
    "array for some users": File(TOP[[2, 1]], users=np.array([2, 1])),
    "array of item numbers": File(np.array([[-1, -1], [2, 1], [1, 0]]), items=[3, 2, 1]),
    "sparse scores": coo_array(np.array([[0, 0, 0, 0], [0, 2, 1, 0], [0, 0, 2, 1]])),
    "a stored zero and a repeated entry": coo_array(
        ([1.5, 1.5, 2, -1, -2, 0], ([1, 1, 1, 2, 2, 2], [1, 1, 2, 2, 3, 4]))
    ),
    "DOK": csr_matrix([[0, 0, 0, 0], [0, 2, 1, 0], [0, 0, 2, 1]]).todok(),
    "records inside a frame": File(
        pd.DataFrame({"in": [{"id": 1}, {"id": 2}], "out": [{"top": [1, 2]}, {"top": [2, 3]}]}),
        columns={"user": "in.id", "item": "out.top"},
    ),
    "polars": pl.DataFrame(LONG),
    "lazy polars": pl.LazyFrame(LONG),
    "polars lists": pl.LazyFrame(LONG).group_by("user").agg("item", "score"),
}


def ndcg(lists, train=TRAIN, test=TEST, **given):
    result = evaluate(train=train, test=test, recs={"m": lists}, k=2, metrics=["ndcg"], **given)
    return result.value("m", "ndcg")


@pytest.mark.parametrize("kind", LISTS)
def test_lists_of_every_kind(kind):
    assert ndcg(LISTS[kind]) == NDCG


def test_a_split_as_dicts_and_as_rated_matrices():
    train = {0: range(5), 1: {0}, 2: [0, 1]}
    assert ndcg(TOP, {u: list(own) for u, own in train.items()}, {1: {1}, 2: {3}}) == NDCG
    rated = TEST * 5 + csr_matrix(([2], ([2], [2])), TEST.shape)
    assert ndcg(TOP, TRAIN * 4, rated, threshold=4) == NDCG


@pytest.mark.parametrize("kind", ["coo", "csr", "csc", "dok", "lil"])
def test_equal_matrices_give_equal_results(kind):
    plays = coo_array(([1, 1, 2, 1, 0], ([1, 1, 2, 2, 1], [1, 1, 3, 2, 2])), TEST.shape)
    assert ndcg(TOP, TRAIN * 2, plays.copy().asformat(kind), threshold=2) == NDCG
    assert ndcg(TOP, TRAIN * 2, plays, threshold=2) == NDCG
    assert plays.nnz == 5


def test_columns_without_a_role_may_hold_anything():
    test = pd.DataFrame({"user": [1, 2], "item": [1, 3], "raw": [b"\xff", b"a"], "own": object()})
    test = test.assign(band=pd.cut([1, 2], 2), label=pd.period_range("2020", periods=2, freq="D"))
    assert ndcg(TOP, test=pd.concat([test, test.own], axis=1)) == NDCG


def test_train_rows_are_other_users_than_those_of_a_shorter_history():
    assert ndcg(TOP[1:], history=TRAIN[1:], test=TEST[1:]) == NDCG


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        (TOP[1:], r"test has '2'.*users=ids"),
        (File(TOP, users=[0, 1, 2, 3]), "3 rows, but `users` has 4"),
        (File(TOP, items=[0, 1]), "miss some numbers"),
        (TOP / 2, "as whole numbers"),
        ({1: {1, 2}}, "a set has no order"),
        ({1: [1, None]}, "under 1: the item id is missing"),
        ({1: [1], 2: 3}, "mixes values"),
        ({1: []}, "has no rows"),
        ({}, "has no rows"),
        ([[1, 2]], "not a list"),
    ],
)
def test_objects_that_could_be_misread(lists, message):
    with pytest.raises(InputError, match=message):
        ndcg(lists)
