"""How varied one list is, and how much of the catalogue all lists use."""

from collections.abc import Iterator

import numpy as np

from spade_eval.metrics.base import Scoring, run_metric, user_metric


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
    return np.array(
        [
            weights @ np.sort(counts) / (n * counts.sum()) if counts.any() else np.nan
            for counts in times_recommended(scoring)
        ]
    )
