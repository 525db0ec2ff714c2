"""What a backtest shows window by window: the trend, the tests and the gate."""

from dataclasses import replace

import pandas as pd

from spade_eval.analysis.summary import LIFT, MODEL_LIFT, Summary
from spade_eval.datasets.windows import date_text
from spade_eval.report.document import Table, cells, listing
from spade_eval.report.gate import changes_table
from spade_eval.report.tables import paper_table
from spade_eval.report.verdicts import VERBS, verdicts
from spade_eval.runtime.messages import Message


def _values(window: Summary) -> pd.DataFrame:
    metrics, lifts = window.comparison.metrics, {MODEL_LIFT: window.model_lift, LIFT: window.lift}
    parts = [metrics[metrics.k == window.k]]
    parts += [t.assign(metric=m, k=window.k, value=t[m]) for m, t in lifts.items() if len(t)]
    table = pd.concat(parts).assign(until=date_text(window.about.span[1]))
    return table[["until", *metrics.columns]].dropna(subset="value")


def window_frames(summary: Summary) -> dict[str, pd.DataFrame]:
    """By file name, each with the column `cutoff`."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for date, own in summary.windows.items():
        frames = {"trend": _values(own), "window_tests": own.comparison.tests, "sizes": own.sizes}
        frames |= {"seeds": own.comparison.seeds, "hyperparameters": own.hyperparameters}
        for name, frame in (frames | ({"window_gate": own.gate.tests} if own.gate else {})).items():
            parts.setdefault(name, []).append(frame.assign(cutoff=date)[["cutoff", *frame]])
    return {name: pd.concat(own, ignore_index=True) for name, own in parts.items()}


def window_findings(summary: Summary) -> list[Message]:
    """For each candidate, the gate's verdicts in the windows."""
    dates: dict[str, dict[str, list[str]]] = {}
    for date, own in summary.windows.items():
        for name, decision in own.gate.decisions.items() if own.gate else ():
            dates.setdefault(name, {}).setdefault(decision.verdict, []).append(date)
    found = []
    for name, each in dates.items():
        said = "; it ".join(f"{VERBS[verdict]} for {listing(each[verdict])}" for verdict in each)
        text = f"Window by window, {summary.about.name_of(name)} {said}."
        found.append(Message("gate-by-window", text, algorithm=name, windows=each))
    return found


def window_tables(summary: Summary) -> list[Table]:
    """The windows' own tables, one below the other."""
    windows = summary.windows.items()
    spans = [
        cells(date, date_text(own.about.span[1]), f"{own.comparison.metrics.n_users.max():,}")
        for date, own in windows
    ]
    values = _stacked({date: paper_table(own) for date, own in windows})
    tables = [
        Table("The windows.", ["Cutoff", "Until", "Test users"], spans, 2),
        replace(values, caption=f"Each window on its own, K = {summary.k}."),
    ]
    if gates := {date: changes_table(own, own.gate) for date, own in windows if own.gate}:
        reasons = [f"{date}: {text}" for date, own in windows for text in verdicts(own)]
        tables.append(replace(_stacked(gates), notes=reasons))
    return tables


def _stacked(tables: dict[str, Table]) -> Table:
    """With the columns that all of them have."""
    first = next(iter(tables.values()))
    header = [name for name in first.header if all(name in t.header for t in tables.values())]
    rows = [
        cells(date, *(row[own.header.index(name)] for name in header))
        for date, own in tables.items()
        for row in own.rows
    ]
    notes = list(dict.fromkeys(note for own in tables.values() for note in own.notes))
    return Table(first.caption, ["Window", *header], rows, first.text_columns + 1, notes)
