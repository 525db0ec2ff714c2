"""The one place where history is masked and scores become a list."""

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.masks import Mask
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import map_blocks

Ranking = tuple[np.ndarray, np.ndarray]
"""Items and their scores, as users x ranks."""


def top_k(
    scores: np.ndarray, masked: Mask | csr_matrix, k: int, positive_only: bool = False
) -> Ranking:
    """The k best items outside the mask; a tie goes to the first item.

    Scores are compared as float32. Models compute in float64, so the rounding noise that
    differs between thread counts and BLAS builds is dropped, and true ties stay ties.
    """
    mask = masked if isinstance(masked, Mask) else Mask(masked)
    rounded, history = np.require(scores, np.float32, ["C", "W"]), mask.pairs
    if rounded.shape != history.shape:
        raise InputError(f"a model gave scores of shape {rounded.shape}, not {history.shape}")
    if len(mask.items):
        rounded = rounded.copy()
        rounded[:, mask.items] = -np.inf
    items = np.full((len(rounded), k), -1, np.int32)
    best = np.full((len(rounded), k), -np.inf, np.float32)
    if not _select(rounded, rows_of(history), 0.0 if positive_only else -np.inf, items, best):
        raise InputError("a model gave NaN scores")
    return items, best


def top_k_of_product(history: csr_matrix, weights: csr_matrix, mask: Mask, k: int) -> Ranking:
    """The k best positive scores of history x weights, at a cost that the zeros do not raise."""
    items = np.full((history.shape[0], k), -1, np.int32)
    best = np.full(items.shape, -np.inf, np.float32)

    allowed = np.ones(weights.shape[1], bool)
    allowed[mask.items] = False

    def rank(rows: slice) -> None:
        scores, masked = history[rows] @ weights, rows_of(mask.pairs[rows])
        values = scores.data.astype(np.float32)
        _select_stored(rows_of(scores), values, masked, allowed.copy(), items[rows], best[rows])

    map_blocks(rank, len(items), 512, "ranking")
    return items, best


@kernel
def _select_stored(
    stored: Rows,
    scores: np.ndarray,
    masked: Rows,
    allowed: np.ndarray,
    items: np.ndarray,
    best: np.ndarray,
) -> None:
    k = items.shape[1]
    for user in range(len(items)):
        own = slice(stored[0][user], stored[0][user + 1])
        columns, skipped = stored[1][own], masked[1][masked[0][user] : masked[0][user + 1]]
        before = allowed[skipped]
        allowed[skipped] = False
        values = scores[own] * allowed[columns]
        allowed[skipped] = before
        least = np.partition(values, len(values) - k)[-k] if len(values) > k else 0
        kept = np.flatnonzero((values >= least) & (values > 0))
        kept = kept[np.argsort(columns[kept])]
        kept = kept[np.argsort(-values[kept], kind="mergesort")][:k]
        items[user, : len(kept)], best[user, : len(kept)] = columns[kept], values[kept]


@kernel
def _select(
    scores: np.ndarray, history: Rows, floor: float, items: np.ndarray, best: np.ndarray
) -> bool:
    starts, seen = history
    last = items.shape[1] - 1
    for user in range(len(scores)):
        to_beat = floor
        next_seen = np.int64(starts[user])
        for item in range(scores.shape[1]):
            score = scores[user, item]
            if score <= to_beat:
                continue
            if np.isnan(score):
                return False
            while next_seen < starts[user + 1] and seen[next_seen] < item:
                next_seen += 1
            if next_seen < starts[user + 1] and seen[next_seen] == item:
                continue
            place = last
            while place > 0 and best[user, place - 1] < score:
                best[user, place] = best[user, place - 1]
                items[user, place] = items[user, place - 1]
                place -= 1
            best[user, place] = score
            items[user, place] = item
            to_beat = max(floor, best[user, last])
    return True
