"""`model_lift`: each model's curve against the reference's, at an accuracy that both reach."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from spade_eval.analysis.curve import Curve
from spade_eval.analysis.lift import (
    Point,
    curve_at,
    curve_table,
    has_enough_hits,
    mean_points,
    n_users,
    points_of,
    ratio,
    stacked,
    unless_times_needed,
)
from spade_eval.analysis.per_user import joined
from spade_eval.analysis.resampling import ENOUGH_USERS, Panel, estimate
from spade_eval.analysis.summary import ABOVE, BELOW, MODEL_LIFT, ON, OWN_ORDER

T = TypeVar("T")
SHARE_OF_NDCG = 0.9
"""Curves fall steeply at their most accurate end, so they are compared a little short of it."""
ABOVE_FROM, BELOW_FROM = 1.05, 0.9
"""Re-ranking by the plane alone comes near the first, and dropping the scores near the second."""
COLUMNS = ["algorithm", MODEL_LIFT, "ci_low", "ci_high", "verdict"]
COLUMNS += ["ndcg", "spade", "reference_spade", "reranking_gain", "n_users"]


class SameAccuracy(NamedTuple):
    """Two curves at one NDCG: in the data, and then in each resample."""

    ndcg: np.ndarray
    own: np.ndarray
    other: np.ndarray

    @property
    def ratio(self) -> np.ndarray:
        return ratio(self.own, self.other)


def at_same_accuracy(own: Point, other: Point) -> SameAccuracy:
    """Read two curves of any metric at 90% of the lower of their highest NDCGs.

    >>> own = np.array([[0.5], [0.1]]), np.array([[0.2], [0.6]])
    >>> other = np.array([[0.4]]), np.array([[0.17]])
    >>> [float(one[0].round(3)) for one in at_same_accuracy(own, other)]
    [0.36, 0.34, 0.17]
    """
    ndcg = SHARE_OF_NDCG * np.minimum(own[0].max(axis=0), other[0].max(axis=0))
    return SameAccuracy(ndcg, curve_at(*own, ndcg), curve_at(*other, ndcg))


def by_model(by_seed: Sequence[Mapping[str, T]]) -> dict[str, list[T]]:
    """The curves, or the scores, of the models that have them in every seed."""
    names = (name for name in by_seed[0] if all(name in seed for seed in by_seed))
    return {name: [seed[name] for seed in by_seed] for name in names}


def resampled(panel: Panel, curves: Sequence[Curve], metric: str = "spade") -> dict[str, Point]:
    """A model's points, averaged over its seeds. `panel` has all the test users."""
    users = panel.of([curve.rows for curve in curves]).by_seed
    return points_of(joined(users, [curve.points for curve in curves]), metric)


def model_lift_of(curve: Curve, reference: Curve) -> float:
    """Without an interval."""
    if not len(curve.rows):
        return np.nan
    return float(at_same_accuracy(mean_points(curve), mean_points(reference)).ratio[0])


def model_lift_table(
    panel: Panel, reference: Sequence[Curve], models: Mapping[str, Sequence[Curve]]
) -> pd.DataFrame:
    """With few users, or few hits on the reference curve, there is no verdict.

    `spade` and `reference_spade` are the two curves at `ndcg`. `reranking_gain` is the model's
    curve at the NDCG of its own order, over the SPADE of that order.
    """
    if not (models and (users := n_users(reference))):
        return pd.DataFrame()
    rows, theirs = [], stacked(resampled(panel, reference).values())
    for name, curves in models.items():
        points = resampled(panel, curves)
        found = at_same_accuracy(own := stacked(points.values()), theirs)
        value, low, high = estimate(found.ratio)
        verdict = ABOVE if low > ABOVE_FROM else BELOW if high < BELOW_FROM else ON
        verdict = unless_times_needed(verdict, reference)
        if np.isnan(value) or users < ENOUGH_USERS or not has_enough_hits(reference):
            verdict, low, high = "", np.nan, np.nan
        elif not has_enough_hits(curves):
            verdict, low, high = verdict if verdict == BELOW else "", np.nan, np.nan
        ndcg, spade = points[OWN_ORDER]
        gain = ratio(curve_at(*own, ndcg), spade)[0]
        rows.append((name, value, low, high, verdict, *(one[0] for one in found), gain, users))
    return pd.DataFrame(rows, columns=COLUMNS)


def curves_table(models: Mapping[str, Sequence[Curve]]) -> pd.DataFrame:
    """Each model's points by rising NDCG. Its curve is straight between their `curve_spade`."""
    tables = {name: curve_table(curves) for name, curves in models.items() if n_users(curves)}
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables, names=["algorithm"]).reset_index(level=0).reset_index(drop=True)
    return table.rename(columns={"reference_spade": "curve_spade"})
