"""Accuracy. A user without a list scores 0."""

import numpy as np

from spade_eval.core.ndcg import ndcg_by_cutoff
from spade_eval.metrics.base import Scoring, user_metric


@user_metric("NDCG", "accuracy", "0 to 1", source="Järvelin and Kekäläinen 2002")
def ndcg(scoring: Scoring) -> np.ndarray:
    """Hits discounted by 1 / log2(rank + 1), over the same for an ideal list."""
    return ndcg_by_cutoff(scoring.hits, scoring.n_relevant)


@user_metric("Hit rate", "accuracy", "0 to 1")
def hit_rate(scoring: Scoring) -> np.ndarray:
    """Share of users with a hit."""
    return (scoring.n_hits > 0).astype(float)


@user_metric("Precision", "accuracy", "0 to 1")
def precision(scoring: Scoring) -> np.ndarray:
    """Hits divided by K."""
    return scoring.n_hits / scoring.ranks


@user_metric("Recall", "accuracy", "0 to 1")
def recall(scoring: Scoring) -> np.ndarray:
    """Hits divided by the number of test items."""
    return scoring.n_hits / scoring.n_relevant


@user_metric("MRR", "accuracy", "0 to 1")
def mrr(scoring: Scoring) -> np.ndarray:
    """1 / the rank of the first hit."""
    return np.maximum.accumulate(scoring.hits / scoring.ranks, axis=1)


@user_metric("MAP", "accuracy", "0 to 1")
def map(scoring: Scoring) -> np.ndarray:
    """Precision summed at each hit, divided by min(K, number of test items)."""
    at_hits = scoring.n_hits / scoring.ranks * scoring.hits
    return at_hits.cumsum(axis=1) / np.minimum(scoring.ranks, scoring.n_relevant)
