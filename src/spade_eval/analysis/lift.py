"""`spade_lift`: each set of lists, as it is, against the reference curve."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from spade_eval.analysis.curve import AXES, Curve
from spade_eval.analysis.per_user import PerUserValues, joined
from spade_eval.analysis.resampling import ENOUGH_USERS, FEWEST_HITS, estimate
from spade_eval.analysis.summary import ABOVE, AHEAD, BELOW, LIFT, NEEDS_TIMES, ON

COLUMNS = ["algorithm", "ndcg", "spade", "reference_spade", LIFT, "ci_low", "ci_high", "verdict"]
ALLOWANCE = 1.1
"""The audit's cheats come near this lift by re-ranking the reference alone."""
Point = tuple[np.ndarray, np.ndarray]
"""NDCG and SPADE: in the data, and then in each resample."""


def curve_at(ndcg: np.ndarray, spade: np.ndarray, accuracy: np.ndarray) -> np.ndarray:
    """The highest SPADE at this accuracy or more, on the points or a line between two of them.

    The points run along the first axis. Past the most accurate one, its SPADE holds.

    >>> curve_at(np.array([[0.4], [0.2]]), np.array([[0.1], [0.3]]), np.array([0, 0.3, 1])).round(3)
    array([0.3, 0.2, 0.1])
    """
    accuracy = np.minimum(accuracy, ndcg.max(axis=0))
    best = np.where(ndcg >= accuracy, spade, 0).max(axis=0)
    for x, y in zip(ndcg, spade, strict=True):
        crosses = (x < accuracy) & (accuracy < ndcg)
        between = y + (spade - y) * (accuracy - x) / np.where(crosses, ndcg - x, 1)
        best = np.maximum(best, np.where(crosses, between, 0).max(axis=0))
    return best


def points_of(per_user: PerUserValues, metric: str = "spade") -> dict[str, Point]:
    """By name, NDCG and the metric."""
    ndcg, values = per_user.samples("ndcg"), per_user.samples(metric)
    return {name: (ndcg[name], values[name]) for name in values}


def stacked(points: Iterable[Point]) -> Point:
    """Several points as one curve, with a row for each."""
    ndcg, values = np.array(list(points)).transpose(1, 0, 2)
    return ndcg, values


def _on_equal_terms(
    per_user: PerUserValues, curves: Sequence[Curve]
) -> tuple[dict[str, Point], Point]:
    """The models and the curve's points, over the same users and in the same resamples."""
    models = per_user.for_lift.of([curve.rows for curve in curves])
    points = points_of(joined(models.panel.by_seed, [curve.points for curve in curves]))
    return points_of(models), stacked(points.values())


def ratio(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """NaN in a resample where both are 0, and throughout if `other` is 0 in the data."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return (own / other).round(9) if other[0] > 0 else np.full(len(own), np.nan)


def mean_points(curve: Curve) -> Point:
    """Without resamples."""
    x, y = (np.array([[own[m].mean()] for own in curve.points.values()]) for m in AXES)
    return x.round(12), y.round(12)


def n_users(curves: Sequence[Curve]) -> int:
    """In the seed with the most."""
    return max((len(curve.rows) for curve in curves), default=0)


def has_enough_hits(curves: Sequence[Curve]) -> bool:
    """Whether some point of some seed has enough of them for an interval."""
    points = (own for curve in curves for own in curve.points.values())
    return any((own["spade"] > 0).sum() >= FEWEST_HITS for own in points)


def lift_samples(per_user: PerUserValues, curves: Sequence[Curve]) -> dict[str, np.ndarray]:
    """Each model's lift in the data, and then in each resample."""
    if not n_users(curves):
        return {}
    models, points = _on_equal_terms(per_user, curves)
    return {name: ratio(y, curve_at(*points, x)) for name, (x, y) in models.items()}


def lift_of(curve: Curve, ndcg: np.ndarray, spade: np.ndarray) -> float:
    """The lift alone, from every test user's values."""
    if not len(curve.rows):
        return np.nan
    x, y = (values[curve.rows].mean(keepdims=True).round(12) for values in (ndcg, spade))
    return float(ratio(y, curve_at(*mean_points(curve), x))[0])


def curve_table(curves: Sequence[Curve]) -> pd.DataFrame:
    """The points by rising NDCG. The curve is straight between their `reference_spade`."""
    if not (drawn := [curve.points for curve in curves if len(curve.rows)]):
        return pd.DataFrame()
    ndcg, spade = (
        np.mean([[own[metric].mean() for own in points.values()] for points in drawn], axis=0)
        for metric in AXES
    )
    table = {"point": list(drawn[0]), "ndcg": ndcg, "spade": spade}
    table["reference_spade"] = curve_at(ndcg[:, None], spade[:, None], ndcg)
    return pd.DataFrame(table).sort_values("ndcg", kind="stable", ignore_index=True)


def unless_times_needed(verdict: str, curves: Sequence[Curve]) -> str:
    is_withheld = verdict in (ABOVE, AHEAD) and any(curve.needs_times for curve in curves)
    return NEEDS_TIMES if is_withheld else verdict


def _widened_spade(per_user: PerUserValues) -> dict[str, np.ndarray]:
    """Only of lists with few hits: with more, a lift's interval is wide enough as it is."""
    panel, values = per_user.panel, {n: own.get("spade") for n, own in per_user.values.items()}
    return {
        name: panel.widened(own)
        for name, own in values.items()
        if own and panel.totals([seed > 0 for seed in own]).sum() < ENOUGH_USERS
    }


def lift_table(per_user: PerUserValues, curves: Sequence[Curve]) -> pd.DataFrame:
    """Each model's lift. With few users, or few hits on the curve, there is no verdict.

    Accuracy is not `matched` for lists that are significantly more accurate than every point, or
    that reach a lift of 1 only in resamples where they are past the curve's end. There the curve
    falls to the SPADE of its last point, which says nothing of the lists.
    """
    if not (users := n_users(curves)):
        return pd.DataFrame()
    rows, (models, points) = [], _on_equal_terms(per_user, curves)
    widened = _widened_spade(per_user.for_lift.of([curve.rows for curve in curves]))
    for name, (ndcg, spade) in models.items():
        free = curve_at(*points, ndcg)
        value, low, high = estimate(lift := ratio(widened.get(name, spade), free))
        # Lists with too few hits for an interval can still be far below a curve that has enough.
        lift = ratio(spade, free) if np.isnan(low) else lift
        verdict, matched = "", True
        if free[0] > 0 and users >= ENOUGH_USERS and has_enough_hits(curves):
            # The reference's own lists are a point of the curve, so their lift stops at 1.
            is_below = value < 1 and estimate(lift).high <= 1
            verdict = ABOVE if low > ALLOWANCE else BELOW if is_below else ON if low >= 0 else ""
            lead = ndcg - points[0].max(axis=0)
            within = estimate(np.where(lead < 0, lift, np.nan))
            if estimate(lead).low > 0 or (verdict == ON and value < 1 and within.high < 1):
                matched, verdict = False, AHEAD if verdict == ABOVE else ""
            verdict = unless_times_needed(verdict, curves)
        else:
            low = high = np.nan
        rows.append((name, ndcg[0], spade[0], free[0], value, low, high, verdict, matched, users))
    return pd.DataFrame(rows, columns=[*COLUMNS, "matched", "n_users"])
