"""How varied one list is, how much of the catalogue all lists use, and their popularity bias."""

from collections.abc import Iterator

import numpy as np

from spade_eval.core.split import Split
from spade_eval.metrics.base import Scoring, mean_over_list, per_k, run_metric, user_metric


@user_metric("Diversity", "spread", "0 to 1")
def diversity(scoring: Scoring) -> np.ndarray:
    """Mean collaborative distance between two items of a list of two or more."""
    lengths = scoring.listed.cumsum(axis=1)
    with np.errstate(invalid="ignore"):
        return 1 - scoring.neighbours.cosine_to_earlier.cumsum(axis=1) / (
            lengths * (lengths - 1) / 2
        )


@user_metric("Content diversity", "spread", "0 to 1")
def content_diversity(scoring: Scoring) -> np.ndarray:
    """Mean feature distance between two items of a list; needs features."""
    cosines = scoring.content.earlier_cosine
    is_known = ~np.isnan(cosines)
    pairs = is_known.cumsum(axis=1) * is_known
    with np.errstate(invalid="ignore"):
        return 1 - np.nancumsum(cosines * pairs, axis=1) / pairs.cumsum(axis=1)


def times_recommended(scoring: Scoring) -> Iterator[np.ndarray]:
    """For each K, how many lists hold each catalogue item."""
    counts = np.zeros(len(scoring.split.items), np.int64)
    for column in scoring.lists.items.T:
        counts += np.bincount(column[column >= 0], minlength=len(counts))[: len(counts)]
        yield counts


@run_metric("Coverage", "spread", "0 to 1")
def coverage(scoring: Scoring) -> np.ndarray:
    """Share of the catalogue that is in some list."""
    return np.array([(counts > 0).mean() for counts in times_recommended(scoring)])


@run_metric("Gini", "spread", "0 to 1", higher_is_better=False)
def gini(scoring: Scoring) -> np.ndarray:
    """Inequality of how often the catalogue's items are recommended."""
    n = len(scoring.split.items)
    weights = 2 * np.arange(1, n + 1) - n - 1
    shown = (np.sort(counts) for counts in times_recommended(scoring))
    return np.array([weights @ own / (n * own.sum()) if own.any() else np.nan for own in shown])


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
