"""One user's candidates in the popularity-similarity plane, and their stored form."""

from dataclasses import dataclass

import pandas as pd

from spade_eval.analysis.summary import read_frame, write_frame
from spade_eval.atomic import PathLike
from spade_eval.core.store import read_details

RANK_PREFIX = "rank in "


@dataclass(frozen=True)
class Plane:
    points: pd.DataFrame
    """item, title, popularity, similarity, distance, front_popularity, front_similarity (the
    nearest front point), on_front, held_out, marked, and a rank column for each algorithm."""
    user: str
    marked_as: str
    """What the marked items are."""
    label_shares: dict[str, float]
    """For the user's commonest labels, the share of their history and held-out items."""


def write_plane(path: PathLike, plane: Plane) -> None:
    write_frame(path, plane.points, {k: v for k, v in vars(plane).items() if k != "points"})


def read_plane(path: PathLike) -> Plane:
    return Plane(read_frame(path), **read_details(path))
