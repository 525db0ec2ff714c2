"""The paper's own table, and its figure: published, as defined, and swapped."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import FormatStrFormatter, NullLocator

from spade_eval.paper.reproduction import (
    AGREES,
    DEFINED,
    EASE,
    NO_VERDICT,
    NOT_RUN,
    READINGS,
    SWAPPED,
    TUNED_EASE,
    titles,
)
from spade_eval.report.document import Cell, Picture, Table, cells, number
from spade_eval.report.style import FIXED, Frame, Style, panels, picture

PUBLISHED = "published"
SHOWN = {DEFINED: "as defined", SWAPPED: "swapped (control)"}
SHOWN_MODELS = {
    EASE: "EASE",
    TUNED_EASE: "Tuned EASE",
    "popularity": "Popularity",
    "random": "Random",
}
COLUMNS = {
    **{(algorithm, DEFINED): name for algorithm, name in SHOWN_MODELS.items()},
    ("random", "primitivity"): "Random Primitivity",
}
SHOWN_METRICS = {
    "ndcg": "NDCG",
    "novelty": "Novelty",
    "primitivity": "Primitivity",
    "cooccurrence": "Co-occurrence",
}
COLOURS = {name: colour for name, (colour, _) in FIXED.items()}
MARKERS = "os^Dv"
CONTROL = (
    "Swapped is a control, not SPADE: each user's hits are measured on another user's plane. We "
    "have not seen the authors' code, and do not claim that it does this, or that the paper is "
    "wrong."
)


def _lines(table: pd.DataFrame) -> list[tuple[str, str, list[Any]]]:
    """Data set, kind of line, and for each column its row of `table`, or None for a gap."""
    rows = {(r.dataset, r.algorithm, r.metric): r for r in table.itertuples()}
    lines = []
    for dataset in table.dataset.unique():
        # The paper has one EASE, and the control changes no metric but SPADE.
        stated = [None if a == TUNED_EASE else rows.get((dataset, a, m)) for a, m in COLUMNS]
        defined = [rows.get((dataset, *column)) for column in COLUMNS]
        swapped = [rows.get((dataset, a, SWAPPED)) if m == DEFINED else None for a, m in COLUMNS]
        kinds = zip((PUBLISHED, *SHOWN.values()), (stated, defined, swapped), strict=True)
        lines += [(dataset, kind, own) for kind, own in kinds]
    return lines


def headline_frame(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's table as numbers, from a `reproduction_table`."""
    rows = [
        [
            dataset,
            kind,
            *(r and (float(r.published) if kind == PUBLISHED else r.value) for r in own),
            " ".join(
                "_".join(column)
                for column, r in zip(COLUMNS, own, strict=True)
                if r and kind != PUBLISHED and r.verdict == NO_VERDICT
            ),
        ]
        for dataset, kind, own in _lines(table)
    ]
    return pd.DataFrame(rows, columns=["dataset", "reading", *map("_".join, COLUMNS), "no_verdict"])


def _judged_cell(row: Any) -> Cell:
    if row.outcome == NO_VERDICT:
        return Cell(number(row.value), mark="x")
    # A control that agrees, or a value that guided a choice, is no success, and is not in bold.
    is_success = row.outcome == AGREES and not row.reservation and row.metric != SWAPPED
    return Cell(f"{number(row.value)} {row.outcome}", bold=is_success)


