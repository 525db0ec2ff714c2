"""The validation split poses the task that the test split poses."""

import numpy as np
import pytest
from support.build import as_sets, pairs

from spade_eval.core.split import build_split
from spade_eval.datasets.protocols import (
    validation_as_given,
    validation_at_random,
    validation_by_time,
)
from spade_eval.models.tuning import validation_of

TRAIN = {f"u{n}": [f"i{(n + step) % 20}" for step in range(n % 9 + 1)] for n in range(30)}


@pytest.mark.parametrize(("holdout", "held"), [(0, [1] * 8), (0.4, [1, 1, 2, 2, 2, 3, 3, 4])])
def test_each_user_with_several_items_gives_one_or_a_share(holdout, held):
    parts = {
        name: as_sets(own) for name, own in validation_at_random(pairs(TRAIN), holdout, 1).items()
    }
    assert [len(parts["test"].get(f"u{n}", ())) for n in range(9)] == [0, *held]
    for user, items in parts["test"].items():
        assert parts["history"][user] == parts["train"][user] == set(TRAIN[user]) - items


def test_a_split_shows_its_own_protocol():
    train, history = pairs(TRAIN), pairs({"new": ["i1"]})
    assert build_split(train, history, pairs({"new": ["i2"]})).holdout is None
    assert build_split(train, None, pairs({"u2": ["i9", "i10"]})).holdout == 2 / 5
    one_each = build_split(train, None, pairs({"u2": ["i9"], "u3": ["i9"]}))
    assert set(np.diff(validation_of(one_each, 0).test.indptr)) == {1}


def test_by_time_the_latest_of_train_is_held_out():
    # z is in test, and the second a is a repeat, which does not make a the latest.
    log = pairs({"ann": ["a", "b", "c", "a", "z"], "bob": ["c", "a", "b"]})
    times = np.array([1, 2, 3, 8, 9, 4, 5, 6])
    train = pairs({"ann": ["a", "b", "c"], "bob": ["a", "b", "c"]})
    last = validation_by_time(train, log, times, 1, 0.8, last_out=True)
    assert as_sets(last["test"]) == {"ann": {"c"}, "bob": {"b"}}
    later = validation_by_time(train, log, times, 1, 0.7, last_out=False)
    assert as_sets(later["test"]) == {"bob": {"a", "b"}}
    assert as_sets(later["train"]) == {"ann": {"a", "b", "c"}, "bob": {"c"}}


def test_given_pairs_are_hidden_from_the_models_that_are_tuned_on_them():
    parts = {
        "train": pairs({"ann": ["a", "b"], "cy": ["c"]}),
        "history": pairs({"bob": ["a", "c"]}),
    }
    found = validation_as_given(parts, pairs({"ann": ["b"], "bob": ["b"]}))
    assert as_sets(found["train"]) == {"ann": {"a"}, "cy": {"c"}}
    assert as_sets(found["history"]) == {"ann": {"a"}, "bob": {"a", "c"}}
