"""The case studies' pictures and table."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from spade_eval.analysis.plane import Plane
from spade_eval.report.document import Picture, Table, cells
from spade_eval.report.plane_figure import MAX_LABELS, draw_plane


def case_study_blocks(
    folder: Path, label: str, cases: pd.DataFrame, planes: Sequence[Plane]
) -> list[Table | Picture]:
    if cases.empty:
        return []
    blocks: list[Table | Picture] = []
    for position, plane in enumerate(planes, 1):
        case = cases[cases.user == plane.user].iloc[0]
        shares = dict(islice(plane.label_shares.items(), MAX_LABELS - 1)) | {
            case.label: case.label_share
        }
        about = (
            f": {case.title} is held out, and {case.label_share:.1%} of the "
            f"user's items are {case.label}"
        )
        shown = Plane(plane.points, plane.user, plane.marked_as, shares)
        blocks.append(
            draw_plane(folder / f"case-study-{position}", shown, f"{label}, all ratings", about)
        )
    rows = [
        cells(
            *(r.user, r.title, f"{r.label} {r.label_share:.1%}", r.seed),
            *(r.popularity, r.similarity, r.distance, f"{r.place} of {r.n_held_out}"),
        )
        for r in cases.sort_values("user", kind="stable").itertuples()
    ]
    header = [
        "User",
        "Item",
        "Share",
        "Seed",
        "Popularity",
        "Similarity",
        "Distance",
        "Place by distance",
    ]
    return [*blocks, Table("The case studies in each seed, on all ratings.", header, rows, 3)]
