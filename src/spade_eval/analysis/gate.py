"""A release gate: is a candidate significantly worse than the lists in use?"""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtr

from spade_eval.analysis.comparison import SIGNIFICANCE
from spade_eval.errors import InputError
from spade_eval.metrics.scores import Scores

GATED = ("spade", "ndcg")
COLUMNS = ["algorithm", "baseline", "metric", "value", "baseline_value", "tolerance", "p_value"]


def gate_table(
    scores: Mapping[str, Scores],
    baseline: str,
    candidates: Iterable[str],
    k: int,
    tolerances: Mapping[str, float],
    suspects: Collection[str],
) -> pd.DataFrame:
    """Paired t-tests against the baseline's values less the tolerance, which is a share of them.

    There is no correction for several tests: a further candidate must not help one to pass.
    A candidate among the checks' `suspects` fails whatever its values, which may be inflated.
    """
    rows = []
    for name in candidates:
        for metric in GATED:
            if reason := scores[baseline].not_computed.get(metric):
                raise InputError(f"the gate needs {metric}, which was not computed, as {reason}")
            own, other = (scores[one].per_user[metric][:, k - 1] for one in (name, baseline))
            both, tolerance = np.isfinite(own + other), tolerances.get(metric, 0.0)
            if both.sum() < 2:
                raise InputError(f"the gate needs at least 2 test users with a value of {metric}")
            margin = (own - (1 - tolerance) * other)[both]
            p_value = _p_value(margin)
            worse, doubted = margin.mean() < 0 and p_value < SIGNIFICANCE, name in suspects
            values = own[both].mean(), other[both].mean()
            rows.append((name, baseline, metric, *values, tolerance, p_value, worse, doubted))
    table = pd.DataFrame(rows, columns=[*COLUMNS, "worse", "doubted"])
    return table.assign(passed=~(table.worse | table.doubted))


def _p_value(differences: np.ndarray) -> float:
    mean, error = abs(differences.mean()), differences.std(ddof=1) / np.sqrt(len(differences))
    # Values that differ by rounding alone would give a t of any size.
    t = 0 if mean < 1e-12 else mean / error if error else np.inf
    return float(2 * stdtr(len(differences) - 1, -t))
