"""The paired test, over users and across seeds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from spade_eval.analysis.resampling import BySeed, Panel, mean_of_known
from spade_eval.runtime.parallel import blocks

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Mean:
    """A mean over users and then seeds. Each column, such as each K, has its own."""

    by_seed: np.ndarray
    influence: np.ndarray
    """How far each user of the panel moves the mean, summed over the seeds that test them."""
    present: np.ndarray
    """Whether each user has a value in some seed."""

    @property
    def value(self) -> np.ndarray:
        return mean_of_known(self.by_seed)


def count_set(flags: np.ndarray) -> np.ndarray:
    """Down each column. Mostly all are set, and to see that is far quicker than to count."""
    return np.full(flags.shape[1:], len(flags)) if flags.all() else flags.sum(axis=0)


def mean_of(panel: Panel, values: BySeed) -> Mean:
    shape = len(panel.users), *values[0].shape[1:]
    known = [~np.isnan(own) for own in values]
    counts = np.array([count_set(flags) for flags in known])
    shares = 1 / np.maximum(counts * (counts > 0).sum(axis=0), 1)
    means, influence, present = [], np.zeros(shape), np.zeros(shape, bool)
    for own, flags, count, share, rows in zip(
        values, known, counts, shares, panel.rows, strict=True
    ):
        filled = own if flags.all() else np.where(flags, own, 0)
        means.append(filled.sum(axis=0) / np.where(count, count, np.nan))
        centre, deviations = np.nan_to_num(means[-1]), np.empty(own.shape)
        for part in blocks(len(own), 1 << 11):  # each stays in the cache between the two steps
            np.multiply(filled[part] - centre, share, out=deviations[part])
        if filled is not own:
            deviations *= flags
        if len(values) == 1 and np.array_equal(rows, np.arange(len(influence))):
            return Mean(np.array(means), deviations, flags)
        influence[rows] += deviations
        present[rows] |= flags
    return Mean(np.array(means), influence, present)


def standard_error(influence: np.ndarray, n_users: np.ndarray) -> np.ndarray:
    """Of a mean over users; NaN with fewer than two."""
    squares = np.einsum("u...,u...->...", influence, influence)
    return np.sqrt(squares * n_users / np.where(n_users > 1, n_users - 1, np.nan))


@dataclass(frozen=True)
class Difference:
    value: np.ndarray
    error: np.ndarray
    """The standard error over users."""
    n_users: np.ndarray
    p_value: np.ndarray


def paired_test(own: Mean, other: Mean, n_windows: int = 1) -> Difference:
    """Whether two printed values differ. The p-value is the larger of those of two t-tests.

    One is over users; with one seed, it is the usual paired t-test. The other is over the seeds'
    differences, because the users of a seed share one fitted model. The windows of a backtest are
    no such draws, so each seed brings its mean over them.
    """
    value, n_users = own.value - other.value, count_set(own.present | other.present)
    error = standard_error(own.influence - other.influence, n_users)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = np.where(n_users > 1, two_sided(value, error, n_users - 1), np.nan)
        # Seeds that repeat a split and its lists are no further evidence, and count as one.
        shape = n_windows, -1, *value.shape
        pairs = zip(*(mean_of_known(m.by_seed.reshape(shape)) for m in (own, other)), strict=True)
        gaps = np.array([*{np.array(pair).tobytes(): pair[0] - pair[1] for pair in pairs}.values()])
        if len(gaps) > 1:
            n_seeds = (~np.isnan(gaps)).sum(axis=0)
            spread = np.sqrt(mean_of_known((gaps - mean_of_known(gaps)) ** 2) / (n_seeds - 1))
            over_seeds = two_sided(value, spread, n_seeds - 1)
            p_value = np.where(n_seeds > 1, np.maximum(p_value, over_seeds), p_value)
    return Difference(value, error, n_users, p_value)


def two_sided(value: np.ndarray, error: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The p-value of a t-test. A difference that is only rounding error counts as 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 2 * stdtr(freedom, -np.where(np.abs(value) < 1e-12, 0, np.abs(value) / error))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction within each column; NaN is no test."""
    columns = p_values.reshape(len(p_values), -1)
    order = np.argsort(columns, axis=0)
    remaining = np.isfinite(columns).sum(axis=0) - np.arange(len(columns))[:, None]
    stepped = np.maximum.accumulate(np.take_along_axis(columns, order, 0) * remaining)
    adjusted = np.empty_like(columns)
    np.put_along_axis(adjusted, order, np.minimum(stepped, 1), 0)
    return adjusted.reshape(p_values.shape)
