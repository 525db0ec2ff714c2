"""A release gate: do the data rule out that a candidate loses more than a team can bear?"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spade_eval.analysis.change import Change, changes
from spade_eval.analysis.curve import Curve
from spade_eval.analysis.measured import Measured
from spade_eval.analysis.paired import SIGNIFICANCE, holm
from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.analysis.segments import Groups, by_group
from spade_eval.analysis.summary import FAIL, INCONCLUSIVE, PASS, Decision, Gate
from spade_eval.core.lists import Lists
from spade_eval.runtime.errors import InputError

NDCG_TOLERANCE, OTHER_TOLERANCE = 0.02, 0.05


@dataclass(frozen=True)
class Terms:
    """What a team asks of the gate."""

    baseline: str
    candidates: Sequence[str]
    metrics: Sequence[str]
    tolerances: Mapping[str, float]

    def tolerance(self, metric: str) -> float:
        return self.tolerances.get(metric, NDCG_TOLERANCE if metric == "ndcg" else OTHER_TOLERANCE)


@dataclass(frozen=True)
class Overlap:
    """How a candidate's lists compare with the baseline's, whatever the test items."""

    equal: bool
    unserved: float
    """The share of the baseline's users who get no list."""


def overlap(own: Lists, baseline: Lists, n_items: int, k: int) -> Overlap:
    # Items outside the catalogue are numbered file by file, and are all misses.
    ours, theirs = (np.minimum(lists.items[:, :k], n_items) for lists in (own, baseline))
    served = theirs[:, 0] >= 0
    return Overlap(np.array_equal(ours, theirs), (ours[served, 0] < 0).sum() / max(served.sum(), 1))


def verdict_on(change: Change, tolerance: float) -> str:
    low, high = change.interval()
    if high < -tolerance:
        return FAIL
    return PASS if low >= -tolerance and change.n_users >= ENOUGH_USERS else INCONCLUSIVE


def judge(
    terms: Terms,
    measured: Measured,
    overlaps: Mapping[str, Overlap],
    curves: Sequence[Curve] = (),
    groups: Sequence[Groups] = (),
    suspects: Collection[str] = (),
) -> Gate:
    """Each candidate on its own: a further one can neither help nor harm it."""
    found = changes(measured, terms.candidates, terms.baseline, terms.metrics, curves)
    in_groups, decisions, rows = _in_groups(terms, measured, curves, groups), {}, []
    for name in terms.candidates:
        own, needed = [], []
        for metric in terms.metrics:
            if (change := found.get((name, metric))) is None:
                raise InputError(f"the gate needs {metric} for each user, and {name} has none")
            tolerance = terms.tolerance(metric)
            row = _row(terms, name, metric, change) | {"p_value": change.p_value(tolerance)}
            row["verdict"] = verdict_on(change, tolerance)
            if overlaps[name].equal:
                row |= {"change": 0.0, "ci_low": 0.0, "ci_high": 0.0, "verdict": PASS}
            elif row["verdict"] == INCONCLUSIVE:
                needed.append(change.times_the_users(tolerance) * len(measured.panel.users))
            own.append(row | {"worse": row["verdict"] == FAIL})
        unserved, failing = overlaps[name].unserved, in_groups[in_groups.fails]
        decision = Decision(
            FAIL,
            doubted=name in suspects,
            unserved=unserved if unserved > terms.tolerance("ndcg") else 0.0,
            groups=list(failing.group[failing.algorithm == name].unique()),
        )
        if decision == Decision(FAIL) and not any(row["worse"] for row in own):
            decision = Decision(INCONCLUSIVE, _rounded(needed)) if needed else Decision(PASS)
        decisions[name] = decision
        rows += [r | {"doubted": decision.doubted, "passed": decision.verdict == PASS} for r in own]
    return Gate(terms.baseline, decisions, pd.DataFrame(rows), in_groups)


def _row(terms: Terms, name: str, metric: str, change: Change) -> dict[str, Any]:
    labels = {"algorithm": name, "baseline": terms.baseline, "metric": metric}
    return labels | change.row() | {"tolerance": terms.tolerance(metric)}


def _rounded(needed: list[float]) -> int | None:
    most = np.max([*needed, ENOUGH_USERS])
    return int(float(f"{most:.2g}")) if np.isfinite(most) else None


def _in_groups(
    terms: Terms, measured: Measured, curves: Sequence[Curve], groups: Sequence[Groups]
) -> pd.DataFrame:
    """The changes in each group, worst first. `worse` and `fails` follow Holm's correction."""
    by_pair: dict[tuple[str, str], dict[str, Change]] = {}
    for group, own, own_curves in by_group(measured, curves, groups):
        found = changes(own, terms.candidates, terms.baseline, terms.metrics, own_curves)
        for pair, change in found.items():
            by_pair.setdefault(pair, {})[group] = change
    rows = []
    for (name, metric), each in by_pair.items():
        worse, fails = (_shown(each.values(), loss) for loss in (0, terms.tolerance(metric)))
        rows += [
            {"group": group} | _row(terms, name, metric, change) | {"worse": one, "fails": other}
            for (group, change), one, other in zip(each.items(), worse, fails, strict=True)
        ]
    table = pd.DataFrame(
        rows or {"group": [], "algorithm": [], "change": [], "worse": [], "fails": []}
    )
    table = table.astype({"worse": bool, "fails": bool})
    return table.sort_values(["worse", "change"], ascending=[False, True], ignore_index=True)


def _shown(each: Collection[Change], loss: float) -> np.ndarray:
    """Flags for the groups in which more than this share is shown to be lost."""
    is_significant = holm(np.array([change.p_value(loss) for change in each])) < SIGNIFICANCE
    return is_significant & np.array([change.share < -loss for change in each])
