"""The tuning study's section."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.hyperparameters import choices
from spade_eval.analysis.summary import display_name
from spade_eval.paper.claims import BASELINES, SERIOUS, baselines_at_bottom
from spade_eval.report.document import Picture, Section, Table, cells
from spade_eval.report.markup import write_by_dataset
from spade_eval.report.style import LARGE, drawable, panels, picture, styles_of
from spade_eval.runtime.messages import Message

HOLLOW = {"fillstyle": "none", "linestyle": "none"}


def _draw(
    path: Path, label: str, comparison: Comparison, tuned: Mapping[str, str], k: int
) -> Picture:
    styles = styles_of([name for name in comparison.algorithms if name not in tuned.values()])
    ndcg, spade = comparison.values("ndcg", k), comparison.values("spade", k)
    legend = {display_name(name): style | HOLLOW for name, style in styles.items()}
    title = f"{drawable(label, 'Data set')}: tuning, top {k}"
    with panels(path, title, 1, legend, frame=LARGE, dpi=180) as (axes,):
        for name, style in styles.items():
            axes.plot(ndcg[name], spade[name], markersize=7, **style, **HOLLOW)
            if after := tuned.get(name):
                ends = [ndcg[name], ndcg[after]], [spade[name], spade[after]]
                axes.plot(*ends, markersize=7, markevery=[1], linewidth=1, **style)
        axes.set(xlabel="NDCG", ylabel="SPADE")
        axes.set_ylim(bottom=0)
    caption = "each model as configured (hollow), joined to its tuned form (filled) if it has one"
    return picture(path, f"{label}: {caption}.")


def tuning_section(
    folder: Path,
    labels: Mapping[str, str],
    comparisons: Mapping[str, Comparison],
    records: Mapping[str, Mapping[str, Sequence[Mapping[str, Any]]]],
    tuned: Mapping[str, str],
    k: int,
) -> Section:
    """`tuned` names the tuned models; `records` has each seed's choice by data set and model."""
    blocks: list[str | Table | Picture] = []
    findings, frames = [], {}
    for dataset, comparison in comparisons.items():
        chosen = {tuned[model]: choices(own) for model, own in records[dataset].items()}
        shown = [comparison.values(metric, k) for metric in ("spade", "ndcg", "hit_rate")]
        rows = [
            cells(display_name(name), chosen.get(name, ""), *(values[name] for values in shown))
            for name in comparison.algorithms
        ]
        serious = [name for name in tuned if name not in BASELINES] or SERIOUS
        before = baselines_at_bottom(comparison, k, serious)
        after = baselines_at_bottom(comparison, k, [tuned.get(name, name) for name in serious])
        change = "does not change" if before.verdict == after.verdict else "changes"
        text = (
            f"Tuning {change} the verdict on claim 1 for {labels[dataset]}: '{before.verdict}' as "
            f"configured, '{after.verdict}' when tuned ({after.evidence})."
        )
        verdicts = {"configured": before.verdict, "tuned": after.verdict}
        findings.append(Message("tuning-verdict", text, dataset=dataset, **verdicts))
        header = ["Model", "Chosen (in how many seeds)", "SPADE", "NDCG", "Hit rate"]
        blocks.append(_draw(folder / dataset, labels[dataset], comparison, tuned, k))
        blocks.append(Table(f"{labels[dataset]}, K = {k}.", header, rows, 2))
        frame = comparison.metrics[comparison.metrics.k == k]
        frames[dataset] = frame.assign(chosen=frame.algorithm.map(chosen))
    write_by_dataset(folder / "tuning.csv", frames)
    return Section("Tuning", blocks, findings)
