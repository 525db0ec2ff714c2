"""SLIM (Ning and Karypis 2011), by active-set coordinate descent on the Gram matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import column_counts
from spade_eval.metrics.gram import gram
from spade_eval.models.base import Model, require_positive
from spade_eval.models.product import dense_product
from spade_eval.runtime.jit import Rows, helper, kernel, rows_of
from spade_eval.runtime.limits import require_memory
from spade_eval.runtime.parallel import map_blocks

FIRST_BATCH = 32
Counts = tuple[np.ndarray, Rows, np.ndarray]
"""The Gram matrix, dense; or an empty array, and then its sparse rows and their values."""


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
        part = train[:, eligible]
        squares = column_counts(part).astype(np.float64)
        problem = _counts(part, l1), squares, l1, l2, float(self.tolerance)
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


def _counts(train: csr_matrix, l1: float) -> Counts:
    """Sparse rows are faster to fetch where few pairs occur, and `l1` rules out none of them."""
    n_users, n_items = train.shape
    dtype = np.uint16 if n_users < 2**16 else np.int32
    pairs = int((np.diff(train.indptr).astype(np.int64) ** 2).sum())
    is_sparse = l1 < 1 and pairs < min(n_items**2 // 8, 2**31)
    needed = 16 * pairs if is_sparse else np.dtype(dtype).itemsize * n_items**2
    require_memory(needed, f"SLIM on {n_items:,} items", "Raise `l1` or `core`")
    ones = (train if is_sparse else train[:0]).astype(dtype)
    sparse = csr_matrix(ones.T) @ ones
    return (
        np.empty((0, 0), dtype) if is_sparse else gram(train, dtype),
        rows_of(sparse),
        sparse.data,
    )


@kernel
def _solve_range(
    counts: Counts,
    squares: np.ndarray,
    l1: float,
    l2: float,
    tolerance: float,
    first: int,
    stop: int,
) -> np.ndarray:
    """Rows of (source, target, weight)."""
    entries, everything = [0.0 for _ in range(0)], np.arange(len(squares)).astype(np.uint32)
    for target in range(first, stop):
        if len(counts[0]):
            with_target = counts[0][target].copy()
        else:
            with_target = _fetch(counts, target, everything, everything)
        with_target[target] = 0
        sources, weights = _solve(counts, squares, with_target, l1, l2, tolerance)
        for at in range(len(sources)):
            entries.append(float(sources[at]))
            entries.append(float(target))
            entries.append(weights[at])
    return np.array(entries).reshape((-1, 3))


@helper
def _fetch(counts: Counts, item: int, columns: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Some columns of a row. `place` says where each goes, and sends the others past the end."""
    dense, (indptr, indices), values = counts
    row = np.zeros(len(columns) + 1, values.dtype)
    if len(dense):
        whole = dense[item]
        for c in range(len(columns)):
            row[c] = whole[columns[c]]
    for at in range(indptr[item], indptr[item + 1]):
        row[place[indices[at]]] = values[at]
    return row[:-1]


@helper
def _solve(
    counts: Counts,
    squares: np.ndarray,
    with_target: np.ndarray,
    l1: float,
    l2: float,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The positive weights for one item. Penalties are multiplied by N here."""
    candidates, size, too_few = np.empty(len(squares), np.uint32), 0, int(l1)
    for item in range(len(squares)):
        if with_target[item] > too_few:
            candidates[size] = item
            size += 1
    candidates, place = candidates[:size], np.full(len(squares), size, np.uint32)
    for c in range(size):
        place[candidates[c]] = c
    weights, slopes = np.zeros(size), np.empty(size)
    active = np.empty(size, np.int64)
    # Each admitted candidate's counts with all the others, fetched from the large matrix once.
    row_of, rows = np.full(size, -1), [with_target for _ in range(0)]
    while True:
        for c in range(size):
            slopes[c] = with_target[candidates[c]] - l1
        n_active = 0
        for a in range(size):
            if weights[a] > 0:
                active[n_active] = a
                n_active += 1
                row, weight = rows[row_of[a]], weights[a]
                for c in range(size):
                    slopes[c] -= weight * row[c]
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
        for a in active[n_active : n_active + n_admitted]:
            if row_of[a] < 0:
                row_of[a] = len(rows)
                rows.append(_fetch(counts, candidates[a], candidates, place))
        _descend(rows, row_of, active[: n_active + n_admitted], weights, slopes, l2, tolerance)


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
    rows: list[np.ndarray],
    row_of: np.ndarray,
    active: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    l2: float,
    tolerance: float,
) -> None:
    """Coordinate descent on a compact copy of the active rows and columns, which fits in cache."""
    size = len(active)
    places, slope = active.astype(np.uint32), slopes[active]
    local, curvatures = np.empty((size, size), rows[0].dtype), np.empty(size)
    for a in range(size):
        row = rows[row_of[active[a]]]
        for b in range(size):
            local[a, b] = row[places[b]]
        curvatures[a] = local[a, a] + l2
        slope[a] -= l2 * weights[active[a]]
    largest_move = np.inf
    while largest_move >= tolerance:
        largest_move = 0.0
        for a in range(size):
            move = max(slope[a] / curvatures[a], -weights[active[a]])
            if move != 0:
                weights[active[a]] += move
                largest_move = max(largest_move, abs(move))
                own, row = slope[a] - move * curvatures[a], local[a]
                for b in range(size):
                    slope[b] -= move * row[b]
                slope[a] = own
