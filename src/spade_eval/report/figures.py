"""The figures about one data set."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from spade_eval.analysis.summary import Summary
from spade_eval.report.document import Picture
from spade_eval.report.lift_figure import draw_lift
from spade_eval.report.names import FAMILIES
from spade_eval.report.plane_figure import draw_plane
from spade_eval.report.segments_figure import draw_segments
from spade_eval.report.style import drawable, panels, picture, styles_of
from spade_eval.report.tables import CONTROLS, in_seed
from spade_eval.report.trend_figure import draw_trend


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
    path: Path, summary: Summary, subject: str, count: int, per_row: int = 3
) -> AbstractContextManager[list[Any]]:
    styles = styles_of(summary.comparison.algorithms)
    legend = {summary.about.name_of(name): style for name, style in styles.items()}
    return panels(path, _title(summary, subject), count, legend, per_row)


def _title(summary: Summary, subject: str) -> str:
    return f"{drawable(summary.label, summary.name, 50)}: {subject}"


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
            axes.set(title=comparison.info[metric].title, xlabel="K")
            axes.xaxis.set_major_locator(
                MaxNLocator(4, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
            )
    return picture(
        path,
        f"{summary.label}: {subject}, against K. Bands are 95% bootstrap intervals over users."
        + "".join(f" {CONTROLS[metric]}" for metric in metrics if metric in CONTROLS),
        "curves",
    )


def _scatter(axes: Any, summary: Summary, across: str, up: str) -> None:
    comparison = summary.comparison
    for algorithm, style in styles_of(comparison.algorithms).items():
        x, y = (comparison.estimate(algorithm, metric, summary.k) for metric in (across, up))
        if x and y:
            axes.plot(
                [x.low, x.high],
                [y.value] * 2,
                [x.value] * 2,
                [y.low, y.high],
                color=style["color"],
                linewidth=1,
            )
            axes.plot(x.value, y.value, markersize=6.5, clip_on=False, **style)
    axes.set(xlabel=comparison.info[across].title, ylabel=comparison.info[up].title)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)


def _factors(path: Path, summary: Summary) -> Picture:
    styles = styles_of(summary.comparison.algorithms)
    with _panels(path, summary, f"K = {summary.k}", 2) as (left, right):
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
    with _panels(path, summary, f"by activity and popularity, K = {summary.k}", len(shown)) as grid:
        for axes, (by, metric) in zip(grid, shown, strict=True):
            part = summary.breakdown[summary.breakdown.by == by]
            for algorithm, style in styles.items():
                rows = part[part.algorithm == algorithm]
                axes.plot(rows.group.to_numpy(), rows[metric].to_numpy(), linewidth=1.3, **style)
            label = "User activity" if by == "activity" else "Item popularity"
            axes.set(title=summary.comparison.info[metric].title, xlabel=label)
            axes.set_ylim(bottom=0)
    return picture(
        path,
        f"{summary.label}: SPADE and its factors by user activity and item popularity.",
        "sources",
    )
