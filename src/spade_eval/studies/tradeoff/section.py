"""The trade-off study's section."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from spade_eval.report.document import Picture, Section, Table, cells, listing
from spade_eval.report.markup import write_csv
from spade_eval.report.style import BLUE, drawable, panels, picture, styles_of
from spade_eval.runtime.messages import Message
from spade_eval.studies.deep import compare_at
from spade_eval.studies.tradeoff.measure import CHOSEN, Tradeoff, relative_changes


def _label(axes: Any, points: pd.DataFrame) -> None:
    """Name each strength that is not on top of the last one named."""
    scaled, last = points / (points.max() - points.min()), None
    for strength, point in points.iterrows():
        if last is None or (scaled.loc[strength] - scaled.loc[last]).abs().max() > 0.08:
            axes.annotate(strength, point, xytext=(7, 1), textcoords="offset points", fontsize=8)
            last = strength


def _draw(path: Path, title: str, values: pd.DataFrame, changes: pd.DataFrame) -> Picture:
    curve, relative = values.drop(index=CHOSEN), changes.drop(index=CHOSEN, columns="hit_rate")
    styles = styles_of(list(relative.columns))
    with panels(path, drawable(title, "Re-ranking", 80), 2, styles) as (left, right):
        left.plot(curve.ndcg, curve.spade, "o-", color=BLUE)
        _label(left, curve[["ndcg", "spade"]])
        left.plot(*values.loc[CHOSEN, ["ndcg", "spade"]], "*", color="k", markersize=11)
        left.set(xlabel="NDCG", ylabel="SPADE")
        left.margins(0.12)
        left.locator_params(nbins=5)
        for metric, style in styles.items():
            right.plot(list(relative.index), 100 * relative[metric], linewidth=1.2, **style)
        right.axhline(0, color="k", linewidth=0.6)
        right.set(xlabel="Strength", ylabel="Change (%)")
        right.tick_params(axis="x", labelsize=7)
    caption = (
        f"{title}. Left: each point is a strength; the star is the one chosen on validation "
        "users. Right: every measure's change."
    )
    return picture(path, caption)


def tradeoff_section(
    folder: Path,
    labels: Mapping[str, str],
    tradeoffs: Mapping[str, Sequence[Tradeoff]],
    model: str,
    k: int,
) -> Section:
    """From each data set's `tradeoff_split` in every seed."""
    blocks: list[str | Table | Picture] = []
    findings, frames = [], []
    for dataset, own in tradeoffs.items():
        comparison = compare_at([one.scores for one in own], k)
        values, changes = relative_changes(comparison, k)
        title = f"{labels[dataset]}: {model} re-ranked, K = {k}"
        blocks.append(_draw(folder / dataset, title, values, changes))
        rows = [cells(strength, *row) for strength, row in values.iterrows()]
        blocks.append(Table(f"{title}.", ["Strength", *values.columns], rows))
        gain = changes.loc[CHOSEN].dropna().map("{:+.1%}".format)
        others = [
            f"{metric} by {change}"
            for metric, change in gain.items()
            if metric.startswith("serendipity")
        ]
        text = (
            f"Re-ranking {model} on {labels[dataset]}, at the strengths chosen on validation users "
            f"({', '.join(f'{one.chosen:g}' for one in own)}), changes SPADE@{k} "
            f"by {gain.get('spade', 'n/a')} "
            f"and NDCG by {gain.get('ndcg', 'n/a')}."
            + (f" It changes {listing(others)}." if others else "")
        )
        facts = {"strengths": [one.chosen for one in own], "changes": changes.loc[CHOSEN].to_dict()}
        findings.append(Message("tradeoff", text, dataset=dataset, algorithm=model, **facts))
        frame = comparison.metrics[comparison.metrics.k == k].rename(
            columns={"algorithm": "strength"}
        )
        change = [changes.loc[r.strength, r.metric] for r in frame.itertuples()]
        frames.append(
            frame.assign(dataset=dataset, change=change)[["dataset", *frame.columns, "change"]]
        )
    write_csv(folder / "tradeoff.csv", pd.concat(frames))
    return Section("Trade-off", blocks, findings)
