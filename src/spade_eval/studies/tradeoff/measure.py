"""Accuracy against SPADE as our re-ranker's strength grows, beside the published ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.matched import SERENDIPITIES
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.core.lists import Lists, at_places
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.metrics.geometry import PLANE_CELLS
from spade_eval.metrics.scores import Scores
from spade_eval.models.base import Model
from spade_eval.models.rerank import boosted, relative_distances
from spade_eval.models.rerank_baselines import baseline_lists
from spade_eval.runtime.limits import study_depth
from spade_eval.runtime.parallel import blocks
from spade_eval.studies.deep import at_last_cutoff, reranked, stacked

CHOSEN, PLAIN = "chosen", "0"
SHOWN = ["spade", "ndcg", "hit_rate", *SERENDIPITIES]


@dataclass(frozen=True)
class Tradeoff:
    """One seed's scores at the table's K, by strength and under CHOSEN."""

    scores: dict[str, Scores]
    chosen: float
    baselines: dict[str, Scores]
    """The published re-rankers at each weight."""


def tradeoff_split(
    scorer: SplitScorer,
    deep: Lists,
    validation: Split,
    model: Model,
    strengths: Sequence[float],
    max_ndcg_loss: float,
) -> Tradeoff:
    """`deep` holds the model's lists to `study_depth`. It is fitted here on `validation` only."""
    inner = SplitScorer(Context(validation, options=scorer.context.options), scorer.k)
    tried = model.lists_for(validation, study_depth(scorer.k))
    chosen = choose_strength(_scored(inner, tried, strengths, ["spade", "ndcg"]), 1, max_ndcg_loss)
    scores = _scored(scorer, deep, strengths, SHOWN)
    lists = baseline_lists(scorer.context.split, scorer.context.features, deep, scorer.k, scorer.k)
    return Tradeoff(
        {f"{s:g}": own for s, own in scores.items()} | {CHOSEN: scores[chosen]},
        chosen,
        {name: at_last_cutoff(scorer.scores(own, SHOWN)) for name, own in lists.items()},
    )


def at_strengths(
    context: Context, deep: Lists, strengths: Sequence[float], k: int
) -> dict[float, Lists]:
    """The lists of `models.rerank.Reranker`, chosen from the deep ones. Strength 0 comes first."""
    split = context.split
    parts: dict[float, list[Lists]] = {strength: [] for strength in sorted({0.0, *strengths})}
    for rows in blocks(len(split.users), PLANE_CELLS // len(split.items)):
        lists = deep.of(rows)
        relative = relative_distances(split.train, split.history[rows], context.options)
        scores, distance = lists.scores_or_ranks, at_places(relative, lists.items, 0)
        for strength, own in parts.items():
            own.append(reranked(lists, boosted(scores, distance, strength), k))
    return {strength: stacked(own) for strength, own in parts.items()}


def _scored(
    scorer: SplitScorer, deep: Lists, strengths: Sequence[float], metrics: list[str]
) -> dict[float, Scores]:
    lists = at_strengths(scorer.context, deep, strengths, scorer.k)
    return {s: at_last_cutoff(scorer.scores(one, metrics)) for s, one in lists.items()}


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
