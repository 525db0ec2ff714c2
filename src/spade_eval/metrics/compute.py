"""Scoring one algorithm's lists on the chosen metrics, for every K at once."""

from collections.abc import Sequence

import numpy as np

from spade_eval.core.lists import Lists, shortcomings
from spade_eval.errors import counted
from spade_eval.metrics.base import Context, NotComputed, Scoring
from spade_eval.metrics.registry import METRICS
from spade_eval.metrics.scores import MetricInfo, Scores


def score_lists(context: Context, lists: Lists, metrics: Sequence[str]) -> Scores:
    scoring = Scoring(context, lists)
    info: dict[str, MetricInfo] = {}
    per_user: dict[str, np.ndarray] = {}
    per_run: dict[str, np.ndarray] = {}
    not_computed: dict[str, str] = {}
    for name in metrics:
        metric = METRICS[name]
        info[name] = MetricInfo(metric.title, metric.family, metric.higher_is_better)
        try:
            values = np.asarray(metric.compute(scoring), np.float64)
            if values.shape not in (lists.items.shape, lists.items.shape[1:]):
                raise ValueError(
                    f"{name} gave values of shape {values.shape}. It must give users x K, "
                    f"{lists.items.shape}, or K values for the whole run"
                )
            if np.isnan(values).all():
                raise NotComputed("it is defined for none of the users")
        except NotComputed as reason:
            not_computed[name] = str(reason)
        else:
            (per_user if values.ndim == 2 else per_run)[name] = values
    notes = [*lists.notes, *shortcomings(lists, context.split)]
    if "serendipity_gain" in per_user and lists.scores is not None and not context.shared_scale:
        tops = lists.scores.max(axis=1)[lists.items[:, 0] >= 0]
        if low := int((tops <= 0).sum()):
            notes.append(
                f"{counted(low, 'list')} without a positive score, so serendipity_gain is 0"
            )
    if context.features is not None:
        described = np.flatnonzero(np.diff(context.features.matrix.indptr))
        if bare := int((scoring.listed & ~np.isin(lists.items, described)).sum()):
            notes.append(f"{counted(bare, 'listed item')} without features")
    return Scores(
        context.split.users, len(scoring.ranks), info, per_user, per_run, not_computed, notes
    )
