"""Dividing a log into train, history and test, and dividing train once more for tuning.

Train is divided as the data were, so that tuning faces the same task as the test.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from spade_eval.core.ids import positions, union
from spade_eval.core.pairs import Pairs, entry_of, pairs_of
from spade_eval.core.times import dated, is_order, joined
from spade_eval.datasets.filters import k_core
from spade_eval.datasets.windows import cutoff_time, date_text, log_end
from spade_eval.runtime.errors import InputError

PARTS = ("train", "history", "test")
CANDIDATES = ("earlier", "latest")
Parts = dict[str, Pairs]


def _exact(share: float) -> Fraction:
    # In floats, ceil(0.7 * 10) need not be 7.
    return Fraction(share).limit_denominator(10_000)


def _lowest_per_user(pairs: Pairs, draws: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Flags for the `counts[u]` pairs of each user u that have the lowest draws."""
    lengths, flags = np.bincount(pairs.users.codes), np.empty(len(pairs), bool)
    ends = np.repeat(np.cumsum(lengths) - lengths + counts, lengths)
    flags[np.lexsort((draws, pairs.users.codes))] = np.arange(len(pairs)) < ends
    return flags


def split_users(
    pairs: Pairs,
    seed: int,
    train_share: float = 0.8,
    history_share: float = 0.8,
    held_out: Mapping[str, str] | None = None,
) -> Parts:
    """Strong generalization. `held_out` names users who must be tested, on an item each."""
    pairs = pairs.distinct()
    rng = np.random.default_rng([seed, 2])
    n_users = len(pairs.users.ids)
    forced = np.zeros(len(pairs), bool)
    for user, item in (held_out or {}).items():
        forced |= (pairs.users.codes == pairs.users.ids.index(user).as_py()) & (
            pairs.items.codes == pairs.items.ids.index(item).as_py()
        )
    n_train = int(n_users * _exact(train_share))
    if n_train == 0:
        raise InputError(f"{n_users} users are too few to split; raise `train_share`")
    draws = rng.random(n_users)
    draws[pairs.users.codes[forced]] = 1
    is_train = np.zeros(n_users, bool)
    is_train[np.argsort(draws, kind="stable")[:n_train]] = True
    in_train = is_train[pairs.users.codes]

    tested = pairs.select(~in_train)
    lengths = np.bincount(tested.users.codes)
    share = _exact(history_share)
    n_visible = np.minimum(-(-lengths * share.numerator // share.denominator), lengths - 1)
    visible = _lowest_per_user(tested, rng.random(len(tested)) + forced[~in_train], n_visible)
    return {
        "train": pairs.select(in_train),
        "history": tested.select(visible),
        "test": tested.select(~visible),
    }


def split_by_time(
    pairs: Pairs, times: np.ndarray, cutoff: float, core: int, repeats: bool = False
) -> Parts:
    """Train is the k-core of what came before the cutoff; test is its users' later, new items.

    With `repeats`, test also has the pairs of train that come again.
    """
    early = times < cutoff
    if early.all() or not early.any():
        raise InputError(
            f"every row lies on one side of the cutoff {date_text(cutoff)}: the log runs from "
            f"{date_text(times.min())} to {date_text(times.max())}. Change `cutoff`"
        )
    before = pairs.select(early).distinct()
    train = k_core(before, core)
    axes = train.users.ids, pairs.items.ids
    later = pairs.select(~early).matrix(*axes)
    new = later > before.matrix(*axes)
    if repeats:
        new = new + later.multiply(train.matrix(*axes))
    if not new.nnz:
        raise InputError("no train user has a new item after the cutoff. Change `cutoff`")
    return with_history(train, pairs_of(new, *axes).select(np.ones(new.nnz, bool)))


def taken_again(train: Pairs, log: Pairs, times: np.ndarray, window: Sequence[float]) -> Pairs:
    """The pairs of train that recur in the window, which a split without repeats leaves out."""
    (start, end), axes = window, (train.users.ids, train.items.ids)
    inside = (times >= start) & ((times < end) | (end == log_end(times)))
    return pairs_of(log.select(inside).matrix(*axes).multiply(train.matrix(*axes)).tocsr(), *axes)


def latest_items(core: Pairs, log: Pairs, times: np.ndarray) -> Parts:
    """Part a core into each user's latest items, which tie, and their earlier ones.

    A pair dates from its first row in `log`. A user's only item is never held out.
    """
    users, items = log.users.within(core.users.ids), log.items.within(core.items.ids)
    inside = (users >= 0) & (items >= 0)
    keys = users[inside].astype(np.int64) * len(core.items.ids) + items[inside]
    core = core.distinct()
    own_keys = core.users.codes.astype(np.int64) * len(core.items.ids) + core.items.codes
    first, last = np.full(len(core), np.inf), np.full(len(core.users.ids), -np.inf)
    np.minimum.at(first, np.searchsorted(own_keys, keys), times[inside].astype(float))
    np.maximum.at(last, core.users.codes, first)
    latest = (first == last[core.users.codes]) & (np.bincount(core.users.codes) > 1)[
        core.users.codes
    ]
    if not latest.any():
        raise InputError("no user has two items, so none can be left out")
    return {"earlier": core.select(~latest), "latest": core.select(latest)}


def leave_last_out(earlier: Pairs, latest: Pairs, seed: int) -> Parts:
    """Hold out one of each user's latest items; the rest are train and their history."""
    latest = latest.distinct()
    counts = np.bincount(latest.users.codes)
    drawn = np.zeros(len(latest), bool)
    drawn[np.cumsum(counts) - counts + np.random.default_rng([seed, 3]).integers(counts)] = True
    rest = latest.select(~drawn)
    axes = union(earlier.users.ids, rest.users.ids), union(earlier.items.ids, rest.items.ids)
    train = pairs_of(earlier.matrix(*axes) + rest.matrix(*axes), *axes)
    return with_history(train, latest.select(drawn))


def with_history(train: Pairs, test: Pairs) -> Parts:
    """Complete a split in which a test user's history is their train rows."""
    tested = positions(train.users.ids, test.users.ids) >= 0
    return {"train": train, "history": train.select(tested[train.users.codes]), "test": test}


def validation_at_random(train: Pairs, holdout: float | None, seed: int) -> Parts:
    """Hold out users or, as `Split.holdout` says, some items of each user who has several."""
    if holdout is None:
        return split_users(train, seed)
    train = train.distinct()
    lengths = np.bincount(train.users.codes)
    n_held = np.minimum(np.maximum(np.rint(holdout * lengths), 1), lengths - 1)
    if not n_held.any():
        raise InputError("no user has two items in train, so none can be held out")
    held = _lowest_per_user(train, np.random.default_rng([seed, 4]).random(len(train)), n_held)
    return with_history(train.select(~held), train.select(held))


def validation_by_time(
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


def validation_of_own(train: Pairs, holdout: float | None, seed: int) -> Parts:
    """For a user's own split: the latest pairs if its times can divide it, and else random ones."""
    if train.times is not None:
        last_out = holdout == 0 or is_order(train.users.codes, train.times)
        with suppress(InputError):
            return validation_by_time(train, train, train.times, seed, 0.8, last_out)
    return validation_at_random(train, holdout, seed)


def validation_as_given(parts: Parts, validation: Pairs) -> Parts:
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

    seen = dated(without_them(seen), joined(history, untested))
    return {"train": without_them(train), "history": seen, "test": validation}
