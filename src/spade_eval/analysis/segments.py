"""The main metrics for each of the groups that the user defined."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from spade_eval.analysis.curve import Curve
from spade_eval.analysis.lift import lift_table
from spade_eval.analysis.model_lift import model_lift_table
from spade_eval.analysis.per_user import PerUserValues
from spade_eval.analysis.summary import LIFT, MODEL_LIFT

MAIN_METRICS = ("spade", "ndcg", "hit_rate", "serendipity")
Groups = Mapping[str, np.ndarray]
"""Each group's rows among one seed's test users."""


def by_group(
    per_user: PerUserValues, curves: Sequence[Curve], groups: Sequence[Groups]
) -> Iterator[tuple[str, PerUserValues, list[Curve]]]:
    """Each group with its users' values, and the curve that is drawn on them."""
    for group in sorted({name for own in groups for name in own}, key=_as_people_sort):
        rows = [own.get(group, np.empty(0, int)) for own in groups]
        yield group, per_user.of(rows), [c.within(r) for c, r in zip(curves, rows, strict=False)]


def _as_people_sort(name: str) -> tuple[list[str | int], str]:
    """
    >>> sorted(["week 10", "Week 3", "week 2"], key=_as_people_sort)
    ['week 2', 'Week 3', 'week 10']
    """
    parts = re.split(r"([0-9]{1,30})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def segment_table(
    per_user: PerUserValues,
    curves: Sequence[Curve],
    groups: Sequence[Groups],
    models: Mapping[str, Sequence[Curve]],
) -> pd.DataFrame:
    """group, algorithm, metric, value, ci_low, ci_high, n_users."""
    parts = []
    for group, own, own_curves in by_group(per_user, curves, groups):
        table = own.estimates(MAIN_METRICS)
        rows = [seed.get(group, np.empty(0, int)) for seed in groups]
        within = {name: list(map(Curve.within, seeds, rows)) for name, seeds in models.items()}
        lifts = lift_table(own, own_curves), model_lift_table(own.panel, own_curves, within)
        for metric, lift in zip((LIFT, MODEL_LIFT), lifts, strict=True):
            if not lift.empty:
                lift = lift.rename(columns={metric: "value"}).assign(metric=metric)
                table = pd.concat([table, lift[table.columns]]).dropna(subset="value")
        parts.append(table.assign(group=group)[["group", *table.columns]])
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
