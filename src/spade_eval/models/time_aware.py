"""The simple uses of time with which the default reference draws its envelope."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, diags

from spade_eval.core.lists import Lists
from spade_eval.core.pairs import row_numbers
from spade_eval.core.split import Split
from spade_eval.core.times import Times, later_counts
from spade_eval.models.ranking import top_k, top_k_of_product
from spade_eval.models.recent_popularity import RecentPopularity
from spade_eval.runtime.parallel import BLOCK_CELLS, limit_libraries, map_blocks

HALF_LIFE_IN_ITEMS, LATEST_SHARE = 2, 0.05
LEAST_WEIGHT = 1e-9
"""Older items are dropped, which is quicker and changes next to nothing in a float32 score."""


def time_aware_lists(model: Any, split: Split, depth: int) -> dict[str, Lists]:
    """By name, further lists from a fitted EASE or capped SLIM. There are none without times."""
    if (times := split.times) is None or not len(split.users):
        return {}
    lists = {"with recency": _ranked(model, split, by_recency(times.history), depth)}
    if not times.is_order:
        lists["with trend"] = _ranked(model, split, split.history, depth, trend(split, times))
        lists["recent bestsellers"] = RecentPopularity().lists_for(split, depth)
    return lists


def by_recency(history: csr_matrix) -> csr_matrix:
    """From the times of a history to its weights. Items of the same time weigh the same."""
    weights = history.copy()
    weights.data = 0.5 ** (later_counts(row_numbers(history), history.data) / HALF_LIFE_IN_ITEMS)
    weights.data[weights.data < LEAST_WEIGHT] = 0
    weights.eliminate_zeros()
    return weights


def trend(split: Split, times: Times) -> np.ndarray:
    """Each item's number of latest pairs, over the number that steady sales would give."""
    latest = times.train.indices[times.later_share < LATEST_SHARE]
    return (np.bincount(latest, None, len(split.items)) + 1) / (
        LATEST_SHARE * split.item_counts + 1
    )


def _ranked(
    model: Any, split: Split, history: csr_matrix, depth: int, factors: np.ndarray | None = None
) -> Lists:
    """`history` may hold weights, and `factors` multiply each item's positive scores."""
    mask = split.skipped.plus(split.history)
    if model.positive_only:  # the sparse reference
        weights = model.weights if factors is None else model.weights @ diags(factors)
        return Lists(*top_k_of_product(history, weights, mask, depth), is_complete=True)

    def rank(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        scores = model.score(history[rows])
        if factors is not None:
            np.multiply(scores, factors, out=scores, where=scores > 0)
        return top_k(scores, mask.of(rows), depth)

    with limit_libraries(1):
        parts = map_blocks(rank, history.shape[0], BLOCK_CELLS // model.n_items, "ranking")
    items, scores = map(np.vstack, zip(*parts, strict=True))
    return Lists(items, scores, is_complete=True)
