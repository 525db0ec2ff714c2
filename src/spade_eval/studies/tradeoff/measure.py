"""Accuracy against SPADE as the re-ranker's strength grows."""

from collections.abc import Sequence

import pandas as pd

from spade_eval.analysis.comparison import Comparison
from spade_eval.core.lists import Lists
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.registry import METRICS
from spade_eval.metrics.scores import Scores
from spade_eval.models.base import Model
from spade_eval.models.rerank import Reranker

CHOSEN, PLAIN = "chosen", "0"
SHOWN = [
    "spade",
    "ndcg",
    "hit_rate",
    *(m.name for m in METRICS.values() if m.family == "serendipity"),
]


def score_strengths(
    context: Context, model: Model, strengths: Sequence[float], k: int
) -> dict[float, Scores]:
    """Strength 0, the model as it is, comes first."""
    every = sorted({0.0, *strengths})
    reranker = Reranker(model, spade=context.options).fit(context.split.train)
    lists = reranker.recommend_at(every, context.split.history, k)
    return {
        s: score_lists(context, Lists(*one), SHOWN) for s, one in zip(every, lists, strict=True)
    }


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
