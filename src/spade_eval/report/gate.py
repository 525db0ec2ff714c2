"""The gate's tables: each candidate's changes, overall and by group."""

import math
import re
from typing import Any

import pandas as pd

from spade_eval.analysis.gate import COVERAGES
from spade_eval.analysis.summary import FAIL, Gate, Summary
from spade_eval.core.repairs import EXCLUDED, REPEATS
from spade_eval.report.document import Cell, Table, cells
from spade_eval.report.tables import estimate_cell, title_of

AS_SERVED = {REPEATS: "with repeats", EXCLUDED: "with excluded items as misses"}
MAX_FAILING_GROUPS = 4
"""For each candidate, in the table of its overall changes."""


def percent(share: float) -> str:
    """
    >>> [percent(share) for share in (-0.42, 0.0512, -0.0004, 0)]
    ['-42%', '+5.1%', '-0.04%', '0%']
    """
    digits = 0 if abs(share) >= 0.1 else 1 if abs(share) >= 0.001 else 2
    return "n/a" if pd.isna(share) else f"{share:+,.{digits}%}" if share else "0%"


def interval_text(row: Any) -> str:
    """Empty where there is none."""
    if pd.isna(row.ci_low) or row.metric in COVERAGES:
        return ""
    end = "or more" if row.ci_high == math.inf else f"to {percent(row.ci_high)}"
    return f"{percent(row.ci_low)} {end}"


def tolerance_text(row: Any) -> str:
    return f"{100 * row.tolerance:g}%"


def group_name(name: str) -> str:
    """For a sentence. The windows of a backtest are groups too, and name themselves."""
    return name if re.fullmatch(r"window [\d\-:. T]{8,}", name) else f"'{name}'"


def _numbers(row: Any, verdict: str) -> list[Cell]:
    values = (estimate_cell(row.metric, v, pd.NA, pd.NA) for v in (row.value, row.baseline_value))
    return [Cell(f"{percent(row.change)} {verdict}".strip(), detail=interval_text(row)), *values]


def changes_table(summary: Summary, gate: Gate) -> Table:
    """With every row that decides a verdict, those of failing groups included."""
    name_of, rows = summary.about.name_of, []
    for name in gate.decisions:
        found = [(r, "", r.verdict) for r in gate.tests.itertuples()]
        found += [(r, f", {AS_SERVED[r.repair]}", r.verdict) for r in gate.as_served.itertuples()]
        failing = gate.groups[gate.groups.fails & (gate.groups.algorithm == name)]
        found += [
            (r, f" in {group_name(r.group)}", FAIL)
            for r in failing.head(MAX_FAILING_GROUPS).itertuples()
        ]
        rows += [
            cells(
                name_of(name),
                title_of(summary, r.metric) + where,
                *_numbers(r, verdict),
                tolerance_text(r),
            )
            for r, where, verdict in found
            if r.algorithm == name
        ]
    header = ["Candidate", "Metric", "Change", "Value", "Baseline", "Tolerance"]
    caption = (
        f"Each candidate for release against the baseline, {name_of(gate.baseline)}, in the top "
        f"{summary.k}."
    )
    note = "A row passes if its interval rules out a loss above the tolerance."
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