def headline_table(
    table: pd.DataFrame, published: Mapping[str, Any], withheld: Mapping[str, list[str]]
) -> Table:
    """The paper's table for print. `withheld` says why a data set's cells have no verdict."""

    def cell(row: Any, kind: str) -> Cell:
        if row is None or kind == PUBLISHED:
            return Cell(row.published if row else "")
        if row.verdict == NOT_RUN:
            return Cell(NOT_RUN)
        return _judged_cell(row)

    ran = set(table.dataset[table.verdict != NOT_RUN])
    rows = [
        cells(
            titles(published, [name] if kind == PUBLISHED else []),
            kind,
            *(cell(r, kind) for r in own),
        )
        for name, kind, own in _lines(table)
        if kind == PUBLISHED or name in ran
    ]
    notes = [
        "A value agrees if it is as near to the published one as another draw of the users would "
        "be. It is not known whether the paper tuned EASE, so both forms are given.",
        CONTROL,
    ]
    notes += [
        f"On {titles(published, [name])}, values marked x get no verdict: {'; '.join(reasons)}."
        for name, reasons in withheld.items()
        if reasons and name in ran
    ]
    if absent := titles(published, set(table.dataset) - ran):
        notes.append(f"This run has no values for {absent}.")
    caption = (
        f"SPADE of each model, and Random's Primitivity, at K = {published['k']}: the paper's "
        "values, and this run's means over seeds."
    )
    return Table(caption, ["Data set", "Values", *COLUMNS.values()], rows, 2, notes)


def other_values(table: pd.DataFrame, published: Mapping[str, Any]) -> list[Table]:
    """The published values that have no place in the paper's table, if any was run."""
    rows = [
        cells(
            *(
                titles(published, [r.dataset]),
                SHOWN_MODELS[r.algorithm],
                SHOWN_METRICS[r.metric],
                r.published,
            ),
            _judged_cell(r),
        )
        for r in table[~table.metric.isin(READINGS) & (table.outcome != NOT_RUN)].itertuples()
        if (r.algorithm, r.metric) not in COLUMNS
    ]
    header = ["Data set", "Model", "Metric", "Published", "This run"]
    return [Table("The other published values.", header, rows, 3)] if rows else []


def _plot(
    axes: Any, rows: pd.DataFrame, limits: tuple[float, float], markers: dict[str, str]
) -> None:
    axes.plot(limits, limits, color="#999999", linewidth=0.8, label="diagonal")
    for r in rows.itertuples():
        x, colour = float(r.published), COLOURS[r.algorithm]
        axes.vlines(x, max(r.ci_low, limits[0]), r.ci_high, color=colour, linewidth=1)
        axes.plot(
            x,
            r.value,
            markers[r.dataset],
            color=colour,
            markersize=6,
            markerfacecolor="white" if r.verdict == NO_VERDICT else colour,
            label=f"{r.dataset} {r.algorithm}",
        )
    if rows.empty:
        axes.text(0.3, 0.75, NOT_RUN, ha="center", transform=axes.transAxes)
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    axes.set(xlabel="Published SPADE", ylabel="This run")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator())


def draw_agreement(path: Path, table: pd.DataFrame, published: Mapping[str, Any]) -> Picture:
    """A panel for SPADE and one for the control, with a point for each value that is above 0."""
    stated = table[table.metric.isin(SHOWN)]
    rows = stated[stated.value > 0]
    values = [*stated.published.astype(float), *rows.value]
    markers = dict(zip(published["datasets"], MARKERS, strict=False))
    legend: dict[str, Style] = {
        name: {"color": COLOURS[model], "linewidth": 5}
        for model, name in SHOWN_MODELS.items()
        if model in set(rows.algorithm)
    }
    black = {"color": "black", "linestyle": "none"}
    legend |= {
        titles(published, [n]): black | {"marker": markers[n]} for n in rows.dataset.unique()
    }
    if np.any(rows.verdict == NO_VERDICT):
        legend["Hollow: no verdict"] = black | {"marker": "o", "fillstyle": "none"}
    headings = {DEFINED: "SPADE as defined", SWAPPED: "Control: another user's plane"}
    with panels(path, "", 2, legend, frame=Frame(3.6, 3.63)) as grid:
        for axes, (metric, heading) in zip(grid, headings.items(), strict=True):
            _plot(
                axes, rows[rows.metric == metric], (min(values) / 1.8, max(values) * 1.8), markers
            )
            axes.set_title(heading)
    caption = (
        "Published SPADE against this run's, on log axes. A point on the diagonal matches the "
        "paper. Bars are 95% intervals. The second panel shows a control, not SPADE."
    )
    if np.any(table.value[table.metric.isin(SHOWN)] == 0):
        caption += " Values of 0 cannot be drawn on these axes."
    return picture(path, caption)
