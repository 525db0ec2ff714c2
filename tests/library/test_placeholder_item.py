"""One id for all rows without an item."""

import pytest
from support.build import frame
from support.messages import said

from spade_eval import evaluate


def warnings(extra, real="xyz"):
    train = frame({f"u{n}": [real[n % 3], extra] for n in range(12)})
    test = frame({"u0": [real[1]]})
    recs = {"m": test.assign(rank=1)}
    result = evaluate(train=train, test=test, recs=recs, k=1, metrics=["ndcg"])
    return said(result, "placeholder-item")


@pytest.mark.parametrize("item", ["NULL", "-1", "(not set)", "0", "<unk>"])
def test_a_placeholder_with_far_more_users_than_any_item_is_named(item):
    assert warnings(item) == [{"item": item, "users": 12}]


def test_a_bestseller_is_no_placeholder_and_neither_is_the_first_of_numbered_items():
    assert not warnings("bestseller") and not warnings("0", real="123")


def test_a_blank_id_is_dropped():
    assert not warnings("")
