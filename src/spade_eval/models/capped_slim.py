"""SLIM for catalogues of any size: each item is explained by a capped number of others."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.masks import Mask
from spade_eval.core.pairs import column_counts
from spade_eval.metrics.distinct_items import NO_TABLE, distinct_items
from spade_eval.metrics.gram import gram, is_affordable
from spade_eval.models.base import Model, require_positive
from spade_eval.models.product import dense_product
from spade_eval.models.ranking import Ranking, top_k_of_product
from spade_eval.runtime.jit import Rows, helper, kernel, rows_of
from spade_eval.runtime.parallel import map_blocks

L1, TOLERANCE = 0.5, 1e-4
HEAD = 4_096
"""The counts between this many of the most popular items are kept in a table."""
MIN_CANDIDATES, MAX_TARGETS = 32, 1_000


@dataclass
class CappedSLIM(Model):
    """Per item j, minimise |x_j - Xw|^2 / 2 + |w|_1 / 2 + l2 |w|^2 / 2 with w >= 0.

    Only j's best `candidates` get a weight: the items that would each explain most of it alone.
    A rare item has at most 32 more candidates than twice its users. Unlike SLIM's, the
    penalties are not multiplied by the number of users. In a large catalogue, the shared users of
    two candidates are counted among j's users alone, unless both are among the 4,096 most popular.
    """

    l2: float = 100.0
    candidates: int = 200
    positive_only = True

    def __post_init__(self) -> None:
        require_positive(l2=self.l2, candidates=self.candidates)

    def learn(self, train: csr_matrix) -> None:
        order = np.argsort(-(counts := column_counts(train)), kind="stable").astype(np.int32)
        head = _all_counts(train, order[: np.count_nonzero(counts)])
        ranked = train[: 0 if len(head) else None][:, order].sorted_indices()
        head = head if len(head) else gram(ranked[:, :HEAD], np.uint32)
        problem = rows_of(ranked), rows_of(ranked.T.tocsr()), counts[order], head
        solved = map_blocks(
            lambda part: _solve_range(
                *problem, float(self.l2), self.candidates, part.start, part.stop
            ),
            len(order),
            1_024,
            "fitting SLIM",
        )
        sources, targets, weights = map(np.concatenate, zip(*solved, strict=True))
        self.weights = csr_matrix((weights, (order[sources], order[targets])), (len(order),) * 2)
        # A bestseller has a tiny weight for most of the catalogue, which would only slow ranking.
        for source in np.flatnonzero(self.weights.getnnz(axis=1) > MAX_TARGETS):
            row = self.weights.data[self.weights.indptr[source] : self.weights.indptr[source + 1]]
            row[row < np.partition(row, -MAX_TARGETS)[-MAX_TARGETS]] = 0
        self.weights.eliminate_zeros()

    def score(self, history: csr_matrix) -> np.ndarray:
        return dense_product(history, self.weights)

    def recommend(self, history: csr_matrix, k: int, skipped: Mask | None = None) -> Ranking:
        history, mask = self.checked(history, k, skipped)
        return top_k_of_product(history, self.weights, mask, k)


def _all_counts(train: csr_matrix, items: np.ndarray) -> np.ndarray:
    """In a small catalogue, the table that the metrics and every fit on this matrix share."""
    if not (is_affordable(len(items), train.nnz) and len(table := distinct_items(train).together)):
        return NO_TABLE
    own = distinct_items(train).of_item[items]
    return table if own[-1] == len(items) - 1 else table[np.ix_(own, own)]


@kernel
def _solve_range(
    items_of: Rows,
    users_of: Rows,
    counts: np.ndarray,
    head: np.ndarray,
    l2: float,
    cap: int,
    first: int,
    stop: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each weight with its source (history item) and target. Item 0 is the most popular.

    If no users are given, `head` holds all the counts.
    """
    together, cooccurring = np.zeros(len(counts), np.float32), np.empty(len(counts) + 1, np.uint32)
    place, local = np.full(len(counts), -1, np.int16), np.empty((cap, cap), np.float32)
    sources, targets = np.empty((2, (stop - first) * cap), np.int32)
    found, size = np.empty(len(sources), np.float32), 0
    for target in range(first, stop):
        users = users_of[1][users_of[0][target] : users_of[0][target + 1]]
        if counts[target] and not len(users):
            others = np.flatnonzero(head[target]).astype(np.uint32)
            together[others] = head[target][others]
        else:
            others = cooccurring[: _count_with(items_of, users, together, cooccurring)]
        together[target] = 0
        gains = np.empty(len(others), np.float32)
        for at, item in enumerate(others):
            gains[at] = max(together[item] - L1, 0) ** 2 / (counts[item] + l2)
        chosen = _best(others, gains, min(cap, MIN_CANDIDATES + 2 * int(counts[target])))
        slopes = together[chosen] - np.float32(L1)
        together[others] = 0
        _count_among(items_of, users, chosen, len(head), place, local)
        _complete(local, head, counts, chosen)
        for at, weight in enumerate(_descend(local, slopes, l2)):
            if weight > 0:
                sources[size], targets[size], found[size] = chosen[at], target, weight
                size += 1
    return sources[:size].copy(), targets[:size].copy(), found[:size].copy()


