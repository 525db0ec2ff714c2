"""Dividing train once more, as the data were divided, so that tuning meets the same task."""

import numpy as np

from spade_eval.core.ids import positions, union
from spade_eval.core.pairs import Pairs, entry_of, pairs_of
from spade_eval.datasets.protocols import (
    Parts,
    cutoff_time,
    latest_items,
    leave_last_out,
    split_by_time,
    split_users,
    with_history,
)
from spade_eval.runtime.errors import InputError


def at_random(train: Pairs, holdout: float | None, seed: int) -> Parts:
    """Hold out users or, as `Split.holdout` says, some items of each user who has several."""
    if holdout is None:
        return split_users(train, seed)
    train = train.distinct()
    lengths = np.bincount(train.users.codes)
    n_held = np.minimum(np.maximum(np.rint(holdout * lengths), 1), lengths - 1)
    if not n_held.any():
        raise InputError("no user has two items in train, so none can be held out")
    order = np.lexsort((np.random.default_rng([seed, 4]).random(len(train)), train.users.codes))
    held = np.empty(len(train), bool)
    held[order] = np.arange(len(train)) < np.repeat(np.cumsum(lengths) - lengths + n_held, lengths)
    return with_history(train.select(~held), train.select(held))


def by_time(
    train: Pairs, log: Pairs, times: np.ndarray, seed: int, train_share: float, last_out: bool
) -> Parts:
    """Hold out each user's last item, or the latest pairs. A pair dates from its first row."""
    axes = train.users.ids, train.items.ids
    matrix, users, items = train.matrix(*axes), log.users.within(axes[0]), log.items.within(axes[1])
    known = np.flatnonzero((users >= 0) & (items >= 0))
    entries = entry_of(matrix, users[known], items[known])
    first = np.full(matrix.nnz, np.inf)
    np.minimum.at(first, entries[entries >= 0], times[known[entries >= 0]].astype(float))
    train = pairs_of(matrix, *axes)
    if last_out:
        return leave_last_out(**latest_items(train, train, first), seed=seed)
    return split_by_time(train, first, cutoff_time(first, None, train_share), core=1)


def as_given(parts: Parts, validation: Pairs) -> Parts:
    """The user's own validation pairs, which may stand in train or history too.

    A user's history is theirs at test time or, for one who is not tested, their rows in train.
    """
    train, history = parts["train"], parts["history"]
    users, items = validation.users.ids, union(train.items.ids, history.items.ids)
    untested = train.select((positions(train.users.ids, history.users.ids) < 0)[train.users.codes])
    seen = pairs_of(history.matrix(users, items) + untested.matrix(users, items), users, items)

    def without_them(pairs: Pairs) -> Pairs:
        held = validation.matrix(pairs.users.ids, pairs.items.ids)
        return pairs.select(entry_of(held, pairs.users.codes, pairs.items.codes) < 0)

    return {"train": without_them(train), "history": without_them(seen), "test": validation}
