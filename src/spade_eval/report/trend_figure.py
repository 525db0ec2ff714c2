"""The main metrics over the windows of a backtest."""

from pathlib import Path

import numpy as np

from spade_eval.analysis.summary import LIFTS, Summary
from spade_eval.report.backtest import window_frames
from spade_eval.report.document import Picture
from spade_eval.report.style import drawable, panels, picture, styles_of
from spade_eval.report.tables import SHORT_METRICS, title_of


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
    legend = {summary.about.name_of(name): style for name, style in styles.items()}
    title = f"{drawable(summary.label, summary.name, 50)}: by window, K = {summary.k}"
    with panels(path, title, len(metrics), legend) as grid:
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
