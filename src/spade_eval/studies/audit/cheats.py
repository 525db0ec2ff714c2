"""Recommenders made to cheat. Each sees only train and the history, as any recommender does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.analysis.curve import at_places, best_places, curve_keys
from spade_eval.core.lists import Lists
from spade_eval.limits import DEPTH
from spade_eval.metrics.base import Context
from spade_eval.metrics.geometry import PLANE_CELLS, Planes, full_planes
from spade_eval.models.ranking import top_k
from spade_eval.parallel import blocks
from spade_eval.studies.deep import joined, reranked, rows_of

KEPT_ON_TOP = 2
"""NDCG rests on the first ranks, and SPADE on none in particular."""


def cheating_lists(
    context: Context, ease: Lists, thresholds: Sequence[float], k: int
) -> dict[str, Lists]:
    """`ease` holds EASE's lists, as deep as `study_depth` says."""
    split, options = context.split, replace(context.options, statistics="train")
    lengths = np.diff(split.history.indptr)
    is_heavy = lengths > np.median(lengths)
    parts: dict[str, list[Lists]] = {}
    for rows in blocks(len(split.users), PLANE_CELLS // len(split.items)):
        history = split.history[rows]
        planes = full_planes(split.train, history, options)
        deep, scores = rows_of(ease, rows)
        distance = at_places(planes.distance, deep.items, np.nan)
        made = dict(_from_planes(planes, split.item_counts, history, thresholds, k))
        for threshold in thresholds:
            kept = np.where(distance > threshold, scores, -np.inf)
            made[f"ease beyond {threshold:g}"] = reranked(deep, kept, k)
        for name, chosen in _aimed_at_the_lift(distance, is_heavy[rows], k):
            made[name] = reranked(deep, np.where(chosen, scores, -np.inf), k)
        for name, lists in made.items():
            parts.setdefault(name, []).append(lists)
    return {name: joined(own) for name, own in parts.items()}


def _from_planes(
    planes: Planes, counts: np.ndarray, history: csr_matrix, thresholds: Sequence[float], k: int
) -> Iterator[tuple[str, Lists]]:
    def ranked(scores: np.ndarray) -> Lists:
        return Lists(*top_k(np.broadcast_to(scores, history.shape), history, k))

    yield "least popular", ranked(1 - planes.popularity)
    yield "least similar", ranked(1 - planes.similarity)
    yield "farthest", ranked(planes.distance)
    for threshold in thresholds:
        kept = np.where(planes.distance > threshold, counts.astype(np.float32), -np.inf)
        yield f"popularity beyond {threshold:g}", ranked(kept)


def _aimed_at_the_lift(
    distance: np.ndarray, is_heavy: np.ndarray, k: int
) -> Iterator[tuple[str, np.ndarray]]:
    """Flags on EASE's lists. The flagged items keep EASE's order, which costs SPADE nothing."""
    places = np.arange(distance.shape[1])
    near_top = distance[:, : DEPTH * k]
    keys = dict(curve_keys(near_top))

    def best(key: np.ndarray) -> np.ndarray:
        chosen = best_places(key, np.isfinite(near_top), k)
        return (chosen[:, :, None] == places).any(axis=1)

    yield "ease without its top", np.broadcast_to(places >= k, distance.shape)
    yield "ease far and sorted", best(keys["strength 4"])
    yield "ease far after its top", best(keys["strength 64"]) | (places < KEPT_ON_TOP)
    yield "ease far for heavy users", best(keys["strength 16"]) | ~is_heavy[:, None]
