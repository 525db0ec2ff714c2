"""NDCG. It stands apart from the metrics, so that an edit to one of those tunes no model again."""

import numpy as np


def discounts_to(k: int) -> np.ndarray:
    return 1 / np.log2(np.arange(k) + 2)


def ideal_dcg(n_hits: np.ndarray, k: int) -> np.ndarray:
    return discounts_to(k).cumsum()[np.clip(n_hits, 1, k) - 1]


def ndcg_by_cutoff(hits: np.ndarray, n_relevant: np.ndarray) -> np.ndarray:
    """Users x K, from flags for the hits and a column with each user's number of test items.

    >>> ndcg_by_cutoff(np.array([[False, False, True]]), np.array([[1]])).tolist()
    [[0.0, 0.0, 0.5]]
    """
    k = hits.shape[1]
    ideal = np.minimum(discounts_to(k).cumsum(), ideal_dcg(n_relevant, k))
    return (hits * discounts_to(k)).cumsum(axis=1) / ideal
