"""SPADE (Vente, Peirsman, Daniëls, Toivonen and Goethals) and its parts."""

import numpy as np

from spade_eval.metrics.base import (
    NotComputed,
    PlaneSettings,
    Scoring,
    run_metric,
    user_metric,
)
from spade_eval.metrics.options import FITTED, SpadeOptions
from spade_eval.metrics.swapped import Swapped

PAPER = "Vente et al., arXiv 2609.31164"


def _hit_distances(scoring: Scoring, plane: PlaneSettings) -> np.ndarray:
    return np.where(scoring.new_hits, scoring.context.distance(plane)[scoring.test_entry], np.nan)


def _combine(scoring: Scoring, distances: np.ndarray, plane: PlaneSettings) -> np.ndarray:
    if isinstance(plane, SpadeOptions) and plane.aggregate == "sum":
        values = np.nancumsum(distances, axis=1)
    else:
        values = np.nancumsum(distances, axis=1) / np.maximum(scoring.new_hits.cumsum(axis=1), 1)
    values[~_with_plane(scoring, plane)] = np.nan
    return values


def _with_plane(scoring: Scoring, plane: PlaneSettings) -> np.ndarray:
    has_plane = scoring.context.has_plane(plane, scoring.rows)
    if not (has_plane.any() or scoring.context.has_plane(plane).any()):
        if isinstance(plane, Swapped):
            raise NotComputed("it needs two users with a plane")
        raise NotComputed("no user has a history that tells the items apart")
    return has_plane


@user_metric("SPADE", "spade", "0 to 1.414", PAPER)
def spade(scoring: Scoring) -> np.ndarray:
    """Mean distance of the hits from the user's popularity-similarity front; 0 without a hit."""
    options = scoring.context.options
    return _combine(scoring, _hit_distances(scoring, options), options)


@user_metric("Hit distance", "spade", "0 to 1.414")
def hit_distance(scoring: Scoring) -> np.ndarray:
    """SPADE among the users with a hit, so that SPADE = hit rate x hit distance."""
    return np.where(scoring.new_hits.cumsum(axis=1) > 0, spade.compute(scoring), np.nan)


@user_metric("SPADE (fitted variant)", "spade", "0 to 1.414 K")
def spade_fitted(scoring: Scoring) -> np.ndarray:
    """A variant fitted to the paper's numbers: counted on test histories, summed over hits."""
    return _combine(scoring, _hit_distances(scoring, FITTED), FITTED)


@user_metric("SPADE (swapped control)", "spade", "0 and up")
def spade_swapped(scoring: Scoring) -> np.ndarray:
    """A control, not SPADE: the user's hits, measured on another user's plane."""
    plane = Swapped(scoring.context.seed)
    return _combine(scoring, _hit_distances(scoring, plane), plane)


@run_metric("Unseen share of SPADE", "spade", "0 to 1", higher_is_better=False)
def spade_unseen_share(scoring: Scoring) -> np.ndarray:
    """Share of SPADE that comes from hits on items unseen in train."""
    options = scoring.context.options
    split, sums = scoring.split, np.zeros((1, 2, len(scoring.ranks)))
    if _with_plane(scoring, options).any() and split.item_counts[split.test.indices].all():
        return sums[0, 0]
    for block in scoring.blocks():
        distances = _hit_distances(block, options)
        parts = distances * (block.item_counts == 0), distances
        values = np.stack([_combine(block, part, options) for part in parts], axis=1)
        # A running sum, unlike a sum of blocks' sums, has the same bits for any size of block.
        sums = np.nancumsum(np.vstack([sums, values]), axis=0)[-1:]
    unseen, total = sums[0]
    return unseen / np.where(total > 0, total, 1)
