"""Means over each user's listed items. They ignore relevance, and users without a list."""

import numpy as np

from spade_eval.metrics.base import Scoring, mean_over_list, user_metric


def _bits_below(scoring: Scoring, reference: int) -> np.ndarray:
    # An item unseen in train counts as seen once, which keeps the mean finite.
    return mean_over_list(np.log2(reference / np.maximum(scoring.item_counts, 1)))


@user_metric("Novelty", "surprise", "0 to log2 of the top count", "inferred from the SPADE paper")
def novelty(scoring: Scoring) -> np.ndarray:
    """-log2 of an item's popularity relative to the most popular item."""
    return _bits_below(scoring, scoring.split.item_counts.max())


@user_metric("Self-information", "surprise", "0 to log2 N")
def self_information(scoring: Scoring) -> np.ndarray:
    """-log2 of the share of train users who have the item."""
    return _bits_below(scoring, scoring.split.train.shape[0])


@user_metric("Co-occurrence surprise", "surprise", "0 to 1", source="after Kaminskas and Bridge")
def cooccurrence(scoring: Scoring) -> np.ndarray:
    """(1 - NPMI) / 2 with the most closely associated history item."""
    return mean_over_list((1 - scoring.neighbours.best_npmi) / 2)


@user_metric("Content distance", "surprise", "0 to 1", source="after Kaminskas and Bridge")
def content_distance(scoring: Scoring) -> np.ndarray:
    """Feature distance from the nearest history item; needs features."""
    return mean_over_list(1 - scoring.content.best_cosine)
