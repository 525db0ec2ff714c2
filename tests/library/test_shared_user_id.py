"""One id for all guests."""

import pytest
from support.build import frame
from support.messages import said

from spade_eval import evaluate

ITEMS = [f"i{n}" for n in range(300)]
SHOPPERS = {f"u{n}": ITEMS[2 * n : 2 * n + 3] for n in range(149)}


def warnings(train, history=None):
    history = frame({"u0": ITEMS[:3]} | (history or {}))
    test = frame(dict.fromkeys(history.user, ITEMS[-1:]))
    given = {"train": frame(SHOPPERS | train), "history": history, "test": test}
    result = evaluate(**given, recs={"m": test.assign(rank=1)}, k=1, lift=False)
    return said(result, "shared-user-id")


def test_a_user_with_most_of_the_catalogue_in_train_or_among_the_test_users():
    assert warnings({"c1": ITEMS[:200]}) == [{"user": "c1", "items": 200}]
    assert warnings({}, {"c1": ITEMS[:200]}) == [{"user": "c1", "items": 201}]


@pytest.mark.parametrize("guest", ["0", "-1", "Guest"])
def test_a_placeholder_needs_fewer_items(guest):
    assert warnings({guest: ITEMS[:80]}) == [{"user": guest, "items": 80}]


@pytest.mark.parametrize("heavy", [{"c1": ITEMS[:80]}, {"0": ITEMS[:200], "c2": ITEMS[50:200]}])
def test_heavy_users_are_no_guests(heavy):
    assert warnings(heavy) == []
