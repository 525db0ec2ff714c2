"""Case studies: a named user, tested with a named item held out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from spade_eval.analysis.explain import explain_user
from spade_eval.analysis.plane import Plane
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split
from spade_eval.datasets.protocols import split_users
from spade_eval.metrics.options import SpadeOptions

COLUMNS = [
    *("user", "item", "title", "label", "label_share", "seed"),
    *("popularity", "similarity", "distance", "place", "n_held_out"),
]


def study_cases(
    core: Pairs,
    items: pa.Table | None,
    cases: Sequence[Mapping[str, str]],
    seeds: Sequence[int],
    options: SpadeOptions,
) -> tuple[pd.DataFrame, list[Plane]]:
    """A row per case and seed, and the first seed's planes. A case not in the data has neither.

    `place` is the item's rank by distance among the user's held-out items.
    """
    present = [
        case
        for case in cases
        if core.matrix(pa.array([case["user"]]), pa.array([case["item"]])).nnz
    ]
    rows, planes = [], []
    for seed in seeds if present else ():
        held_out = {case["user"]: case["item"] for case in present}
        split = build_split(**split_users(core, seed, held_out=held_out))
        for case in present:
            plane = explain_user(split, case["user"], {}, options, items)
            points = plane.points.assign(marked=plane.points.item == case["item"])
            [point], tested = points[points.marked].to_dict("records"), points[points.held_out]
            rows.append(
                {**point, **case}
                | {
                    "seed": seed,
                    "label_share": plane.label_shares.get(case["label"], 0.0),
                    "place": int((tested.distance > point["distance"]).sum()) + 1,
                    "n_held_out": len(tested),
                }
            )
            if seed == seeds[0]:
                planes.append(replace(plane, points=points, marked_as="the case study's item"))
    return pd.DataFrame(rows, columns=COLUMNS), planes
