"""The sensitivity study's section."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from spade_eval.report.document import Picture, Section, Table, cells, listing
from spade_eval.report.markup import write_by_dataset, write_csv
from spade_eval.report.style import Frame, drawable, panels, picture, styles_of
from spade_eval.runtime.messages import Message
from spade_eval.studies.sensitivity.measure import order_table

FACTORS = {
    "alpha": "Smoothing alpha",
    "weight": "Weight of similarity",
    "similarity": "Similarity",
    "statistics": "Source of the counts",
    "aggregate": "Over the hits",
    "sample": "Share of the users",
    "draw": "Seed",
    "primitive": "Primitive model",
}


def _finding(dataset: str, label: str, table: pd.DataFrame, agreement: pd.DataFrame) -> Message:
    # The configured setting is a row of every factor, and counts only once.
    spade = table[table.factor != "primitive"].round(12).drop_duplicates(list(table.columns[4:]))
    leaders = spade.iloc[:, 4:].idxmax(axis=1).value_counts()
    text = f"Sensitivity on {label}: the model with the highest SPADE is "
    text += listing([f"{name} in {count}" for name, count in leaders.items()])
    text += f" of {len(spade)} settings."
    if spade["mean tau"].notna().any():
        worst = spade.loc[spade["mean tau"].idxmin()]
        text += (
            f" The order moves most with {worst.factor} = {worst.setting} "
            f"(Kendall's tau {worst['mean tau']:.2f})."
            if worst["mean tau"] < 0.999
            else " No setting changes the order of the models."
        )
    others = agreement[
        (agreement.measure == "spade") & ~agreement.other.isin(["spade", "ndcg"])
    ].list_rho
    if others.notna().any():
        text += (
            " Over lists with a hit, SPADE's rank correlation with the other serendipity measures "
            f"runs from {others.min():+.2f} to {others.max():+.2f}."
        )
    facts = {"leaders": dict(leaders), "lowest_tau": spade["mean tau"].min()}
    return Message("sensitivity", text, dataset=dataset, **facts)


def _draw_factors(path: Path, label: str, table: pd.DataFrame, k: int) -> Picture:
    styles, factors = styles_of(list(table.columns[4:])), table.groupby("factor", sort=False)
    with panels(
        path, f"{drawable(label, 'Data set')}: sensitivity, top {k}", len(factors), styles, 4
    ) as grid:
        for axes, (factor, rows) in zip(grid, factors, strict=True):
            for name, style in styles.items():
                axes.plot(rows.setting.to_numpy(), rows[name].to_numpy(), linewidth=1.2, **style)
            axes.set(
                xlabel=FACTORS[factor], ylabel="Serendipity" if factor == "primitive" else "SPADE"
            )
            axes.set_ylim(bottom=0)
    return picture(
        path, f"{label}: SPADE as one choice changes, and serendipity by primitive model."
    )


def _draw_agreement(path: Path, label: str, agreement: pd.DataFrame) -> Picture:
    names = list(agreement.measure.unique())
    titles = {
        "model_tau": "Order of the models (Kendall's tau)",
        "list_rho": "Lists with a hit (Spearman's rho)",
    }
    title = f"{drawable(label, 'Data set')}: agreement between the measures"
    frame = Frame(4.2, 3.9, left=1.45, right=0.05, bottom=1.1)
    with panels(path, title, len(titles), {}, frame=frame) as both:
        for axes, column in zip(both, titles, strict=True):
            grid = agreement.pivot(index="measure", columns="other", values=column).loc[
                names, names
            ]
            axes.imshow(grid, cmap="RdBu", vmin=-1, vmax=1, aspect="auto")
            for (row, across), value in np.ndenumerate(grid.to_numpy()):
                text, colour = f"{value:.2f}".replace("0.", "."), "w" if abs(value) > 0.6 else "k"
                axes.text(across, row, text, ha="center", va="center", color=colour, size=8.5)
            slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            axes.set_xticks(range(len(names)), names, **slanted)
            axes.set_yticks(range(len(names)), names)
            axes.set_title(titles[column])
    caption = "how far the serendipity measures agree, with NDCG for reference; means over seeds"
    return picture(path, f"{label}: {caption}.")


def sensitivity_section(
    folder: Path, labels: Mapping[str, str], values: pd.DataFrame, agreement: pd.DataFrame, k: int
) -> Section:
    blocks: list[str | Table | Picture] = []
    findings, tables = [], {}
    over_seeds = agreement.groupby(["dataset", "measure", "other"], sort=False)
    agreement = over_seeds[["model_tau", "list_rho"]].mean().reset_index()
    for dataset, label in labels.items():
        table = tables[dataset] = order_table(values[values.dataset == dataset])
        own = agreement[agreement.dataset == dataset]
        caption = (
            f"{label}: SPADE@{k} (serendipity, for the primitive model), and Kendall's "
            "tau with the configured order."
        )
        rows = [
            cells(f, s, f"{mean:.2f}", f"{least:.2f}", *rest)
            for f, s, mean, least, *rest in table.to_numpy()
        ]
        blocks.append(_draw_factors(folder / f"{dataset}-factors", label, table, k))
        blocks.append(Table(caption, list(table.columns), rows, 2))
        blocks.append(_draw_agreement(folder / f"{dataset}-agreement", label, own))
        findings.append(_finding(dataset, label, table, own))
    write_by_dataset(folder / "sensitivity.csv", tables)
    write_csv(folder / "agreement.csv", agreement)
    return Section("Sensitivity", blocks, findings)
