"""What the gate says: a verdict for each candidate, its reasons, and the changes."""

import math
from dataclasses import asdict
from typing import Any

import pandas as pd

from spade_eval.analysis.gate import COVERAGES
from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.analysis.summary import FAIL, INCONCLUSIVE, PASS, Gate, Summary
from spade_eval.core.repairs import EXCLUDED, REPEATS
from spade_eval.report.document import Cell, Table, cells, listing
from spade_eval.report.tables import estimate_cell, title_of
from spade_eval.runtime.errors import counted
from spade_eval.runtime.messages import Message

VERBS = {
    PASS: Message("gate-passed", "passes"),
    FAIL: Message("gate-failed", "fails"),
    INCONCLUSIVE: Message("gate-inconclusive", "is inconclusive"),
}
# For each repair: how it bears on the verdict, how it is undone, and what settles the matter.
REPAIRS = {
    REPEATS: (
        "The verdict depends on whether repeats count.",
        "With repeats, as the lists are served",
        "If you serve users their own items, use --repeats (`repeats` in a config or in Python). "
        "If you do not, take those out of the lists.",
    ),
    EXCLUDED: (
        "The verdict depends on the excluded items, which were removed from its lists.",
        "With those as misses, as the lists are served",
        "If they are filtered out in service, take them out of the lists too. If they are not, "
        "leave out --exclude.",
    ),
}
AS_SERVED = {REPEATS: "repeats", EXCLUDED: "excluded items as misses"}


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
    if row.metric in COVERAGES:
        return f"{title} {percent(row.change)}"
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
    if all(name.startswith("window ") for name in names):  # those of a backtest
        return listing(names)
    return f"the group{'s' * (len(names) > 1)} {listing(names)}"


def _changes(summary: Summary, tests: pd.DataFrame, verdict: str) -> str:
    """Those that have this verdict."""
    rows = tests[tests.verdict == verdict].itertuples()
    return "; ".join(f"{_change(summary, r)}, where {_limit(r)} is tolerated" for r in rows)


def _reasons(summary: Summary, gate: Gate, name: str) -> list[str]:
    decision, tests = gate.decisions[name], gate.tests[gate.tests.algorithm == name]
    reasons, changes = _doubts(summary, gate, name), _changes(summary, tests, decision.measured)
    if decision.as_served:
        changes = f": {changes}" * bool(changes)
        reasons.insert(1, f"As scored here, it {VERBS[decision.measured]}{changes}.")
    elif decision.measured == PASS:
        lead = "But for that, it would pass" if reasons else "It loses no more than is tolerated"
        reasons.append(f"{lead}: {changes}.")
    elif decision.measured == INCONCLUSIVE:
        reasons += _unsettled(summary, tests[tests.verdict == INCONCLUSIVE], decision.doubted)
    elif changes:
        reasons.insert(0, f"A loss above the tolerance is shown: {changes}.")
    if decision.groups:
        reasons.append(f"It loses more than the tolerance in {_groups(decision.groups)}.")
    if decision.unserved:
        reasons.append(f"It has no list for {decision.unserved:.1%} of the baseline's users.")
    elif decision.unserved_groups:
        reasons.append(f"It leaves users without a list in {_groups(decision.unserved_groups)}.")
    if decision.accuracy_gain and not decision.doubted:
        reasons.append(
            f"It fails on raw SPADE alone, and is more accurate: NDCG "
            f"{percent(decision.accuracy_gain)}. A more accurate model often hits nearer to the "
            "obvious. If you accept that, use --gate-on ndcg, or --gate-on ndcg,lift to compare "
            "serendipity at the same accuracy (`gate_on` in a config or in Python)."
        )
    if decision.unjudged and decision.verdict != FAIL:
        reasons.append(
            f"The gated metrics leave out {counted(decision.unjudged, 'test user')}, such as those "
            "with no usable history. Gate on NDCG too, to cover them all."
        )
    return reasons


def _unsettled(summary: Summary, tests: pd.DataFrame, is_doubted: bool) -> list[str]:
    if (fewest := tests.n_users.min()) < ENOUGH_USERS:
        cause = f"A pass takes {ENOUGH_USERS} users with a value, and there are {fewest}"
    else:
        cause = "A loss above the tolerance is neither shown nor ruled out"
    reasons = [f"{cause}: {_changes(summary, tests, INCONCLUSIVE)}."]
    if tests.smallest_tolerance.isna().any():
        reasons.append("It takes more test users with a hit to settle it.")
    elif not is_doubted:
        # Rounded up, so that the figure can be given as it stands.
        needed = [
            f"{math.ceil(1000 * r.smallest_tolerance) / 10:g}% for {title_of(summary, r.metric)}"
            for r in tests.itertuples()
        ]
        reasons.append(f"It would pass with a tolerance of {listing(needed)}.")
    return reasons


def _doubts(summary: Summary, gate: Gate, name: str) -> list[str]:
    """Each cause of doubt, with the setting that settles it."""
    decision, reasons = gate.decisions[name], []
    for repair, verdict in decision.as_served.items():
        cause, undone, remedy = REPAIRS[repair]
        tests = gate.as_served[
            (gate.as_served.algorithm == name) & (gate.as_served.repair == repair)
        ]
        changes = _changes(summary, tests, verdict)
        reasons += [
            cause,
            f"{undone}, it {VERBS[verdict]}{f': {changes}' * bool(changes)}.",
            remedy,
        ]
    for own, codes in decision.warnings.items():
        reasons.append(
            f"There is a warning about {summary.about.name_of(own)} ({', '.join(codes)})."
        )
    if ratio := decision.times_the_reference:
        reasons.append(
            f"It has {ratio:.1f} times the NDCG of the reference, and over twice the baseline's, "
            "as a model does that was fitted on the test pairs too. Fit it on train alone."
        )
    if (decision.warnings or ratio) and decision.verdict != FAIL:
        reasons.append(
            "If you have made sure that the lists are sound, --no-checks (`checks` in a config or "
            "in Python) lets the gate go by the numbers alone."
        )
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
    has_interval = pd.notna(row.ci_low) and row.metric not in COVERAGES
    interval = f"{percent(row.ci_low)} to {percent(row.ci_high)}" * has_interval
    values = (estimate_cell(row.metric, v, pd.NA, pd.NA) for v in (row.value, row.baseline_value))
    return [Cell(f"{percent(row.change)} {verdict}".strip(), detail=interval), *values]


def changes_table(summary: Summary, gate: Gate) -> Table:
    name_of = summary.about.name_of
    rows = [
        cells(name_of(r.algorithm), title_of(summary, r.metric), *_numbers(r, r.verdict), _limit(r))
        for r in gate.tests.itertuples()
    ] + [
        cells(
            name_of(r.algorithm),
            f"{title_of(summary, r.metric)}, with {AS_SERVED[r.repair]}",
            *_numbers(r, r.verdict),
            _limit(r),
        )
        for r in gate.as_served.itertuples()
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
