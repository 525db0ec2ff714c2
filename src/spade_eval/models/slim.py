"""SLIM (Ning and Karypis 2011), by active-set coordinate descent on the Gram matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import column_counts
from spade_eval.jit import helper, kernel
from spade_eval.limits import require_memory
from spade_eval.models.base import Model, require_positive
from spade_eval.models.gram import gram
from spade_eval.models.product import dense_product
from spade_eval.parallel import map_blocks

FIRST_BATCH = 32


@dataclass
class SLIM(Model):
    """Per item j, minimise |x_j - Xw|^2 / 2N + l1 |w|_1 + l2 |w|^2 / 2 with w >= 0 and w_j = 0.

    An item is solved when no weight, in use or not, would move by `tolerance`.
    After `fit`, `weights[i, j]` is the weight of history item i for item j.
    """

    l1: float = 5e-4
    l2: float = 5e-5
    tolerance: float = 1e-4
    positive_only = True

    def __post_init__(self) -> None:
        require_positive(l1=self.l1, l2=self.l2, tolerance=self.tolerance)

    def learn(self, train: csr_matrix) -> None:
        n_users, n_items = train.shape
        l1, l2 = float(self.l1 * n_users), float(self.l2 * n_users)
        # w_ij can be above 0 only where n_ij > l1 N, which rules out rare items altogether.
        eligible = np.flatnonzero(column_counts(train) > l1)
        dtype = np.uint16 if n_users < 2**16 else np.int32
        needed = np.dtype(dtype).itemsize * len(eligible) ** 2
        require_memory(needed, f"SLIM on {len(eligible):,} items", "Raise `l1` or `core`")
        counts = gram(train[:, eligible], dtype)
        problem = counts, counts.diagonal().astype(np.float64), l1, l2, float(self.tolerance)
        solved = map_blocks(
            lambda part: _solve_range(*problem, part.start, part.stop),
            len(eligible),
            128,
            "fitting SLIM",
        )
        entries = np.concatenate([np.empty((0, 3)), *solved])
        sources, targets = eligible[entries[:, :2].astype(int)].T
        self.weights = csr_matrix((entries[:, 2], (sources, targets)), shape=(n_items, n_items))

    def score(self, history: csr_matrix) -> np.ndarray:
        return dense_product(history, self.weights)


@kernel
def _solve_range(
    counts: np.ndarray,
    squares: np.ndarray,
    l1: float,
    l2: float,
    tolerance: float,
    first: int,
    stop: int,
) -> np.ndarray:
    """Rows of (source, target, weight)."""
    entries = [0.0 for _ in range(0)]
    for target in range(first, stop):
        sources, weights = _solve(counts, squares, target, l1, l2, tolerance)
        for at in range(len(sources)):
            entries.append(float(sources[at]))
            entries.append(float(target))
            entries.append(weights[at])
    return np.array(entries).reshape((-1, 3))


@helper
def _solve(
    counts: np.ndarray, squares: np.ndarray, target: int, l1: float, l2: float, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The positive weights for one item. Penalties are multiplied by N here."""
    candidates = np.empty(len(counts), np.uint32)
    size = 0
    with_target, too_few = counts[target], int(l1)
    for item in range(len(counts)):
        if with_target[item] > too_few and item != target:
            candidates[size] = item
            size += 1
    candidates = candidates[:size]
    weights, slopes = np.zeros(size), np.empty(size)
    active = np.empty(size, np.int64)
    while True:
        for c in range(size):
            slopes[c] = counts[target, candidates[c]] - l1
        n_active = 0
        for a in range(size):
            if weights[a] > 0:
                active[n_active] = a
                n_active += 1
                row, weight = counts[candidates[a]], weights[a]
                for c in range(size):
                    slopes[c] -= weight * row[candidates[c]]
        # Admit the unused weights that promise most, at most doubling the active set.
        gains = np.zeros(size)
        for c in range(size):
            curvature = squares[candidates[c]] + l2
            if weights[c] == 0 and slopes[c] >= tolerance * curvature:
                gains[c] = slopes[c] ** 2 / curvature
        n_admitted = _admit(gains, max(FIRST_BATCH, n_active), active[n_active:])
        if n_admitted == 0:
            used = active[:n_active]
            return candidates[used], weights[used]
        _descend(
            counts, candidates, active[: n_active + n_admitted], weights, slopes, l2, tolerance
        )


@helper
def _admit(gains: np.ndarray, limit: int, chosen: np.ndarray) -> int:
    """Fill `chosen` with the positions of the largest positive gains, best first."""
    size, to_beat = 0, 0.0
    for c in range(len(gains)):
        if gains[c] > to_beat:
            size = min(size + 1, limit)
            place = size - 1
            while place > 0 and gains[chosen[place - 1]] < gains[c]:
                chosen[place] = chosen[place - 1]
                place -= 1
            chosen[place] = c
            if size == limit:
                to_beat = gains[chosen[size - 1]]
    return size


@helper
def _descend(
    counts: np.ndarray,
    candidates: np.ndarray,
    active: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    l2: float,
    tolerance: float,
) -> None:
    """Coordinate descent on a compact copy of the active rows and columns, which fits in cache."""
    size = len(active)
    items, slope = candidates[active], slopes[active]
    local = np.empty((size, size))
    for a in range(size):
        row = counts[items[a]]
        for b in range(size):
            local[a, b] = row[items[b]]
        local[a, a] += l2
        slope[a] -= l2 * weights[active[a]]
    largest_move = np.inf
    while largest_move >= tolerance:
        largest_move = 0.0
        for a in range(size):
            move = max(slope[a] / local[a, a], -weights[active[a]])
            if move != 0:
                weights[active[a]] += move
                largest_move = max(largest_move, abs(move))
                for b in range(size):
                    slope[b] -= move * local[a, b]
