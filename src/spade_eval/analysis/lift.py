"""SPADE at matched accuracy: each model against the reference curve."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from spade_eval.analysis.resampling import (
    CURVE,
    ENOUGH_USERS,
    MODELS,
    Samples,
    Totals,
    interval,
    users_in,
)
from spade_eval.analysis.summary import ABOVE, BELOW, ON

COLUMNS = ["algorithm", "ndcg", "spade", "reference_spade", "spade_lift", "ci_low", "ci_high"]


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


def _points(samples: Mapping[str, Samples]) -> tuple[np.ndarray, np.ndarray]:
    ndcg, spade = (np.array(list(samples[m][CURVE].values())) for m in ("ndcg", "spade"))
    return ndcg, spade


def has_curve(samples: Mapping[str, Samples]) -> bool:
    """Whether there was a reference, and a user with a plane."""
    return CURVE in samples.get("spade", {}) and bool(np.isfinite(_points(samples)[1][:, 0]).all())


def curve_table(samples: Mapping[str, Samples]) -> pd.DataFrame:
    """The points by rising NDCG. The curve is straight between their `reference_spade`."""
    ndcg, spade = (values[:, :1] for values in _points(samples))
    table = {"point": list(samples["spade"][CURVE]), "ndcg": ndcg[:, 0], "spade": spade[:, 0]}
    table["reference_spade"] = curve_at(ndcg, spade, ndcg[:, 0])
    return pd.DataFrame(table).sort_values("ndcg", kind="stable", ignore_index=True)


def lift_table(seeds: Sequence[Totals], samples: Mapping[str, Samples]) -> pd.DataFrame:
    """Each model's lift. With few users, or where the curve is 0, there is no verdict."""
    rows, points = [], _points(samples)
    for name, spade in samples["spade"][MODELS].items():
        ndcg = samples["ndcg"][MODELS][name]
        free = curve_at(*points, ndcg)
        with np.errstate(divide="ignore", invalid="ignore"):
            lift = np.where(spade == free, 1, spade / free).round(9)
        low, high, verdict = np.nan, np.nan, ""
        if free[0] > 0 and users_in(seeds, "spade") >= ENOUGH_USERS:
            low, high = interval(lift)
            verdict = ABOVE if low > 1 else BELOW if high < 1 else ON
        value = lift[0] if free[0] > 0 else np.nan
        rows.append((name, ndcg[0], spade[0], free[0], value, low, high, verdict))
    return pd.DataFrame(rows, columns=[*COLUMNS, "verdict"])
