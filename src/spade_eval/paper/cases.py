"""Case studies: a named user, tested with a named item held out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from spade_eval.analysis.example_records import UserPlane
from spade_eval.analysis.explain import explain_user
from spade_eval.core.items import titles_of
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import Split, build_split
from spade_eval.datasets.protocols import split_users
from spade_eval.metrics.options import SpadeOptions
from spade_eval.runtime.errors import InputError

COLUMNS = [
    *("user", "item", "title", "label", "label_share", "seed"),
    *("popularity", "similarity", "distance", "place", "n_held_out", "problem"),
]


def study_cases(
    core: Pairs,
    items: pa.Table | None,
    cases: Sequence[Mapping[str, str]],
    seeds: Sequence[int],
    options: SpadeOptions,
) -> tuple[pd.DataFrame, list[UserPlane]]:
    """A row per case and seed, and each case's first plane. A case not in the data has neither.

    `place` is the item's rank by distance among the user's held-out items. Where the user has
    no plane, the row has no numbers, and `problem` says why.
    """
    present = [
        case
        for case in cases
        if core.matrix(pa.array([case["user"]]), pa.array([case["item"]])).nnz
    ]
    rows, planes = [], dict[tuple[str, str], UserPlane]()
    for seed in seeds:
        for held_out in _rounds(present):
            split = build_split(**split_users(core, seed, held_out=held_out), repeats=False)
            for case in present:
                if held_out.get(case["user"]) == case["item"]:
                    row, plane = _study(split, case, options, items)
                    rows.append({**row, **case, "seed": seed})
                    if plane:
                        planes.setdefault((case["user"], case["item"]), plane)
    return pd.DataFrame(rows, columns=COLUMNS), list(planes.values())


def _rounds(cases: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """A split holds out one item a user. A second item gets a second split, and moves no other."""
    rounds: list[dict[str, str]] = []
    for user, item in dict.fromkeys((case["user"], case["item"]) for case in cases):
        if all(user in held_out for held_out in rounds):
            rounds.append({})
        next(held_out for held_out in rounds if user not in held_out)[user] = item
    return rounds


def _study(
    split: Split, case: Mapping[str, str], options: SpadeOptions, items: pa.Table | None
) -> tuple[dict[str, Any], UserPlane | None]:
    try:
        plane = explain_user(split, case["user"], {}, options, items)
    except InputError as error:
        title = titles_of(items).get(case["item"], case["item"])
        return {"title": title, "problem": str(error)}, None
    points = plane.points.assign(marked=plane.points.item == case["item"])
    [point], tested = points[points.marked].to_dict("records"), points[points.held_out]
    row = point | {
        "label_share": plane.label_shares.get(case["label"], 0.0),
        "place": int((tested.distance > point["distance"]).sum()) + 1,
        "n_held_out": len(tested),
        "problem": "",
    }
    return row, replace(plane, points=points, marked_as="the case study's item")
