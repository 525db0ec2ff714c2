"""The popularity-similarity plane: scaled axes, Pareto fronts and distances to them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import column_counts, entry_of, row_numbers
from spade_eval.core.split import Split
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.sweep import Sweep, sweep
from spade_eval.runtime.jit import kernel
from spade_eval.runtime.parallel import blocks

# Sums of logarithms that are mathematically equal can differ in their last bits.
RELATIVE_TOLERANCE = 1e-12
PLANE_CELLS = 20_000_000
USERS_PER_SWEEP = 500_000


class Fronts(NamedTuple):
    """User u's front is the points `starts[u]:starts[u + 1]`, from most to least popular."""

    starts: np.ndarray
    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class Geometry:
    """Where some items lie, one value per pair. The distance is NaN for a user without a plane."""

    popularity: np.ndarray
    similarity: np.ndarray
    distance: np.ndarray

    def of(self, rows: np.ndarray) -> "Geometry":
        return Geometry(self.popularity[rows], self.similarity[rows], self.distance[rows])


@dataclass(frozen=True)
class DensePlanes:
    """Every item for some users. Values at a user's history items mean nothing."""

    popularity: np.ndarray
    similarity: np.ndarray
    distance: np.ndarray
    fronts: Fronts
    has_plane: np.ndarray
    """False for a user to whom all candidates are equally similar."""


def counted_on(split: Split, options: SpadeOptions) -> csr_matrix:
    return split.train if options.statistics == "train" else split.history


def popularity_axis(counted: csr_matrix) -> np.ndarray:
    counts = column_counts(counted)
    return counts / max(counts.max(), 1)


def locate(
    split: Split,
    options: SpadeOptions,
    pairs: csr_matrix | None = None,
    rows: slice | np.ndarray | None = None,
) -> Geometry:
    """Place the stored entries of a test users x items matrix; by default, the test items.

    `rows` picks some of the users. Both axes are still counted as for all of them.
    """
    counted, history = counted_on(split, options), split.history
    pairs = split.test if pairs is None else pairs
    if rows is not None:
        history, pairs = history[rows], pairs[rows]
    parts = [
        _place(counted, history[part], pairs[part], options)
        for part in blocks(history.shape[0], USERS_PER_SWEEP)
    ]
    return Geometry(*np.hstack([np.empty((3, 0)), *parts]))


def _place(
    counted: csr_matrix, history: csr_matrix, pairs: csr_matrix, options: SpadeOptions
) -> np.ndarray:
    swept = sweep(counted, history, pairs, options)
    popularity, users, raw = popularity_axis(counted), row_numbers(pairs), swept.probed
    # Only on a swapped plane can a test item be in the history. Leave out its own term.
    if (inside := entry_of(history, users, pairs.indices) >= 0).any():
        raw = raw - inside * _with_itself(counted, options)[pairs.indices]
    x, y = popularity[pairs.indices], _scaled(swept, users, raw)
    starts = pairs.indptr.astype(np.int64)
    distance = _distances(fronts_of(swept, popularity), starts, x, y, float(options.weight))
    return np.array([x, y, np.where(has_plane(swept)[users], distance, np.nan)])


def _with_itself(counted: csr_matrix, options: SpadeOptions) -> np.ndarray:
    """Each item's association with itself."""
    counts, n = column_counts(counted).astype(np.float64), counted.shape[0]
    if options.similarity == "npmi":
        return np.sign(counts)
    alpha, some = options.alpha, np.maximum(counts, 1)
    return np.sign(counts) * np.log2((some + alpha) * n / (some * some + alpha * n))


def full_planes(counted: csr_matrix, history: csr_matrix, options: SpadeOptions) -> DensePlanes:
    """Dense planes. Keep users x items near PLANE_CELLS: each call counts train once."""
    n_users, n_items = history.shape
    swept = sweep(counted, history, csr_matrix(history.shape), options, dense=True)
    x = popularity_axis(counted)
    y = _scaled(swept, np.arange(n_users)[:, None], swept.dense)
    fronts, starts = fronts_of(swept, x), np.arange(n_users + 1) * n_items
    distance = _distances(fronts, starts, np.tile(x, n_users), y.ravel(), float(options.weight))
    return DensePlanes(x, y, distance.reshape(y.shape), fronts, has_plane(swept))


def has_plane(swept: Sweep) -> np.ndarray:
    return swept.highest - swept.lowest > RELATIVE_TOLERANCE * np.abs(swept.highest)


def _scaled(swept: Sweep, users: np.ndarray, raw: np.ndarray) -> np.ndarray:
    span, varies = swept.highest - swept.lowest, has_plane(swept)
    return (raw - np.where(varies, swept.lowest, 0)[users]) / np.where(varies, span, np.inf)[users]


def fronts_of(swept: Sweep, popularity: np.ndarray) -> Fronts:
    x = popularity[swept.record_items]
    kept = _undominated(swept.record_users, x, swept.record_values)
    users = swept.record_users[kept]
    starts = np.searchsorted(users, np.arange(len(swept.lowest) + 1))
    return Fronts(starts, x[kept], _scaled(swept, users, swept.record_values[kept]))


@kernel
def _undominated(users: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Flag the front among points ordered by user and falling x; equal points count once."""
    kept = np.zeros(len(x), np.bool_)
    last = -1
    for point in range(len(x)):
        if last >= 0 and users[last] == users[point]:
            if y[point] <= y[last] * (1 + RELATIVE_TOLERANCE):
                continue
            kept[last] = x[last] != x[point]
        kept[point] = True
        last = point
    return kept


@kernel
def _distances(
    fronts: Fronts, starts: np.ndarray, x: np.ndarray, y: np.ndarray, weight: float
) -> np.ndarray:
    squared = np.full(len(x), np.inf)
    for user in range(len(starts) - 1):
        own = slice(starts[user], starts[user + 1])
        xs, ys, least = x[own], y[own], squared[own]
        for point in range(fronts.starts[user], fronts.starts[user + 1]):
            front_x, front_y = fronts.x[point], fronts.y[point]
            for i in range(len(least)):
                dx, dy = xs[i] - front_x, ys[i] - front_y
                least[i] = min(least[i], 2 * (1 - weight) * dx * dx + 2 * weight * dy * dy)
    for i in range(len(squared)):
        squared[i] = np.sqrt(squared[i])
    return squared
