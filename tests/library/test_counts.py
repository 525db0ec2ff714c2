"""A split keeps how often each pair of train and history occurred."""

import pandas as pd
import pytest

from spade_eval import InputError, evaluate
from spade_eval.inputs.loading import load
from spade_eval.models.buy_again import BuyAgain

TRAIN = pd.DataFrame({"user": list("uuuuvvww"), "item": list("abaabbcd")})
TEST = pd.DataFrame({"user": ["u"], "item": ["c"]})


def test_repeated_rows_are_counted_and_train_stays_binary():
    split = load(train=TRAIN, test=TEST, catalogue=list("0abcd")).split
    assert split.counts.train.toarray().tolist() == [
        [0, 3, 1, 0, 0],
        [0, 0, 2, 0, 0],
        [0, 0, 0, 1, 1],
    ]
    assert split.counts.history.toarray().tolist() == [[0, 3, 1, 0, 0]]
    assert set(split.train.data) == {1}


def test_a_history_has_its_own_counts():
    history = pd.DataFrame({"user": "u", "item": list("abb")})
    split = load(train=TRAIN.drop_duplicates(), history=history, test=TEST).split
    assert split.counts.history.toarray().tolist() == [[1, 2, 0, 0]]
    assert set(split.counts.train.data) == {1}


@pytest.mark.parametrize(("times", "expected"), [(True, "acbed"), (False, "abced")])
def test_buy_again_goes_by_count_then_recency_then_popularity(times, expected):
    train = pd.DataFrame({"user": list("uuuuvvvw"), "item": list("aabcbdee")})
    train = train.assign(time=range(10, 18)) if times else train
    test = pd.DataFrame({"user": ["u", "w"], "item": ["c", "a"]})
    split = load(train=train, test=test, repeats=True).split
    lists = BuyAgain().lists_for(split, 5, lift_k=1)
    assert ["".join("abcde"[item] for item in row) for row in lists.items] == [expected, "ebacd"]
    assert lists.deep.items[0, :4].tolist() == [1, 0, 2, 3]  # only w has something new to find


def test_buy_again_is_scored_with_repeats_and_asks_for_them_otherwise():
    given = {"train": TRAIN, "recs": {"m": {"u": ["c"]}}, "baselines": ["buy_again"], "k": 2}
    again = evaluate(**given, test=TEST.assign(item="b"), metrics=["mrr"], repeats=True)
    assert again.value("buy_again", "mrr") == 0.5
    with pytest.raises(InputError, match="--repeats"):
        evaluate(**given, test=TEST, metrics=["mrr"])
