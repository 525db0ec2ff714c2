"""What the gate says: a verdict for each candidate, its reasons, and the changes."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.analysis.summary import FAIL, INCONCLUSIVE, PASS, Gate, Summary
from spade_eval.report.document import Cell, Table, cells, listing
from spade_eval.report.tables import estimate_cell, title_of
from spade_eval.runtime.errors import counted
from spade_eval.runtime.messages import Message

VERBS = {
    PASS: Message("gate-passed", "passes"),
    FAIL: Message("gate-failed", "fails"),
    INCONCLUSIVE: Message("gate-inconclusive", "is inconclusive"),
}


def percent(share: float) -> str:
    """
    >>> [percent(share) for share in (-0.42, 0.0512, -0.0004, 0)]
    ['-42%', '+5.1%', '-0.04%', '0%']
    """
    digits = 0 if abs(share) >= 0.1 else 1 if abs(share) >= 0.001 else 2
    return "n/a" if pd.isna(share) else f"{share:+.{digits}%}" if share else "0%"


def _change(summary: Summary, row: Any) -> str:
    title = title_of(summary, row.metric)
    if pd.isna(row.ci_low):
        return f"{title}, for which the baseline has too few hits"
    return f"{title} {percent(row.change)} ({percent(row.ci_low)} to {percent(row.ci_high)})"


def _limit(row: Any) -> str:
    return f"{100 * row.tolerance:g}%"


def verdicts(summary: Summary, labelled: bool = False) -> list[Message]:
    """For each candidate, a statement of its verdict, after the data set's label or not."""
    if (gate := summary.gate) is None:
        return []
    name_of = summary.about.name_of
    return [
        VERBS[decision.verdict].reworded(
            f"{summary.label}: " * labelled
            + f"{name_of(name)} {VERBS[decision.verdict]} against {name_of(gate.baseline)}. "
            + " ".join(_reasons(summary, gate, name)),
            algorithm=name,
            baseline=gate.baseline,
            changes=dict(
                gate.tests.set_index("algorithm").loc[[name], ["metric", "change"]].values
            ),
            **asdict(decision),
        )
        for name, decision in gate.decisions.items()
    ]


def _groups(names: list[str]) -> str:
    return f"the group{'s' * (len(names) > 1)} {listing(names)}"


def _reasons(summary: Summary, gate: Gate, name: str) -> list[str]:
    decision, tests = gate.decisions[name], gate.tests[gate.tests.algorithm == name]
    rows = list(tests[tests.verdict == decision.verdict].itertuples())
    changes = "; ".join(f"{_change(summary, r)}, where {_limit(r)} is tolerated" for r in rows)
    reasons = []
    if decision.verdict == PASS:
        reasons.append(f"Its intervals rule out a loss above the tolerance: {changes}.")
    elif decision.verdict == INCONCLUSIVE:
        if (fewest := min(row.n_users for row in rows)) < ENOUGH_USERS:
            cause = f"A pass takes {ENOUGH_USERS} users with a value, and there are {fewest}"
        else:
            cause = "A loss above the tolerance is neither shown nor ruled out"
        reasons.append(f"{cause}: {changes}.")
        if decision.users_needed:
            reasons.append(f"About {decision.users_needed:,} test users would settle it.")
        else:
            reasons.append("It takes more test users with a hit to settle it.")
    elif rows:
        reasons.append(f"A loss above the tolerance is shown: {changes}.")
    if decision.groups:
        reasons.append(f"It loses more than the tolerance in {_groups(decision.groups)}.")
    if decision.unserved:
        reasons.append(f"It has no list for {decision.unserved:.1%} of the baseline's users.")
    elif decision.unserved_groups:
        reasons.append(f"It leaves users without a list in {_groups(decision.unserved_groups)}.")
    if decision.unjudged and decision.verdict != FAIL:
        reasons.append(
            f"The gated metrics leave out {counted(decision.unjudged, 'test user')}, such as those "
            "with no usable history. Gate on NDCG too, to cover them all."
        )
    if decision.doubted:
        reasons.append("Its lists look broken; see the warning.")
    elif gate.baseline in summary.checks.suspects:
        reasons.append("The baseline's lists look broken, so this comparison is in doubt.")
    return reasons


def group_findings(summary: Summary) -> list[Message]:
    """For each candidate, every group in which it is significantly worse than the baseline."""
    if (gate := summary.gate) is None:
        return []
    name_of, found = summary.about.name_of, []
    for name, own in gate.groups[gate.groups.worse].groupby("algorithm", sort=False):
        groups = [
            f"{group} ("
            + ", ".join(
                f"{title_of(summary, r.metric)} {percent(r.change)}" for r in rows.itertuples()
            )
            + ")"
            for group, rows in own.groupby("group", sort=False)
        ]
        text = (
            f"By group, {name_of(name)} is significantly worse than {name_of(gate.baseline)} in "
            f"{listing(groups)}."
        )
        changes = own[["group", "metric", "change"]].to_dict("records")
        found.append(Message("worse-in-groups", text, algorithm=name, changes=changes))
    return found


def _numbers(row: Any, verdict: str) -> list[Cell]:
    interval = "" if pd.isna(row.ci_low) else f"{percent(row.ci_low)} to {percent(row.ci_high)}"
    values = (estimate_cell(row.metric, v, pd.NA, pd.NA) for v in (row.value, row.baseline_value))
    return [Cell(f"{percent(row.change)} {verdict}".strip(), detail=interval), *values]


def changes_table(summary: Summary, gate: Gate) -> Table:
    name_of = summary.about.name_of
    rows = [
        cells(name_of(r.algorithm), title_of(summary, r.metric), *_numbers(r, r.verdict), _limit(r))
        for r in gate.tests.itertuples()
    ]
    header = ["Candidate", "Metric", "Change", "Value", "Baseline", "Tolerance"]
    note = (
        "Each verdict rests on a 95% interval for that one comparison. The tests that compare all "
        "the models with each other are corrected for their number, and so need a wider gap."
    )
    caption = f"The gate: changes from {name_of(gate.baseline)}, K = {summary.k}."
    return Table(caption, header, rows, 2, [note])


def group_changes_table(summary: Summary, gate: Gate, limit: int | None = None) -> Table:
    name_of, shown = summary.about.name_of, gate.groups.head(limit or len(gate.groups))
    rows = [
        cells(
            *(r.group, name_of(r.algorithm), title_of(summary, r.metric)),
            *_numbers(r, "fails" if r.fails else "worse" if r.worse else ""),
            f"{r.n_users:,}",
        )
        for r in shown.itertuples()
    ]
    header = ["Group", "Candidate", "Metric", "Change", "Value", "Baseline", "Users"]
    note = (
        "'Worse' is a significant loss, and 'fails' one above the tolerance. Both are corrected "
        "for the number of groups, which the intervals are not."
    )
    some = f" (the first {len(rows)}; gate_groups.csv has all)" * (len(rows) < len(gate.groups))
    caption = f"Changes from {name_of(gate.baseline)} by group, worst first{some}."
    return Table(caption, header, rows, 3, [note])
