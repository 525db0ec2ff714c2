"""The reference curve, and each model's curve with its lists as a point."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from spade_eval.analysis.summary import Summary, display_name
from spade_eval.report.document import Picture
from spade_eval.report.style import LARGE, Style, panels, picture, styles_of

CURVE = {"color": "k", "linewidth": 2}
CURVES = (
    "A coloured curve is the same for another model, which is more serendipitous where its curve "
    "is higher. The model lift compares the two at the small dot on it. A dotted rise is what "
    "re-ranking could add. "
)
METHOD = {"linestyle": "--", "linewidth": 1.2, "markersize": 3.5}
POINT = {"linestyle": "none", "markersize": 7, "clip_on": False, "zorder": 3}


def draw_lift(path: Path, summary: Summary) -> Picture:
    """Accuracy against SPADE. What lies under a curve is to be had by giving up accuracy."""
    reference = summary.about.short_reference
    frame = replace(LARGE, top=0.15)
    with panels(path, "", 1, lift_legend(summary), frame=frame, dpi=220) as (axes,):
        plot_lift(axes, summary)
    return picture(
        path,
        f"The black curve is the SPADE that re-ranking gets out of the reference, {reference}, at "
        "each accuracy. "
        + ("" if summary.model_lift.empty else CURVES)
        + "A dashed line is a method's curve, and its small marks are its settings. "
        * bool(summary.about.methods)
        + "A point is a model's lists as they are, and its bars are 95% intervals.",
        "lift",
    )


def lift_on(axes: Any, summary: Summary) -> None:
    """The same on a user's axes, in their own style."""
    plot_lift(axes, summary)
    legend = lift_legend(summary)
    handles = [Line2D([], [], **style) for style in legend.values()]
    box = axes.legend(handles, ["name"] * len(legend), fontsize="small")
    for text, name in zip(box.get_texts(), legend, strict=True):
        text.set(text=name, parse_math=False, usetex=False)


def plot_lift(axes: Any, summary: Summary) -> None:
    models, methods = _styles(summary)
    styles = models, _checks(summary)
    for (is_check, name), own in summary.lift_points.groupby(["is_check", "algorithm"], sort=False):
        if style := styles[bool(is_check)].get(name):
            x, y = own.itertuples()
            bars = [x.ci_low, x.ci_high], [y.value] * 2, [x.value] * 2, [y.ci_low, y.ci_high]
            axes.plot(*bars, color=style["color"], linewidth=1, alpha=0.6)
            axes.plot(x.value, y.value, **POINT, **style)
            if not is_check and name in list(summary.model_lift.get("algorithm", [])):
                curve = summary.model_curves[summary.model_curves.algorithm == name]
                line = {"color": style["color"], "linewidth": 1.2, "zorder": 0.9}
                axes.plot(curve.ndcg.to_numpy(), curve.curve_spade.to_numpy(), **line)
                top = np.interp(x.value, curve.ndcg, curve.curve_spade)
                axes.plot([x.value] * 2, [y.value, top], ":", **line)
                compared = summary.model_lift.set_index("algorithm").loc[name]
                axes.plot(compared.ndcg, compared.spade, ".", markersize=6, **line)
    for name, style in methods.items():
        own = summary.method_curves[summary.method_curves.algorithm == name]
        axes.plot(
            own.ndcg.to_numpy(), own.curve_spade.to_numpy(), **style | METHOD | {"marker": ""}
        )
        axes.plot(own.ndcg.to_numpy(), own.spade.to_numpy(), **style | METHOD | {"linestyle": ""})
    _curve(axes, summary)
    axes.set(
        xlabel=f"Accuracy (NDCG, top {summary.k})", ylabel=f"Serendipity (SPADE, top {summary.k})"
    )
    axes.set_ylim(bottom=0)
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])


def lift_legend(summary: Summary) -> dict[str, Style]:
    styles, methods = _styles(summary)
    points = {summary.about.name_of(name): style for name, style in styles.items()}
    points |= {f"{display_name(n)} (for comparison)": own for n, own in _checks(summary).items()}
    lines = {name + " (method)" * (name in points): METHOD | one for name, one in methods.items()}
    return {name: POINT | one for name, one in points.items()} | lines | {"Reference curve": CURVE}


def _styles(summary: Summary) -> tuple[dict[str, Style], dict[str, Style]]:
    """The models' and the methods'. Lists of just one method are only a mark on its line."""
    algorithms, methods = summary.comparison.algorithms, summary.about.methods
    styles = styles_of([*algorithms, *methods])
    members = [name for own in methods.values() for name in own]
    models = {name: styles[name] for name in algorithms if members.count(name) != 1}
    return models, {name: styles[name] for name in methods}


def _curve(axes: Any, summary: Summary) -> None:
    right = 1.06 * max(summary.curve.ndcg.max(), axes.dataLim.x1) or 1
    x, y = list(summary.curve.ndcg), list(summary.curve.reference_spade)
    axes.fill_between([0, *x, right], [y[0], *y, y[-1]], color="#EDEDED", zorder=0)
    axes.plot([0, *x, right], [y[0], *y, y[-1]], "k:", linewidth=1, zorder=1)
    axes.plot(x, y, zorder=1, **CURVE)
    axes.set_xlim(0, right)


def _checks(summary: Summary) -> dict[str, Style]:
    """The baselines as the checks measured them, unless they are among the models."""
    styles = styles_of(list(dict.fromkeys(summary.checks.baselines.get("algorithm", []))))
    return {
        name: style | {"fillstyle": "none"}
        for name, style in styles.items()
        if name in summary.further_baselines
    }