@helper
def _count_with(
    items_of: Rows, users: np.ndarray, together: np.ndarray, cooccurring: np.ndarray
) -> int:
    """Count how many of the users have each item, and list those items in `cooccurring`."""
    (starts, items), n_cooccurring = items_of, 0
    for user in users:
        for at in range(starts[user], starts[user + np.uint32(1)]):
            cooccurring[n_cooccurring] = items[at]
            n_cooccurring += together[items[at]] == 0
            together[items[at]] += 1
    return n_cooccurring


@helper
def _best(items: np.ndarray, gains: np.ndarray, limit: int) -> np.ndarray:
    """At most `limit` items of the highest gains above 0, in ascending order."""
    least = np.partition(gains, len(gains) - limit)[-limit] if len(gains) > limit else 0
    chosen, size = np.empty(limit, np.uint32), 0
    for ties in (False, True):
        for at in range(len(items)):
            if size < limit and (gains[at] == least > 0 if ties else gains[at] > least):
                chosen[size] = items[at]
                size += 1
    return np.sort(chosen[:size])


@helper
def _count_among(
    items_of: Rows,
    users: np.ndarray,
    chosen: np.ndarray,
    n_head: int,
    place: np.ndarray,
    local: np.ndarray,
) -> None:
    """X'X of the chosen items over some users, where one of a pair is outside the head."""
    (starts, items), own = items_of, np.empty(len(chosen) + 1, np.int16)
    for b, item in enumerate(chosen):
        place[item] = b
        local[b, : len(chosen)] = 0
    first_rare = np.searchsorted(chosen, n_head)
    for user in users if first_rare < len(chosen) else users[:0]:
        size = 0
        for at in range(starts[user], starts[user + np.uint32(1)]):
            own[size] = place[items[at]]
            size += own[size] >= 0
        for b in range(size):
            if own[b] >= first_rare:
                for a in range(b):
                    local[own[b], own[a]] += 1
    for item in chosen:
        place[item] = -1


@helper
def _complete(local: np.ndarray, head: np.ndarray, counts: np.ndarray, chosen: np.ndarray) -> None:
    """Add the head's counts, the diagonal and the upper triangle."""
    for b, item in enumerate(chosen):
        row = local[b]
        if item < len(head):
            for a in range(b):
                row[a] = head[item, chosen[a]]
        row[b] = counts[item]
        for a in range(b):
            local[a, b] = row[a]


@helper
def _descend(local: np.ndarray, slopes: np.ndarray, l2: float) -> np.ndarray:
    """Coordinate descent, until no weight moves by TOLERANCE."""
    weights, largest_move = np.zeros(len(slopes), np.float32), np.inf
    while largest_move >= TOLERANCE:
        largest_move = 0.0
        for a in range(len(slopes)):
            row = local[a]
            move = np.float32(max((slopes[a] - l2 * weights[a]) / (row[a] + l2), -weights[a]))
            if move != 0:
                weights[a] += move
                largest_move = max(largest_move, abs(float(move)))
                for b in range(len(slopes)):
                    slopes[b] -= move * row[b]
    return weights
