"""The figures about one data set."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.ticker import MaxNLocator

from spade_eval.analysis.summary import LIFTS, Summary
from spade_eval.report.backtest import window_frames
from spade_eval.report.document import Picture
from spade_eval.report.labels import labels
from spade_eval.report.lift_figure import draw_lift
from spade_eval.report.names import FAMILIES
from spade_eval.report.plane_figure import draw_plane
from spade_eval.report.style import LETTER, LINE, Frame, Style, drawable, panels, picture, styles_of
from spade_eval.report.tables import CONTROLS, SHORT_METRICS, in_seed, title_of

MAX_GROUPS = 60
MAX_POINTS = 180
"""Of more values than this, a panel shows colours in place of points with bars."""
NAME_WIDTH = 22
POINT_HEIGHT = 0.085


def draw_figures(folder: Path, summary: Summary) -> list[Picture]:
    """Write all of a data set's figures as PNG and PDF."""
    comparison = summary.comparison
    values = comparison.metrics.groupby("metric").value
    families: dict[str, list[str]] = {"spade": []} if "spade" in comparison.info else {}
    for metric, info in comparison.info.items():
        if metric in values.groups and (metric != "spade_unseen_share" or values.max()[metric] > 0):
            families.setdefault(info.family, []).append(metric)
    if "spade" in families:
        families["spade"][1:1] = ["ndcg", "hit_rate"]
    pictures = [
        _curves(folder / f"curves-{f}", summary, f, metrics) for f, metrics in families.items()
    ]
    if not summary.breakdown.empty:
        pictures[:0] = [
            _factors(folder / "ndcg-vs-spade", summary),
            _groups(folder / "groups", summary),
        ]
    if not summary.segments.empty:
        pictures.append(draw_segments(folder / "segments", summary))
    if summary.windows:
        pictures.append(draw_trend(folder / "trend", summary))
    if summary.plane is not None:
        first = summary.about.name_of(comparison.algorithms[0])
        about = f", whose hits in the top {summary.k} of {first} are among the farthest"
        plane = replace(summary.plane, marked_as=f"hits of {first}")
        drawn = draw_plane(
            folder / "plane", plane, f"An example from {summary.label}", in_seed(summary) + about
        )
        pictures.append(replace(drawn, topic="plane"))
    return pictures if summary.lift.empty else [draw_lift(folder / "lift", summary), *pictures]


def _panels(
    path: Path, summary: Summary, subject: str, count: int, **how: Any
) -> AbstractContextManager[list[Any]]:
    """Under the data set's name, with the models in the legend."""
    styles = styles_of(summary.comparison.algorithms)
    legend = {summary.about.name_of(name): style for name, style in styles.items()}
    title = f"{drawable(summary.label, summary.name, 50)}: {subject}"
    return panels(path, title, count, legend, **how)


