"""Dividing a log into train, history and test."""

from collections.abc import Mapping
from datetime import UTC, datetime
from fractions import Fraction

import numpy as np

from spade_eval.core.ids import positions
from spade_eval.core.pairs import Pairs, pairs_of
from spade_eval.datasets.filters import k_core
from spade_eval.errors import InputError

PARTS = ("train", "history", "test")
Parts = dict[str, Pairs]


def _exact(share: float) -> Fraction:
    # In floats, ceil(0.7 * 10) need not be 7.
    return Fraction(share).limit_denominator(10_000)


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
    lots = rng.random(n_users)
    lots[pairs.users.codes[forced]] = 1
    is_train = np.zeros(n_users, bool)
    is_train[np.argsort(lots, kind="stable")[:n_train]] = True
    in_train = is_train[pairs.users.codes]

    tested = pairs.select(~in_train)
    lengths = np.bincount(tested.users.codes)
    share = _exact(history_share)
    n_visible = np.minimum(-(-lengths * share.numerator // share.denominator), lengths - 1)
    order = np.lexsort((rng.random(len(tested)) + forced[~in_train], tested.users.codes))
    visible = np.empty(len(tested), bool)
    visible[order] = np.arange(len(tested)) < np.repeat(
        np.cumsum(lengths) - lengths + n_visible, lengths
    )
    return {
        "train": pairs.select(in_train),
        "history": tested.select(visible),
        "test": tested.select(~visible),
    }


def cutoff_time(times: np.ndarray, cutoff: float | str | None, train_share: float) -> float:
    """The cutoff on the scale of `times`; by default `train_share` of the rows lie before it."""
    if cutoff is None:
        return float(np.quantile(times, train_share, method="higher"))
    if not isinstance(cutoff, str):
        return cutoff
    moment = datetime.fromisoformat(cutoff)
    ticks_per_second = 1
    while times.max() / ticks_per_second > 1e11:  # past the year 5000: milliseconds or finer
        ticks_per_second *= 1000
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * ticks_per_second


def split_by_time(pairs: Pairs, times: np.ndarray, cutoff: float, core: int) -> Parts:
    """Train is the k-core of what came before the cutoff; test is its users' later, new items."""
    early = times < cutoff
    if early.all() or not early.any():
        raise InputError(
            f"every row lies on one side of the cutoff {cutoff:.0f}: times run from "
            f"{times.min():.0f} to {times.max():.0f} (dates as seconds since 1970). Change `cutoff`"
        )
    before = pairs.select(early).distinct()
    train = k_core(before, core)
    axes = train.users.ids, pairs.items.ids
    new = pairs.select(~early).matrix(*axes) > before.matrix(*axes)
    if not new.nnz:
        raise InputError("no train user has a new item after the cutoff. Change `cutoff`")
    return with_history(train, pairs_of(new, *axes).select(np.ones(new.nnz, bool)))


def with_history(train: Pairs, test: Pairs) -> Parts:
    """Complete a split in which a test user's history is their train rows."""
    tested = positions(train.users.ids, test.users.ids) >= 0
    return {"train": train, "history": train.select(tested[train.users.codes]), "test": test}
