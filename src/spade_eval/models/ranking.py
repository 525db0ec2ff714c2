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
    """The k best positive scores of history x weights, neither of which may be negative."""
    items = np.empty((history.shape[0], k), np.int32)
    best, allowed = np.empty(items.shape, np.float32), np.ones(weights.shape[1], bool)
    allowed[mask.items] = False
    values = weights.data.astype(np.result_type(history.dtype, weights.dtype), copy=False)
    right = rows_of(weights), values

    def rank(rows: slice) -> None:
        own, masked = history[rows], rows_of(mask.pairs[rows])
        keys = _best_keys(rows_of(own), own.data.astype(values.dtype), *right, masked, allowed, k)
        keys = np.sort(keys, axis=1)[:, ::-1][:, :k]
        scores = (keys >> 32).astype(np.int32).view(np.float32)
        items[rows] = np.where(keys, (~keys).astype(np.int32), -1)
        best[rows] = np.where(keys, scores, -np.inf)

    map_blocks(rank, len(items), 512, "ranking")
    return items, best


@kernel
def _best_keys(
    history: Rows,
    strengths: np.ndarray,
    targets: Rows,
    weights: np.ndarray,
    masked: Rows,
    allowed: np.ndarray,
    k: int,
) -> np.ndarray:
    """Each user's best k or a few more, unsorted and padded with 0.

    A key is the bits of a score and then of its item, inverted, so that keys sort as a list does.
    """
    total, reached = np.zeros(len(allowed), weights.dtype), np.empty(len(allowed) + 1, np.uint32)
    scores = np.empty(len(allowed), np.float32)
    best = np.zeros((len(history[0]) - 1, 2 * k), np.int64)
    for user in range(len(best)):
        size = 0
        for entry in range(history[0][user], history[0][user + 1]):
            source, strength = history[1][entry], strengths[entry]
            for at in range(targets[0][source], targets[0][source + np.uint32(1)]):
                reached[size] = item = targets[1][at]
                added = strength * weights[at]
                size += (total[item] == 0) & (added > 0)
                total[item] += added
        total[masked[1][masked[0][user] : masked[0][user + 1]]] = 0
        for at in range(size):
            scores[at], total[reached[at]] = total[reached[at]] * allowed[reached[at]], 0
        # Counting the scores by their leading bits finds a floor far sooner than a partition.
        bits, counts = scores[:size].view(np.int32), np.zeros(1 << 11, np.int32)
        for one in bits:
            counts[one >> 20] += 1
        floor = int(len(counts) - 1 - np.searchsorted(np.cumsum(counts[::-1]), k)) << 20
        kept = np.flatnonzero(bits >= max(floor, 1))
        keys = bits[kept].astype(np.int64) << 32 | (0xFFFFFFFF - reached[kept])
        keys = np.sort(keys)[-k:] if len(keys) > 2 * k else keys
        best[user, : len(keys)] = keys
    return best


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
