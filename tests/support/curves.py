"""Curves on the generated split, and their definition taken literally."""

from itertools import combinations

import numpy as np

from spade_eval import SpadeOptions, evaluate
from spade_eval.analysis.assessment import SeedResult
from spade_eval.analysis.planner import PRICES, choose_top_k, describe, fit_hit_model
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.core.ndcg import ideal_dcg
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.geometry import Geometry, counted_on, full_planes
from spade_eval.models.reference import reference_from
from support import generated

K = 3
METRICS = ["spade", "ndcg", "hit_rate"]


def literal_points(split, deep, options):
    """The planner's lists on dense planes, scored as any other lists are."""
    planes = full_planes(counted_on(split, options), split.history, options)
    hits = np.take_along_axis(split.test.toarray() > 0, deep.items, 1)
    y, distance = (
        np.take_along_axis(m, deep.items, 1) for m in (planes.similarity, planes.distance)
    )
    placed = Geometry(planes.popularity[deep.items], y, distance)
    candidates = describe(deep, placed, split.history.getnnz(axis=1))
    chances = fit_hit_model(candidates, hits).chances(candidates)
    unit = distance[hits].mean() / ideal_dcg(split.test.getnnz(axis=1), K)
    summed, context = options.aggregate == "sum", Context(split, options=options)
    lists = [deep.at(choose_top_k(chances, distance, price * unit, K, summed)) for price in PRICES]
    values = [score_lists(context, own, METRICS).at(K) for own in (deep, *lists)]
    return np.array([(own["ndcg"], own["spade"]) for own in values])


def literal_curve(points, accuracy):
    accuracy = min(accuracy, max(x for x, _ in points))
    reachable = [y for x, y in points if x >= accuracy]
    for (x1, y1), (x2, y2) in combinations(sorted(map(tuple, points)), 2):
        if x1 < accuracy < x2:
            share = (accuracy - x1) / (x2 - x1)
            reachable.append((1 - share) * y1 + share * y2)
    return max(reachable)


def trial(lists, deep, options=None, seed=1):
    context = Context(generated.split(seed), options=options or SpadeOptions())
    scorer = SplitScorer(context, K, lambda: reference_from("ease", deep, context.split, K))
    inspection = scorer.diagnose(lists, METRICS)
    return SeedResult(
        seed, {n: scorer.scores(one, METRICS) for n, one in lists.items()}, inspection, []
    )


def lifted(recs, **options):
    return evaluate(**generated.frames(), recs=recs, k=K, metrics=["spade"], **options)
