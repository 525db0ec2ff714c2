"""The long tail's edge, and the metrics of popularity bias that are not per user."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from support import build, literal

from spade_eval import metric

NAMES = ["long_tail_share", "long_tail_coverage", "recall_long_tail", "average_popularity"]


def scored(test, lists, train=build.EXAMPLE, history=None, metrics=NAMES, **options):
    return build.score(test, lists, train, history, metrics=metrics, checks=False, **options)


def test_by_hand():
    # Of six train items, only a is in the head. z is unseen in train, and y is in no catalogue.
    result = scored({"v": "abz", "w": "a"}, {"v": "azc", "w": "ay"}, k=3)
    assert {name: result.value("m", name) for name in NAMES} == pytest.approx(
        {
            "long_tail_share": (2 / 3 + 0) / 2,
            "long_tail_coverage": 2 / 6,
            "recall_long_tail": 1 / 2,
            "average_popularity": ((6 + 0 + 3) / 3 + 6) / 2,
        }
    )


@pytest.mark.parametrize(("further", "head"), [("", "a"), ("b", "ab"), ("c", "ac"), ("bc", "")])
def test_items_that_tie_across_the_edge_are_all_in_the_tail(further, head):
    # Ten items leave room for two in the head, and b and c compete for the second place.
    train = {"s": "abcdefghij", "t": "abc", "u": "a", "x": further}
    result = scored(dict.fromkeys("abc", "d"), {item: item for item in "abc"}, train, k=1)
    assert "".join(result.per_user.query("long_tail_share == 0").user) == head


@settings(max_examples=20)
@given(build.worlds())
def test_coverage_of_the_long_tail_equals_brute_force(world):
    train, history, test, lists = world
    tail = literal.long_tail(literal.Counts(train), literal.catalogue_of(train, history, test))
    result = scored(test, lists, train, history, ["long_tail_coverage"], k=3)
    for k in (1, 2, 3):
        shown = {item for own in lists.values() for item in own[:k]}
        assert result.value("m", "long_tail_coverage", k) == len(shown & tail) / len(tail)


def test_content_diversity_of_labels_leaves_out_items_without_any():
    labels = pd.DataFrame({"item": list("abd"), "genres": ["x|y", "y", "z"]})
    result = scored({"v": "a"}, {"v": "cabd"}, metrics=["content_diversity"], features=labels, k=4)
    expected = [np.nan, np.nan, 1 - 0.5**0.5, 1 - 0.5**0.5 / 3]
    assert list(result.per_user.content_diversity) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("step", [1, -1])
def test_a_users_own_metric_keeps_a_name_that_is_now_built_in(step):
    @metric("Mine", "surprise", "7")
    def long_tail_share(scoring):
        return np.full(scoring.hits.shape, 7.0)

    result = scored({"v": "b"}, {"v": "b"}, metrics=["all", long_tail_share][::step], lift=False)
    assert result.value("m", "long_tail_share") == 7
