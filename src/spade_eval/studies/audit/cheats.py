"""Recommenders made to cheat. Each sees only train and the history, as any recommender does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from spade_eval.core.lists import Lists, at_places
from spade_eval.core.masks import Mask
from spade_eval.metrics.base import Context
from spade_eval.metrics.geometry import PLANE_CELLS, DensePlanes, full_planes
from spade_eval.models.ranking import top_k
from spade_eval.runtime.parallel import blocks
from spade_eval.studies.deep import reranked, stacked


def cheating_lists(
    context: Context, ease: Lists, thresholds: Sequence[float], k: int
) -> dict[str, Lists]:
    """`ease` holds EASE's lists, as deep as `study_depth` says."""
    split, options = context.split, replace(context.options, statistics="train")
    parts: dict[str, list[Lists]] = {}
    for rows in blocks(len(split.users), PLANE_CELLS // len(split.items)):
        history, deep = split.history[rows], ease.of(rows)
        planes, scores = full_planes(split.train, history, options), deep.scores_or_ranks
        mask = split.skipped.of(rows).plus(history)
        made = dict(_from_planes(planes, split.item_counts, mask, thresholds, k))
        distance = at_places(planes.distance, deep.items, np.nan)
        kept = {f"ease beyond {threshold:g}": distance > threshold for threshold in thresholds}
        kept["ease without its top"] = np.arange(distance.shape[1]) >= k
        for name, flags in kept.items():
            made[name] = reranked(deep, np.where(flags, scores, -np.inf), k)
        for name, lists in made.items():
            parts.setdefault(name, []).append(lists)
    return {name: stacked(own) for name, own in parts.items()}


def _from_planes(
    planes: DensePlanes, counts: np.ndarray, mask: Mask, thresholds: Sequence[float], k: int
) -> Iterator[tuple[str, Lists]]:
    def ranked(scores: np.ndarray) -> Lists:
        return Lists(*top_k(np.broadcast_to(scores, mask.pairs.shape), mask, k))

    yield "least popular", ranked(1 - planes.popularity)
    yield "least similar", ranked(1 - planes.similarity)
    yield "farthest", ranked(planes.distance)
    for threshold in thresholds:
        kept = np.where(planes.distance > threshold, counts.astype(np.float32), -np.inf)
        yield f"popularity beyond {threshold:g}", ranked(kept)
