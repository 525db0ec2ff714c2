"""Unexpectedness, and the serendipities that count only hits. All are divided by K."""

import numpy as np

from spade_eval.core.lists import Lists
from spade_eval.metrics.base import (
    SAME_CATEGORY,
    NotComputed,
    Scoring,
    metric,
    per_k,
    user_metric,
)

MURAKAMI = "Murakami et al. 2008; Ge et al. 2010"
AURALIST = "after Zhang et al. 2012"


def _sum_until_primitive(scoring: Scoring, values: np.ndarray) -> np.ndarray:
    """For each K, the sum of `values` over the items in the top K but not the primitive's top K."""
    n_users, k = values.shape
    # An item counts from its own rank until K reaches its rank in the primitive list.
    users, places = np.nonzero((scoring.primitive_rank > scoring.ranks) & (values > 0))
    changes = np.zeros((n_users, k + 1))
    changes[users, places] = values[users, places]
    np.subtract.at(
        changes, (users, scoring.primitive_rank[users, places] - 1), values[users, places]
    )
    return changes[:, :k].cumsum(axis=1)


def _unexpected_share(scoring: Scoring, among: np.ndarray) -> np.ndarray:
    if scoring.context.primitive != SAME_CATEGORY:
        return _sum_until_primitive(scoring, among.astype(float)) / scoring.ranks
    features = scoring.context.features
    if features is None or not features.are_labels:
        raise NotComputed("the category baseline needs item labels")
    return per_k(among & (scoring.content.best_cosine == 0))


@metric(
    "Unexpectedness", "surprise", "0 to 1", source="Adamopoulos and Tuzhilin 2014", blockwise=True
)
def unexpectedness(scoring: Scoring) -> np.ndarray:
    """Share of the top K that the primitive model does not recommend."""
    return _unexpected_share(scoring, scoring.listed)


@metric(
    "Primitivity", "surprise", "0 to (K + 1) / 2", "inferred from the SPADE paper", blockwise=True
)
def primitivity(scoring: Scoring) -> np.ndarray:
    """How many places higher items rank than in the primitive model's list; ignores relevance."""
    # max(w_R - w_P, 0) is the number of cutoffs up to K at which the item is in R but not in P.
    return per_k(_sum_until_primitive(scoring, scoring.listed.astype(float)))


@metric("Serendipity", "serendipity", "0 to 1", source=MURAKAMI, blockwise=True)
def serendipity(scoring: Scoring) -> np.ndarray:
    """Hits that the primitive model does not recommend."""
    return _unexpected_share(scoring, scoring.new_hits)


def _confidence(lists: Lists, shared_scale: bool, whose: str) -> np.ndarray:
    if lists.scores is None:
        raise NotComputed(f"{whose} lists have no scores")
    scores = np.where(lists.items >= 0, lists.scores.astype(np.float64), 0)
    if shared_scale:
        return scores
    top = scores.max(axis=1, keepdims=True)
    return np.clip(scores / np.where(top > 0, top, np.inf), 0, 1)


@metric("Serendipity (gain)", "serendipity", "0 to 1", source=MURAKAMI, blockwise=True)
def serendipity_gain(scoring: Scoring) -> np.ndarray:
    """How much surer the model is of its hits than the primitive model; needs scores."""
    shared = scoring.context.shared_scale
    theirs = _confidence(scoring.primitive, shared, "the primitive model's")
    ours = _confidence(scoring.lists, shared, "the")
    theirs = np.take_along_axis(np.pad(theirs, ((0, 0), (0, 1))), scoring.primitive_rank - 1, 1)
    alone, shared_gain = (np.maximum(gain, 0) * scoring.new_hits for gain in (ours, ours - theirs))
    total = shared_gain.cumsum(axis=1) - _sum_until_primitive(scoring, shared_gain)
    total += _sum_until_primitive(scoring, alone)
    # Adding and removing a value can leave a rounding error where the answer is 0.
    return np.where(total > 1e-13 * alone.cumsum(axis=1), total, 0) / scoring.ranks


@user_metric("Serendipity (content)", "serendipity", "0 to 1", source=AURALIST)
def serendipity_content(scoring: Scoring) -> np.ndarray:
    """Hits weighted by their feature distance from the nearest history item; needs features."""
    return per_k((1 - scoring.content.best_cosine) * scoring.new_hits)


@user_metric("Serendipity (cosine)", "serendipity", "0 to 1", source=AURALIST)
def serendipity_cosine(scoring: Scoring) -> np.ndarray:
    """Hits weighted by their collaborative distance from the nearest history item."""
    return per_k((1 - scoring.neighbours.best_cosine) * scoring.new_hits)


@user_metric("Serendipity (profile)", "serendipity", "0 to 1")
def serendipity_profile(scoring: Scoring) -> np.ndarray:
    """Hits weighted by their feature distance from the history's mean; needs features."""
    return per_k((1 - scoring.content.profile_cosine) * scoring.new_hits)
