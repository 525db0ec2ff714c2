"""Accuracy against SPADE as the re-ranker's strength grows."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from spade_eval.analysis.comparison import Comparison
from spade_eval.core.lists import Lists, at_places
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.geometry import PLANE_CELLS
from spade_eval.metrics.registry import METRICS
from spade_eval.metrics.scores import Scores
from spade_eval.models.base import Model
from spade_eval.models.rerank import boosted, relative_distances
from spade_eval.runtime.limits import study_depth
from spade_eval.runtime.parallel import blocks
from spade_eval.studies.deep import at_last_cutoff, reranked, scores_of, stacked

CHOSEN, PLAIN = "chosen", "0"
SHOWN = [
    "spade",
    "ndcg",
    "hit_rate",
    *(m.name for m in METRICS.values() if m.family == "serendipity"),
]


@dataclass(frozen=True)
class Tradeoff:
    """One seed's scores at the table's K, by strength and under CHOSEN."""

    scores: dict[str, Scores]
    chosen: float


def tradeoff_split(
    context: Context,
    deep: Lists,
    validation: Context,
    model: Model,
    strengths: Sequence[float],
    max_ndcg_loss: float,
    k: int,
) -> Tradeoff:
    """`deep` holds the model's lists to `study_depth`. It is fitted here on `validation` only."""
    tried = at_strengths(
        validation, model.lists_for(validation.split, study_depth(k)), strengths, k
    )
    chosen = choose_strength(_scored(validation, tried, ["spade", "ndcg"]), 1, max_ndcg_loss)
    scores = _scored(context, at_strengths(context, deep, strengths, k), SHOWN)
    return Tradeoff({f"{s:g}": own for s, own in scores.items()} | {CHOSEN: scores[chosen]}, chosen)


def at_strengths(
    context: Context, deep: Lists, strengths: Sequence[float], k: int
) -> dict[float, Lists]:
    """The lists of `models.rerank.Reranker`, chosen from the deep ones. Strength 0 comes first."""
    split = context.split
    parts: dict[float, list[Lists]] = {strength: [] for strength in sorted({0.0, *strengths})}
    for rows in blocks(len(split.users), PLANE_CELLS // len(split.items)):
        lists = deep.of(rows)
        relative = relative_distances(split.train, split.history[rows], context.options)
        scores, distance = scores_of(lists), at_places(relative, lists.items, 0)
        for strength, own in parts.items():
            own.append(reranked(lists, boosted(scores, distance, strength), k))
    return {strength: stacked(own) for strength, own in parts.items()}


def _scored(context: Context, lists: dict[float, Lists], metrics: list[str]) -> dict[float, Scores]:
    return {s: at_last_cutoff(score_lists(context, one, metrics)) for s, one in lists.items()}


def choose_strength(validation: dict[float, Scores], k: int, max_ndcg_loss: float) -> float:
    """The strength with the highest SPADE among those that keep enough NDCG."""
    values = {strength: scores.at(k) for strength, scores in validation.items()}
    floor = (1 - max_ndcg_loss) * values[0]["ndcg"]
    return max((s for s in values if values[s]["ndcg"] >= floor), key=lambda s: values[s]["spade"])


def relative_changes(comparison: Comparison, k: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Strengths x metrics: the values, and their relative change from strength 0."""
    columns = {metric: comparison.values(metric, k) for metric in comparison.info}
    values = pd.DataFrame({m: own for m, own in columns.items() if own}).loc[comparison.algorithms]
    return values, values / values.loc[PLAIN].where(values.loc[PLAIN] > 0) - 1
