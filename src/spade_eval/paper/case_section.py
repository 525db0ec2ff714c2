"""The case studies' pictures and table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from spade_eval.analysis.example_records import UserPlane
from spade_eval.report.document import Picture, Table, cells, listing
from spade_eval.report.plane_figure import MAX_LABELS, draw_plane

HEADER = ["User", "Item", "Share", "Seed", "Popularity", "Similarity", "Distance"]
HEADER += ["Place by distance"]


def case_study_blocks(
    folder: Path, label: str, cases: pd.DataFrame, planes: Sequence[UserPlane]
) -> list[Table | Picture]:
    """A picture of each plane, and one table of all the cases, as `study_cases` gave them."""
    if cases.empty:
        return []
    placed = cases[cases.problem == ""]
    blocks: list[Table | Picture] = []
    for position, plane in enumerate(planes, 1):
        [item] = plane.points.item[plane.points.marked]
        case = placed[(placed.user == plane.user) & (placed.item == item)].iloc[0]
        shares = dict(islice(plane.label_shares.items(), MAX_LABELS - 1))
        shares[case.label] = case.label_share
        about = (
            f" in seed {case.seed}: {case.title} is held out, and {case.label_share:.1%} of the "
            f"user's items are {case.label}"
        )
        shown = replace(plane, label_shares=shares)
        blocks.append(
            draw_plane(folder / f"case-study-{position}", shown, f"{label}, all ratings", about)
        )
    rows = [
        cells(
            *(r.user, r.title, f"{r.label} {r.label_share:.1%}", r.seed),
            *(r.popularity, r.similarity, r.distance, f"{r.place:.0f} of {r.n_held_out:.0f}"),
        )
        for r in placed.sort_values(["user", "item"], kind="stable").itertuples()
    ]
    notes = [
        f"{title} is left out in seed {listing([str(seed) for seed in own.seed])}: {problem}."
        for (title, problem), own in cases[cases.problem != ""].groupby(["title", "problem"])
    ]
    caption = "The case studies in each seed, on all ratings."
    return [*blocks, Table(caption, HEADER, rows, 3, notes)]
