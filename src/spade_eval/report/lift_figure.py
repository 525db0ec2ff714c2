"""The reference curve, with every model on it."""

from pathlib import Path
from typing import Any

from spade_eval.analysis.summary import Summary, display_name
from spade_eval.report.document import Picture
from spade_eval.report.style import drawable, drawing, picture, styles_of

LEGEND_COLUMNS = 3


def draw_lift(path: Path, summary: Summary) -> Picture:
    """Accuracy against SPADE. What lies under the curve is to be had by giving up accuracy."""
    reference = summary.about.name_of(summary.about.reference)
    legend = 0.2 * -(-(len(summary.lift) + 3) // LEGEND_COLUMNS)
    height = 3.3 + legend
    with drawing(path, 5.2, height, dpi=180) as figure:
        axes = figure.add_axes((0.135, (0.55 + legend) / height, 0.84, 2.65 / height))
        handles = _models(axes, summary) + _baselines(axes, summary)
        right = 1.06 * max(summary.curve.ndcg.max(), axes.dataLim.x1) or 1
        x, y = list(summary.curve.ndcg), list(summary.curve.reference_spade)
        axes.fill_between([0, *x, right], [y[0], *y, y[-1]], color="#EDEDED", zorder=0)
        axes.plot([0, *x, right], [y[0], *y, y[-1]], "k:", linewidth=1, zorder=1)
        handles += axes.plot(x, y, "k-", linewidth=1.5, zorder=1, label="Reference curve")
        axes.set(xlabel=f"Accuracy (NDCG@{summary.k})", ylabel=f"SPADE@{summary.k}")
        axes.set_xlim(0, right)
        axes.set_ylim(bottom=0)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        names = [handle.get_label() for handle in handles]
        figure.legend(handles, names, loc="lower center", ncols=LEGEND_COLUMNS, columnspacing=1)
    return picture(
        path,
        f"The curve is the SPADE that {reference} gets by giving up accuracy. A model above it is "
        "more serendipitous, and not just less accurate. Bars are 95% intervals.",
    )


def _models(axes: Any, summary: Summary) -> list[Any]:
    comparison, handles = summary.comparison, []
    for place, (name, style) in enumerate(styles_of(comparison.algorithms).items(), 1):
        x, y = (comparison.estimate(name, metric, summary.k) for metric in ("ndcg", "spade"))
        if x and y:
            bars = [x.low, x.high], [y.value] * 2, [x.value] * 2, [y.low, y.high]
            axes.plot(*bars, color=style["color"], linewidth=1)
            label = drawable(summary.about.name_of(name), f"model {place}", 18)
            handles += _point(axes, x.value, y.value, label=label, **style)
    return handles


def _baselines(axes: Any, summary: Summary) -> list[Any]:
    """Popularity and Random as the checks measured them, unless they are among the models."""
    handles, table = [], summary.checks.baselines
    for name, style in styles_of([] if table.empty else ["popularity", "random"]).items():
        if name not in summary.comparison.algorithms:
            own = table[table.algorithm == name].set_index("metric").value
            label = f"{display_name(name)} (check)"
            handles += _point(axes, own.ndcg, own.spade, label=label, fillstyle="none", **style)
    return handles


def _point(axes: Any, x: float, y: float, **style: Any) -> list[Any]:
    return axes.plot(x, y, linestyle="none", markersize=7, clip_on=False, **style)
