"""What changed, beside the gate: how much of the lists, which items, and their spread."""

from typing import Any

import pandas as pd

from spade_eval.analysis.exposure import DIFFERS, EXPOSURE_METRICS
from spade_eval.analysis.summary import Summary
from spade_eval.metrics.registry import METRICS
from spade_eval.report.document import Table, cells, listing
from spade_eval.report.gate import percent
from spade_eval.runtime.messages import Message

NOTABLE_LOSS = 0.2
LEAST_SHARE = 0.01
"""Where the baseline gives the long tail less of the top K, a loss there is a few items."""
LONGEST_TITLE = 80


def _value(metric: str, value: float) -> str:
    if pd.isna(value):
        return "n/a"
    return f"{value:,.1f}" if metric == "average_popularity" else _share(value)


def _share(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def _title(title: str) -> str:
    return title if len(title) <= LONGEST_TITLE else title[: LONGEST_TITLE - 1] + "…"


def _by_candidate(summary: Summary) -> dict[str, dict[str, Any]]:
    """Each candidate's rows, by metric."""
    found: dict[str, dict[str, Any]] = {}
    for row in summary.exposure.itertuples():
        found.setdefault(row.algorithm, {})[row.metric] = row
    return found


def _movers(summary: Summary, name: str, limit: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The items that gain most, and those that lose most."""
    own = summary.item_exposure[summary.item_exposure.algorithm == name]
    return own[own.change > 0].head(limit), own[own.change < 0].nsmallest(limit, "change")


def _from_to(row: Any) -> str:
    before, after = (_value(row.metric, value) for value in (row.baseline_value, row.value))
    return f"{METRICS[row.metric].title.lower()} from {before} to {after}"


def exposure_findings(summary: Summary, labelled: bool = False) -> list[Message]:
    """For each of the gate's candidates, whether its lists are much narrower, and what changed."""
    found = []
    for name, rows in _by_candidate(summary).items():
        who = f"{summary.label}: " * labelled + summary.about.name_of(name)
        facts = {"algorithm": name, "baseline": rows[DIFFERS].baseline}
        spread = [rows["coverage"], rows["long_tail_share"]]
        notable = spread if rows["long_tail_share"].baseline_value >= LEAST_SHARE else spread[:1]
        if fallen := [row for row in notable if round(row.change, 9) <= -NOTABLE_LOSS]:
            losses = listing([f"{_from_to(row)} ({percent(row.change)})" for row in fallen])
            changes = {row.metric: row.change for row in fallen}
            text = f"{who} narrows what users are shown: it cuts {losses}."
            if summary.gate and not set(changes) & set(summary.gate.tests.metric):
                text += f" To gate on that too, add {listing(list(changes))} to --gate-on."
            found.append(Message("narrower-lists", text, **facts, changes=changes))
        text = f"{who} replaces {_share(rows[DIFFERS].value)} of the top {summary.k}"
        moved = [_from_to(row) for row in spread if row not in fallen and row.change != 0]
        text += f", and moves {listing(moved)}." if moved else "."
        for verb, items in zip(("gains", "loses"), _movers(summary, name, 1), strict=True):
            text += "".join(f' "{_title(one)}" {verb} most exposure.' for one in items.title)
        values = {metric: row.value for metric, row in rows.items()}
        found.append(Message("what-changed", text, **facts, **values))
    return found


def exposure_table(summary: Summary) -> Table:
    candidates, name_of = _by_candidate(summary), summary.about.name_of
    first = next(iter(candidates.values()))
    before = (_value(metric, first[metric].baseline_value) for metric in EXPOSURE_METRICS)
    rows = [cells(name_of(first[DIFFERS].baseline), "baseline", *before)]
    for name, own in candidates.items():
        after = (f"{_value(m, own[m].value)} ({percent(own[m].change)})" for m in EXPOSURE_METRICS)
        rows.append(cells(name_of(name), _share(own[DIFFERS].value), *after))
    header = ["Lists", "Replaced", *(METRICS[metric].title for metric in EXPOSURE_METRICS)]
    note = (
        "A new order of the same items does not count as replaced. Long-tail coverage is the share "
        "of the long tail that is in some list, and long-tail share is its share of the lists. An "
        "item's popularity is its number of train users."
    )
    caption = f"What changed in the top {summary.k}, {summary.over_seeds}."
    return Table(caption, header, rows, notes=[note])


def item_tables(summary: Summary, limit: int = 5) -> list[Table]:
    """One for each candidate that changes any item's exposure."""
    tables, name_of = [], summary.about.name_of
    for name in _by_candidate(summary):
        rows = [
            cells(
                _title(r.title), *map(_share, (r.baseline_value, r.value)), f"{r.train_users:,.0f}"
            )
            for r in pd.concat(_movers(summary, name, limit)).itertuples()
        ]
        caption = (
            f"The items that gain and lose most with {name_of(name)}, by the share of the test "
            f"users who have them in their top {summary.k}."
        )
        tables += [Table(caption, ["Item", "Before", "After", "Train users"], rows)] * bool(rows)
    return tables
