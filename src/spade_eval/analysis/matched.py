"""Two methods, or two models, at the same accuracy.

A *method* is a set of lists, such as one re-ranker at several weights, and those are the points of
its curve. A model's curve is the planned one.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from spade_eval.analysis.curve import AXES, Curve
from spade_eval.analysis.hits import find_hits
from spade_eval.analysis.lift import n_users, points_of, stacked
from spade_eval.analysis.model_lift import at_same_accuracy, curves_table
from spade_eval.analysis.paired import SIGNIFICANCE, holm, two_sided
from spade_eval.analysis.per_user import PerUserValues, joined
from spade_eval.analysis.resampling import ENOUGH_USERS, Panel, estimate
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import row_numbers
from spade_eval.metrics.base import Context, NotComputed, Scoring
from spade_eval.metrics.content import Content
from spade_eval.metrics.neighbours import Neighbours
from spade_eval.metrics.registry import METRICS

SERENDIPITIES = [name for name, metric in METRICS.items() if metric.family == "serendipity"]
MATCHED = ["spade", *SERENDIPITIES]
COLUMNS = ["a", "b", "metric", "ndcg", "ratio", "ci_low", "ci_high", "significant"]
Methods = Mapping[str, Sequence[str]]
"""The names of each method's lists."""


def further_settings(methods: Methods, kept: Iterable[str] = ()) -> set[str]:
    """The lists that tables leave out, since a method's first lists stand for it."""
    every = {name for own in methods.values() for name in own}
    return every - {own[0] for own in methods.values()} - set(kept)


def matched_table(
    measured: PerUserValues, methods: Methods, suspects: Collection[str] = ()
) -> pd.DataFrame:
    """A row for each ordered pair and metric. Holm's correction covers one metric's pairs.

    No difference is significant for a method that has lists among the `suspects`.
    """
    rows = []
    for metric in MATCHED:
        points = points_of(measured, metric)
        curves = {
            name: stacked(points[one] for one in own)
            for name, own in methods.items()
            if set(own) <= set(points)
        }
        if not (pairs := list(combinations(curves, 2))):
            continue
        users = int(measured.panel.count(measured.values[methods[pairs[0][0]][0]][metric]))
        found = [at_same_accuracy(curves[a], curves[b]) for a, b in pairs]
        gaps = np.array([one.own - one.other for one in found])
        # The resamples give the standard error. Counting them could not give a p-value small
        # enough for many pairs.
        p_holm = holm(two_sided(gaps[:, 0], gaps[:, 1:].std(axis=1), np.array(users - 1)))
        for (a, b), one, gap, p in zip(pairs, found, gaps, p_holm, strict=True):
            _, low, high = estimate(gap)
            is_trusted = users >= ENOUGH_USERS and not {*methods[a], *methods[b]} & set(suspects)
            significant = bool(is_trusted and p < SIGNIFICANCE and low * high > 0)
            turned = one._replace(own=one.other, other=one.own)
            for pair, own in (((a, b), one), ((b, a), turned)):
                value, *ends = estimate(own.ratio)
                ends = ends if users >= ENOUGH_USERS else [np.nan] * 2
                rows.append((*pair, metric, one.ndcg[0], value, *ends, significant))
    return pd.DataFrame(rows, columns=COLUMNS)


def matched_models(
    panel: Panel, models: Mapping[str, Sequence[Curve]], suspects: Collection[str]
) -> pd.DataFrame:
    """The same for models, from each one's curve in every seed."""
    if len(models) < 2 or not all(map(n_users, models.values())):
        return pd.DataFrame(columns=COLUMNS)
    by_seed = list(zip(*models.values(), strict=True))
    points = [
        {f"{n}\n{p}": own for n, c in zip(models, seed, strict=True) for p, own in c.points.items()}
        for seed in by_seed
    ]
    methods = {name: [f"{name}\n{p}" for p in own[0].points] for name, own in models.items()}
    measured = joined(panel.of([seed[0].rows for seed in by_seed]).by_seed, points)
    return matched_table(measured, methods, [p for n in suspects for p in methods.get(n, ())])


def method_curves(
    measured: PerUserValues, methods: Methods, reference: Sequence[Curve]
) -> pd.DataFrame:
    """Over the users of the reference curve, beside which they are drawn."""
    if not n_users(reference):
        return pd.DataFrame()

    def curve(own: Sequence[str], seed: int, like: Curve) -> Curve:
        points = {n: {m: measured.values[n][m][seed][like.rows] for m in AXES} for n in own}
        return replace(like, points=points)

    return curves_table(
        {name: [curve(own, *one) for one in enumerate(reference)] for name, own in methods.items()}
    )


def with_serendipities(
    context: Context, curves: Mapping[str, Curve], metrics: Collection[str]
) -> Iterator[tuple[str, Curve]]:
    """The curves, whose points also get those of the serendipities that are among `metrics`.

    These count only hits. So each hit's cosines to the history are found once for all the points,
    which is far quicker than scoring each point's lists.
    """
    wanted, rows = [m for m in SERENDIPITIES if m in metrics], next(iter(curves.values())).rows
    primitive = context.primitive
    primitive = primitive.of(rows) if isinstance(primitive, Lists) else primitive
    context = replace(context, split=context.split.of(rows), primitive=primitive, distances={})
    test, is_hit = context.split.test, np.zeros(context.split.test.nnz, bool)
    for lists in (lists for curve in curves.values() for lists in curve.lists.values()):
        is_hit[find_hits(context.split, lists, lists.items.shape[1]).entries] = True
    users = row_numbers(test)[is_hit]
    places = np.arange(len(users)) - np.searchsorted(users, users)
    items = np.full((len(rows), places.max(initial=0) + 1), -1, np.int32)
    items[users, places] = test.indices[is_hit]
    all_hits = Scoring(context, Lists(items))

    def spread(cosines: Iterable[np.ndarray], onto: Scoring) -> Iterator[np.ndarray]:
        by_entry = np.full(test.nnz + 1, np.nan)
        for own in cosines:
            by_entry[:-1][is_hit] = own[users, places]
            yield by_entry[onto.test_entry]

    for name, curve in curves.items():
        points = {point: dict(values) for point, values in curve.points.items()}
        for point, lists in curve.lists.items():
            # The popular items that fill up a short list have no score of the model's.
            scores = None if lists.scores is None else np.nan_to_num(lists.scores, neginf=0)
            scoring = Scoring(context, Lists(lists.items, scores))
            scoring.neighbours = Neighbours(*spread(all_hits.neighbours, scoring))
            with suppress(NotComputed):
                scoring.content = Content(*spread(all_hits.content, scoring))
            for metric in wanted:
                with suppress(NotComputed):
                    points[point][metric] = METRICS[metric].compute(scoring)[:, -1].copy()
        yield name, replace(curve, points=points)
