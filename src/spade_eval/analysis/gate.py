"""A release gate: do the data rule out that a candidate loses more than a team can bear?"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from spade_eval.analysis.change import Change, changes
from spade_eval.analysis.curve import Curve
from spade_eval.analysis.paired import SIGNIFICANCE, holm
from spade_eval.analysis.per_user import PerUserValues
from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.analysis.segments import Groups, by_group
from spade_eval.analysis.summary import FAIL, INCONCLUSIVE, PASS, Decision, Gate
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import entry_of
from spade_eval.core.split import Split
from spade_eval.runtime.errors import InputError

NDCG_TOLERANCE, OTHER_TOLERANCE = 0.02, 0.05
COVERAGES = ("coverage", "long_tail_coverage")
NO_CHANGE = ["change", "ci_low", "ci_high"]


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
    """How a candidate's lists compare with the baseline's."""

    equal: bool
    served: np.ndarray
    """Flags for the users who have a list from the baseline."""
    lost: np.ndarray
    """Flags for those of them who have none from the candidate."""
    changed_hits: float = np.inf
    """How many hits to expect among the new items that only one of the two lists."""
    exposure: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """By metric, the candidate's value and the baseline's."""


class _Counted(Change):
    """Of a coverage, which is no mean over users. It is taken as it is, with no test."""

    def interval(self) -> tuple[float, float]:
        return round(self.share, 12), round(self.share, 12)

    def p_value(self, loss: float) -> float:
        return np.nan


def overlaps_of(
    terms: Terms, lists: Mapping[str, Lists], split: Split, k: int
) -> dict[str, Overlap]:
    users, n_items = np.arange(len(split.users))[:, None], len(split.items)
    # Items outside the catalogue are numbered file by file, and are all misses.
    top = {
        n: np.minimum(lists[n].items[:, :k], n_items) for n in (terms.baseline, *terms.candidates)
    }
    new = {
        name: np.where((own < n_items) & (entry_of(split.had, users, own) < 0), own, -1)
        for name, own in top.items()
    }
    theirs, served, found = top[terms.baseline], top[terms.baseline][:, 0] >= 0, {}
    for name in terms.candidates:
        both = np.sort(np.hstack([new[name], new[terms.baseline]]), axis=1)
        both[split.n_new == 0] = -1
        listed, shared = (both >= 0).sum(), ((np.diff(both) == 0) & (both[:, 1:] >= 0)).sum()
        precision = (entry_of(split.test, users, both) >= 0).sum() / max(listed, 1)
        is_equal, lost = np.array_equal(top[name], theirs), served & (top[name][:, 0] < 0)
        found[name] = Overlap(is_equal, served, lost, float((listed - 2 * shared) * precision))
    return found


def verdict_on(change: Change, tolerance: float) -> str:
    low, high = change.interval()
    if high < -tolerance:
        return FAIL
    return PASS if low >= -tolerance and change.n_users >= ENOUGH_USERS else INCONCLUSIVE


def run_gate(
    terms: Terms,
    per_user: PerUserValues,
    overlaps: Sequence[Mapping[str, Overlap]],
    curves: Sequence[Curve] = (),
    groups: Sequence[Groups] = (),
) -> Gate:
    """Each candidate on its own: a further one can neither help nor harm it.

    `overlaps`, `curves` and `groups` have an entry for each seed.
    """
    found = changes(per_user, terms.candidates, terms.baseline, [*{*terms.metrics, "ndcg"}], curves)
    in_groups, n_users = _in_groups(terms, per_user, curves, groups), len(per_user.panel.users)
    decisions, rows, most_unserved = {}, [], terms.tolerance("ndcg")
    for name in terms.candidates:
        lists = [seed[name] for seed in overlaps]
        is_equal = all(seed.equal for seed in lists)
        for metric in set(COVERAGES) & set(terms.metrics):
            ours, theirs = np.mean([seed.exposure[metric] for seed in lists], axis=0).tolist()
            found.setdefault(
                (name, metric), _Counted(ours, theirs, np.zeros((2, 2)), n_users, (0, 0))
            )
        if spade := found.get((name, "spade")):
            # A far hit that the sample lacks can be lost or won only where the lists differ.
            chance = min(1, sum(seed.changed_hits for seed in lists))
            loss, gain = spade.least_errors
            found[name, "spade"] = replace(spade, least_errors=(chance * loss, chance * gain))
        own = [_test(terms, name, m, found.get((name, m)), is_equal) for m in terms.metrics]
        if is_equal:
            in_groups.loc[in_groups.algorithm == name, NO_CHANGE] = 0.0
        lost, served = np.sum([(seed.lost.sum(), seed.served.sum()) for seed in lists], axis=0)
        unserved = float(lost / served) if lost > most_unserved * served else 0.0
        unserved_groups = _unserved_groups(lists, groups, most_unserved)
        failing = in_groups[in_groups.fails & (in_groups.algorithm == name)]
        failed = {*failing.metric, *(row["metric"] for row in own if row["worse"])}
        verdict = PASS if all(row["verdict"] == PASS for row in own) else INCONCLUSIVE
        verdict = FAIL if failed or unserved or unserved_groups else verdict
        accuracy = found.get((name, "ndcg"))
        on_spade_alone = failed == {"spade"} and not (unserved or unserved_groups)
        gain = accuracy.share if on_spade_alone and accuracy and accuracy.interval()[0] > 0 else 0.0
        decisions[name] = Decision(
            verdict,
            measured=verdict,
            accuracy_gain=gain,
            unserved=unserved,
            groups=list(failing.group.unique()),
            unserved_groups=unserved_groups,
            unjudged=n_users - max(int(row["n_users"]) for row in own),
        )
        rows += own
    return Gate(terms.baseline, decisions, pd.DataFrame(rows), in_groups)


def _test(
    terms: Terms, name: str, metric: str, change: Change | None, is_equal: bool
) -> dict[str, Any]:
    """One row of gate.csv."""
    if change is None:
        raise InputError(
            f"the gate needs {metric} for each user, but it is turned off, has one value "
            "for a whole run, or is defined for none of these users"
        )
    tolerance = terms.tolerance(metric)
    row = _row(terms, name, metric, change) | {"p_value": change.p_value(tolerance)}
    row["verdict"] = verdict_on(change, tolerance)
    if is_equal:
        row |= dict.fromkeys(NO_CHANGE, 0.0) | {"verdict": PASS}
    can_pass = is_equal or (change.n_users >= ENOUGH_USERS and row["ci_low"] > -1)
    return row | {
        "worse": row["verdict"] == FAIL,
        "null_hypothesis": f"change = {-tolerance or 0:g} (two-sided)",
        "smallest_tolerance": max(0.0, -row["ci_low"]) if can_pass else np.nan,
    }


def _unserved_groups(lists: Sequence[Overlap], groups: Sequence[Groups], most: float) -> list[str]:
    """Those in which significantly more than this share lose their list, by a binomial test.

    Seeds can share their users, so the test takes the mean of their counts, and not the sum.
    """
    counts: dict[str, list[tuple[int, int]]] = {}
    for seed, own in zip(lists, groups, strict=False):
        for name, rows in own.items():
            counts.setdefault(name, []).append((seed.lost[rows].sum(), seed.served[rows].sum()))
    if not counts:
        return []
    lost, served = np.rint([np.mean(own, axis=0) for own in counts.values()]).astype(int).T
    p_values = holm(np.where(lost > 0, bdtrc(np.maximum(lost - 1, 0), served, most), 1))
    return [name for name, p in zip(counts, p_values, strict=True) if p < SIGNIFICANCE]


def _row(terms: Terms, name: str, metric: str, change: Change) -> dict[str, Any]:
    labels = {"algorithm": name, "baseline": terms.baseline, "metric": metric}
    return labels | change.row() | {"tolerance": terms.tolerance(metric)}


def _in_groups(
    terms: Terms, per_user: PerUserValues, curves: Sequence[Curve], groups: Sequence[Groups]
) -> pd.DataFrame:
    """The changes in each group, worst first. `worse` and `fails` follow Holm's correction."""
    by_pair: dict[tuple[str, str], dict[str, Change]] = {}
    for group, own, own_curves in by_group(per_user, curves, groups):
        found = changes(own, terms.candidates, terms.baseline, terms.metrics, own_curves)
        for pair, change in found.items():
            by_pair.setdefault(pair, {})[group] = change
    rows = []
    for (name, metric), each in by_pair.items():
        worse, fails = (_shown(each.values(), loss) for loss in (0, terms.tolerance(metric)))
        worse |= fails
        rows += [
            {"group": group} | _row(terms, name, metric, change) | {"worse": one, "fails": other}
            for (group, change), one, other in zip(each.items(), worse, fails, strict=True)
        ]
    table = pd.DataFrame(
        rows
        or {name: [] for name in ("group", "algorithm", "metric", *NO_CHANGE, "worse", "fails")}
    )
    table = table.astype({"worse": bool, "fails": bool})
    return table.sort_values(["worse", "change"], ascending=[False, True], ignore_index=True)


def _shown(each: Collection[Change], loss: float) -> np.ndarray:
    """Flags for the groups in which more than this share is shown to be lost."""
    is_significant = holm(np.array([change.p_value(loss) for change in each])) < SIGNIFICANCE
    return is_significant & np.array([change.share < -loss for change in each])
