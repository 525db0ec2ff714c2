"""Tables to put into a paper: of chosen metrics and cutoffs, and across data sets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spade_eval.analysis.summary import LIFTS, Summary
from spade_eval.report.document import Cell, Table, listing
from spade_eval.report.tables import legend, lettered, main_metrics, title_of, value_cell
from spade_eval.runtime.errors import InputError, unknown_name


def chosen_table(
    summary: Summary, metrics: str | Sequence[str] | None, ks: int | Sequence[int] | None
) -> Table:
    """A column for each metric at each cutoff. The lifts have values at the table's K alone."""
    known = summary.scored
    named = metrics.split(",") if isinstance(metrics, str) else metrics or ()
    metrics = [name if name in known else name.strip().lower() for name in named]
    cutoffs = np.atleast_1d(summary.k if ks is None else ks).tolist()
    for metric in metrics:
        if metric not in known:
            raise unknown_name("scored metric", metric, known)
    longest = int(summary.comparison.metrics.k.max())
    if not cutoffs or any(k not in range(1, longest + 1) for k in cutoffs):
        raise InputError(f"each k must be from 1 to {longest}, the longest cutoff that was scored")
    if set(LIFTS) & set(metrics) and summary.k not in cutoffs:
        raise InputError(f"the lift was measured at K = {summary.k} alone, which table_k sets")
    at = {k: replace(summary, about=replace(summary.about, k=k)) for k in cutoffs}
    metrics = metrics or main_metrics(summary)
    columns = [(m, k) for m in metrics for k in at if m not in LIFTS or k == summary.k]
    rows = [
        [Cell(name), *(value_cell(at[k], algorithm, metric) for metric, k in columns)]
        for name, algorithm in zip(lettered(summary), summary.comparison.algorithms, strict=True)
    ]
    return Table(
        f"{summary.label}, {summary.over_seeds}.",
        ["Model", *(f"{title_of(summary, metric)}@{k}" for metric, k in columns)],
        rows,
        notes=[*legend(summary, metrics), *(f"Warning: {text}" for text in summary.warnings)],
        label=f"tab:spade-{summary.name}",
    )


def datasets_table(summaries: Sequence[Summary]) -> Table:
    """The main metrics, with a block of rows for each data set and no intervals."""
    titles = {m: title_of(one, m) for one in summaries for m in main_metrics(one)}
    rows, where = [], dict[str, list[str]]()
    for one in summaries:
        own, models = main_metrics(one), zip(lettered(one), one.comparison.algorithms, strict=True)
        for place, (name, algorithm) in enumerate(models):
            values = (value_cell(one, algorithm, m) if m in own else Cell("n/a") for m in titles)
            names = Cell("" if place else one.label), Cell(name)
            rows.append([*names, *(replace(cell, detail="") for cell in values)])
        seeds = f"{one.over_seeds.capitalize()}."
        for note in (seeds, *legend(one, own), *(f"Warning: {text}" for text in one.warnings)):
            where.setdefault(note, []).append(one.label)
    notes = [
        note if len(labels) == len(summaries) else f"{listing(labels)}: {note}"
        for note, labels in where.items()
    ]
    caption = f"All data sets at K = {summaries[0].k}."
    header = ["Data set", "Model", *titles.values()]
    return Table(caption, header, rows, 2, notes, "tab:spade-datasets")