def _curves(path: Path, summary: Summary, family: str, metrics: list[str]) -> Picture:
    comparison, subject = summary.comparison, FAMILIES.get(family, family)
    styles = styles_of(comparison.algorithms)
    curves = comparison.metrics.groupby(["metric", "algorithm"]).indices
    numbers = comparison.metrics[["k", "value", "ci_low", "ci_high"]].to_numpy(float)
    with _panels(path, summary, subject, len(metrics)) as grid:
        for axes, metric in zip(grid, metrics, strict=True):
            bands = {}
            for place, (algorithm, style) in enumerate(styles.items()):
                if (metric, algorithm) in curves:
                    k, value, low, high = numbers[curves[metric, algorithm]].T
                    # Staggered, so that the markers of close curves do not hide each other.
                    step = max(len(k) // 5, 1)
                    axes.plot(k, value, markevery=(place % step, step), linewidth=1.3, **style)
                    edge = np.column_stack([np.r_[k, k[::-1]], np.r_[low, high[::-1]]])
                    bands[style["color"]] = edge[np.isfinite(edge[:, 1])]
            shade: Any = {"facecolors": list(bands), "alpha": min(0.18, 0.9 / len(styles))}
            axes.add_collection(PolyCollection(list(bands.values()), linewidths=0, **shade))
            axes.autoscale_view()
            axes.set(title=comparison.info[metric].title, xlabel="List length K")
            axes.xaxis.set_major_locator(
                MaxNLocator(4, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
            )
    bands_are = "Bands are 95% bootstrap intervals over users."
    controls = "".join(f" {CONTROLS[metric]}" for metric in metrics if metric in CONTROLS)
    return picture(
        path,
        f"{summary.label}: {subject}, for the top K of each list. {bands_are}{controls}",
        "curves",
    )


def _scatter(axes: Any, summary: Summary, across: str, up: str) -> None:
    comparison = summary.comparison
    for algorithm, style in styles_of(comparison.algorithms).items():
        x, y = (comparison.estimate(algorithm, metric, summary.k) for metric in (across, up))
        if x and y:
            bars = [x.low, x.high], [y.value] * 2, [x.value] * 2, [y.low, y.high]
            axes.plot(*bars, color=style["color"], linewidth=1)
            axes.plot(x.value, y.value, markersize=6.5, clip_on=False, **style)
    axes.set(xlabel=comparison.info[across].title, ylabel=comparison.info[up].title)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)


def _factors(path: Path, summary: Summary) -> Picture:
    styles = styles_of(summary.comparison.algorithms)
    with _panels(path, summary, f"top {summary.k}", 2) as (left, right):
        _scatter(left, summary, "ndcg", "spade")
        _scatter(right, summary, "hit_rate", "hit_distance")
        left.set_title("NDCG against SPADE")
        right.set_title("SPADE's two factors")
        right.autoscale(False)
        rates = np.linspace(0.001, 1, 300) * right.get_xlim()[1]
        for algorithm, level in summary.comparison.values("spade", summary.k).items():
            right.plot(rates, level / rates, ":", color=styles[algorithm]["color"], linewidth=0.8)
    caption = (
        f"{summary.label}: accuracy against SPADE, and whether a model hits more often or farther "
        "from the front. Bars are 95% intervals; dotted curves join points of equal SPADE."
    )
    return picture(path, caption, "sources")


def _groups(path: Path, summary: Summary) -> Picture:
    styles = styles_of(summary.comparison.algorithms)
    shown = [
        (by, m) for by in ("activity", "popularity") for m in ("spade", "hit_rate", "hit_distance")
    ]
    with _panels(path, summary, f"by activity and popularity, top {summary.k}", len(shown)) as grid:
        for axes, (by, metric) in zip(grid, shown, strict=True):
            part = summary.breakdown[summary.breakdown.by == by]
            for algorithm, style in styles.items():
                rows = part[part.algorithm == algorithm]
                axes.plot(rows.group.to_numpy(), rows[metric].to_numpy(), linewidth=1.3, **style)
            label = "User activity" if by == "activity" else "Item popularity"
            axes.set(title=summary.comparison.info[metric].title, xlabel=label)
            axes.set_ylim(bottom=0)
    caption = f"{summary.label}: SPADE and its factors by user activity and item popularity."
    return picture(path, caption, "sources")


def draw_trend(path: Path, summary: Summary) -> Picture:
    table, styles = window_frames(summary)["trend"], styles_of(summary.comparison.algorithms)
    dates, times = list(summary.windows), [w.about.span[0] for w in summary.windows.values()]
    places = np.interp(times, [times[0], times[-1]], [0, 1])
    middle = int(abs(places - 0.5).argmin())  # a panel has room for three dates
    named = [0, *[middle] * int(abs(places[middle] - 0.5) < 0.08), -1]
    # The models stand a little apart, so that their bars do not hide each other.
    shifts = (np.arange(len(styles)) - (len(styles) - 1) / 2) / len(styles) / len(dates) / 4
    metrics = [m for m in SHORT_METRICS if (table.metric == m).any()]
    rows = table.set_index(["metric", "algorithm", "cutoff"])
    with _panels(path, summary, f"by window, top {summary.k}", len(metrics)) as grid:
        for axes, metric in zip(grid, metrics, strict=True):
            for (name, style), shift in zip(styles.items(), shifts, strict=True):
                own = rows.reindex([(metric, name, date) for date in dates])
                axes.vlines(places + shift, own.ci_low, own.ci_high, style["color"], linewidth=1)
                axes.plot(
                    places + shift, own.value.to_numpy(), linewidth=1.3, clip_on=False, **style
                )
            if metric in LIFTS:
                axes.axhline(1, color="k", linewidth=0.6)
            axes.set_xticks(places, minor=True)
            axes.set_xticks(
                places[named], [dates[i][:16].replace(" ", "\n") for i in named], size=8
            )
            axes.set(title=title_of(summary, metric), xlim=(-0.15, 1.15), ylim=(0, None))
    caption = (
        f"{summary.label}: the main metrics in each window, at its cutoff. Bars are 95% intervals "
        "over that window's users. Windows differ in their users and perhaps in length, so compare "
        "the gaps between models rather than the levels."
    )
    return picture(path, caption, "trend")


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
    rows = pd.MultiIndex.from_product([styles, groups])
    how = {"per_row": 5 if edges[-1] > 4 else 3, "frame": frame, "dpi": 110}
    with _panels(path, summary, f"by group, top {summary.k}", len(metrics), **how) as grid:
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
    key = (
        "Bars are 95% intervals."
        if as_points
        else "Each column is a model, under its marker, and grey is no value. The table has the "
        "numbers and their intervals."
    )
    return picture(path, f"{summary.label}: the main metrics by {some}. {key}", "segments")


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
