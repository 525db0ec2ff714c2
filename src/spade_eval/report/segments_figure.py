"""The main metrics by group: a row for each group, and a panel for each metric."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.ticker import MaxNLocator

from spade_eval.analysis.summary import LIFTS, Summary
from spade_eval.report.document import Picture
from spade_eval.report.labels import labels
from spade_eval.report.style import LETTER, LINE, Frame, Style, drawable, panels, picture, styles_of
from spade_eval.report.tables import SHORT_METRICS, title_of

MAX_GROUPS = 60
MAX_POINTS = 180
"""Of more values than this, a panel shows colours in place of points with bars."""
NAME_WIDTH = 22
POINT_HEIGHT = 0.085


def draw_segments(path: Path, summary: Summary) -> Picture:
    table, styles = summary.segments, styles_of(summary.comparison.algorithms)
    every = list(table.group.unique())
    groups = every[:MAX_GROUPS]
    metrics = [metric for metric in SHORT_METRICS if (table.metric == metric).any()]
    names, as_points = labels(groups, "group", NAME_WIDTH), len(groups) * len(styles) <= MAX_POINTS
    least = POINT_HEIGHT * len(styles) if as_points else 0
    edges = np.cumsum([0, *(0.07 + max(LINE * name.height, least) for name in names)])
    left, top = 0.15 + LETTER * max(name.width for name in names), 0.6 if as_points else 1.0
    frame = Frame(min(4.2, left + 2.7), top + edges[-1] + 0.15, left, top, 0.2, 0.15)
    across = frame.width - left - frame.right
    title = f"{drawable(summary.label, summary.name, 50)}: by group, K = {summary.k}"
    legend = {summary.about.name_of(name): style for name, style in styles.items()}
    rows = pd.MultiIndex.from_product([styles, groups])
    with panels(path, title, len(metrics), legend, 5 if edges[-1] > 4 else 3, frame, 110) as grid:
        for axes, metric in zip(grid, metrics, strict=True):
            own = table[table.metric == metric].set_index(["algorithm", "group"]).reindex(rows)
            values = own[["value", "ci_low", "ci_high"]].to_numpy(float).T
            plot = _points if as_points else _colours
            plot(axes, values.reshape(3, len(styles), -1), edges, styles, metric in LIFTS)
            axes.set_ylim(edges[-1], 0)
            axes.yaxis.set_visible(False)
            axes.spines[["left", "bottom"]].set_visible(False)
            axes.set_title(title_of(summary, metric), y=1 + (top - 0.3) / edges[-1])
            place = {"transform": axes.get_yaxis_transform(), "va": "center", "linespacing": 1.1}
            for name, y in zip(names, (edges[1:] + edges[:-1]) / 2, strict=True):
                name.put_on(axes.text((0.06 - left) / across, y, "", **place))
    some = f"the first {len(groups)} of {len(every):,} groups" if every[len(groups) :] else "group"
    how = (
        "Bars are 95% intervals."
        if as_points
        else "Each column is a model, under its marker, and grey is no value. The table has the "
        "numbers and their intervals."
    )
    return picture(path, f"{summary.label}: the main metrics by {some}. {how}", "segments")


def _points(
    axes: Any, values: np.ndarray, edges: np.ndarray, styles: dict[str, Style], is_lift: bool
) -> None:
    for place, (style, value, low, high) in enumerate(zip(styles.values(), *values, strict=True)):
        y = (edges[1:] + edges[:-1]) / 2 + POINT_HEIGHT * (place - (len(styles) - 1) / 2)
        axes.hlines(y, low, high, color=style["color"], linewidth=1)
        axes.plot(value, y, linestyle="none", clip_on=False, **style)
    across = {"transform": axes.get_yaxis_transform(), "linewidth": 0.5, "zorder": 0}
    axes.hlines(edges, 0, 1, color="#BBBBBB", **across)
    if is_lift:
        axes.axvline(1, color="k", linewidth=0.6)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.xaxis.tick_top()
    axes.grid(axis="x", color="#E8E8E8", linewidth=0.5)
    axes.set_axisbelow(True)


def _colours(
    axes: Any, values: np.ndarray, edges: np.ndarray, styles: dict[str, Style], is_lift: bool
) -> None:
    scale = CenteredNorm(1, 1) if is_lift else Normalize(0)
    columns, colours = np.arange(len(styles) + 1), "PuOr" if is_lift else "viridis"
    mesh = axes.pcolormesh(columns, edges, values[0].T, norm=scale, cmap=colours, rasterized=True)
    axes.hlines(edges, 0, len(styles), color="w", linewidth=1)
    axes.vlines(range(len(styles)), 0, edges[-1], color="w", linewidth=1)
    axes.set_facecolor("#BBBBBB")
    for place, style in enumerate(styles.values()):
        axes.plot(place + 0.5, -0.11, markersize=6, clip_on=False, **style)
    axes.set_xlim(0, len(styles))
    axes.xaxis.set_visible(False)
    bar = axes.inset_axes((0, 1 + 0.5 / edges[-1], 1, 0.1 / edges[-1]))
    ticks, beyond = MaxNLocator(3, steps=[1, 2, 5, 10]), "max" if is_lift else "neither"
    axes.figure.colorbar(mesh, bar, orientation="horizontal", ticks=ticks, extend=beyond)
