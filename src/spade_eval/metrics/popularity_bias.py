"""How far the lists lean toward popular items, and how much room they give the long tail."""

import numpy as np

from spade_eval.core.split import Split
from spade_eval.metrics.base import Scoring, mean_over_list, per_k, run_metric, user_metric
from spade_eval.metrics.spread import times_recommended


def in_long_tail(split: Split) -> np.ndarray:
    """A flag for each catalogue item. Items that tie across the edge are all in the tail."""
    counts = split.item_counts
    first_of_tail = len(counts) - 1 - np.count_nonzero(counts) // 5
    return counts <= np.partition(counts, first_of_tail)[first_of_tail]


def _listed_in_tail(scoring: Scoring, is_tail: np.ndarray) -> np.ndarray:
    return scoring.listed & is_tail.take(scoring.lists.items, mode="clip")


@user_metric("Average popularity", "surprise", "0 to the top count", higher_is_better=False)
def average_popularity(scoring: Scoring) -> np.ndarray:
    """Mean number of train users of the listed items."""
    return mean_over_list(scoring.item_counts)


@user_metric("Long-tail share", "surprise", "0 to 1", "Abdollahpouri, Burke and Mobasher 2019")
def long_tail_share(scoring: Scoring) -> np.ndarray:
    """Share of the top K outside the most popular 20% of the train items."""
    return per_k(_listed_in_tail(scoring, in_long_tail(scoring.split)))


@run_metric("Long-tail coverage", "spread", "0 to 1")
def long_tail_coverage(scoring: Scoring) -> np.ndarray:
    """Share of the long tail that is in some list."""
    is_tail = in_long_tail(scoring.split)
    return np.array([(counts[is_tail] > 0).mean() for counts in times_recommended(scoring)])


@user_metric("Long-tail recall", "accuracy", "0 to 1")
def recall_long_tail(scoring: Scoring) -> np.ndarray:
    """Recall on the test items in the long tail, over the users who have one."""
    is_tail = in_long_tail(scoring.split)
    n_relevant = scoring.split.test[scoring.rows] @ is_tail.astype(np.float64)
    with np.errstate(invalid="ignore"):
        hits = scoring.hits & _listed_in_tail(scoring, is_tail)
        return hits.cumsum(axis=1) / n_relevant[:, None]
