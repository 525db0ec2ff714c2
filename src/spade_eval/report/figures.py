"""The figures about one data set."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from spade_eval.analysis.summary import Summary
from spade_eval.report.document import Picture
from spade_eval.report.style import drawable, panels, picture, styles_of

FAMILIES = {
    "spade": "SPADE, beside accuracy",
    "accuracy": "accuracy",
    "serendipity": "other serendipity measures",
    "surprise": "metrics that ignore relevance",
    "spread": "diversity and coverage",
}
FIGURE_FILES = tuple(
    f"{name}.{kind}"
    for name in ("ndcg-vs-spade", "groups", *(f"curves-{family}" for family in FAMILIES))
    for kind in ("png", "pdf")
)
"""What `draw_figures` can write. A folder is checked for these names before any work."""


def draw_figures(folder: Path, summary: Summary) -> list[Picture]:
    comparison = summary.comparison
    values = comparison.metrics.groupby("metric").value
    families: dict[str, list[str]] = {}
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
    return pictures


def _title(summary: Summary, subject: str) -> str:
    return f"{drawable(summary.label, summary.name, 50)}: {subject}"


def _curves(path: Path, summary: Summary, family: str, metrics: list[str]) -> Picture:
    comparison, subject = summary.comparison, FAMILIES.get(family, family)
    styles = styles_of(comparison.algorithms)
    curves = comparison.metrics.groupby(["metric", "algorithm"])
    with panels(path, _title(summary, subject), len(metrics), styles) as grid:
        for axes, metric in zip(grid, metrics, strict=True):
            for algorithm, style in styles.items():
                if (metric, algorithm) in curves.groups:
                    rows = curves.get_group((metric, algorithm))
                    k, value, low, high = rows[["k", "value", "ci_low", "ci_high"]].to_numpy().T
                    axes.plot(k, value, markevery=max(len(k) // 6, 1), linewidth=1.3, **style)
                    axes.fill_between(k, low, high, color=style["color"], alpha=0.18, linewidth=0)
            axes.set(title=comparison.info[metric].title, xlabel="K")
            axes.xaxis.set_major_locator(
                MaxNLocator(4, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
            )
            axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return picture(
        path,
        f"{summary.label}: {subject}, against K. Bands are 95% bootstrap intervals over users.",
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
    with panels(path, _title(summary, f"K = {summary.k}"), 2, styles) as (left, right):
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
    return picture(path, caption)


def _groups(path: Path, summary: Summary) -> Picture:
    styles = styles_of(summary.comparison.algorithms)
    shown = [
        (by, m) for by in ("activity", "popularity") for m in ("spade", "hit_rate", "hit_distance")
    ]
    with panels(path, _title(summary, f"by group, K = {summary.k}"), len(shown), styles) as grid:
        for axes, (by, metric) in zip(grid, shown, strict=True):
            part = summary.breakdown[summary.breakdown.by == by]
            for algorithm, style in styles.items():
                rows = part[part.algorithm == algorithm]
                axes.plot(rows.group.to_numpy(), rows[metric].to_numpy(), linewidth=1.3, **style)
            label = "User activity" if by == "activity" else "Item popularity"
            axes.set(title=summary.comparison.info[metric].title, xlabel=label)
            axes.set_ylim(bottom=0)
    return picture(
        path, f"{summary.label}: SPADE and its factors by user activity and item popularity."
    )
