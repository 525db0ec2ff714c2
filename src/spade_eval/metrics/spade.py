"""SPADE (Vente, Peirsman, Daniëls, Toivonen and Goethals) and its parts."""

import numpy as np

from spade_eval.metrics.base import NotComputed, Scoring, mean_over_list, metric
from spade_eval.metrics.options import FITTED, SpadeOptions
from spade_eval.metrics.swapped import Swapped

PAPER = "Vente et al., arXiv 2609.31164"


def _hit_distances(scoring: Scoring, options: SpadeOptions) -> np.ndarray:
    return np.append(scoring.context.distance(options), np.nan)[scoring.test_entry]


def _combine(scoring: Scoring, distances: np.ndarray, options: SpadeOptions) -> np.ndarray:
    if options.aggregate == "sum":
        values = np.nancumsum(distances, axis=1)
    else:
        values = np.nan_to_num(mean_over_list(distances))
    return np.where(_with_plane(scoring, options), values, np.nan)


def _with_plane(scoring: Scoring, options: SpadeOptions) -> np.ndarray:
    if not (has_plane := scoring.context.has_plane(options)).any():
        raise NotComputed("no user has a history that tells the candidates apart")
    return has_plane[:, None]


@metric("SPADE", "spade", "0 to 1.414", PAPER)
def spade(scoring: Scoring) -> np.ndarray:
    """Mean distance of the hits from the user's popularity-similarity front; 0 without a hit."""
    options = scoring.context.options
    return _combine(scoring, _hit_distances(scoring, options), options)


@metric("Hit distance", "spade", "0 to 1.414")
def hit_distance(scoring: Scoring) -> np.ndarray:
    """SPADE among the users with a hit, so that SPADE = hit rate x hit distance."""
    return np.where(scoring.hits.cumsum(axis=1) > 0, spade.compute(scoring), np.nan)


@metric("SPADE (fitted variant)", "spade", "0 to 1.414 K")
def spade_fitted(scoring: Scoring) -> np.ndarray:
    """A variant fitted to the paper's numbers: counted on test histories, summed over hits."""
    return _combine(scoring, _hit_distances(scoring, FITTED), FITTED)


@metric("SPADE (swapped control)", "spade", "0 and up")
def spade_swapped(scoring: Scoring) -> np.ndarray:
    """A control, not SPADE: the user's hits, measured on another user's plane."""
    plane = Swapped(scoring.context.seed)
    if not (has_plane := scoring.context.has_plane(plane)).any():
        raise NotComputed("it needs two users with a plane")
    distances = np.append(scoring.context.distance(plane), np.nan)[scoring.test_entry]
    return np.where(has_plane[:, None], np.nan_to_num(mean_over_list(distances)), np.nan)


@metric("Unseen share of SPADE", "spade", "0 to 1", higher_is_better=False)
def spade_unseen_share(scoring: Scoring) -> np.ndarray:
    """Share of SPADE that comes from hits on items unseen in train."""
    options = scoring.context.options
    distances = _hit_distances(scoring, options)
    unseen = np.nansum(_combine(scoring, distances * (scoring.item_counts == 0), options), axis=0)
    total = np.nansum(_combine(scoring, distances, options), axis=0)
    return unseen / np.where(total > 0, total, 1)
