"""The paper's picture: one user's plane."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spade_eval.analysis.example_records import UserPlane
from spade_eval.report.document import Picture
from spade_eval.report.labels import Label, in_font, label
from spade_eval.report.style import (
    BLUE,
    LINE,
    ORANGE,
    VERMILLION,
    Frame,
    Style,
    drawable,
    panels,
    picture,
)

MAX_TITLES = 10
MAX_LABELS = 5
ROOM = 0.034
"""What a number needs on each side, in the units of the axes."""
SQUARE = Frame(4.2, 4.1, left=0.6, top=0.1, right=0.15)
ITEMS: Style = {"color": "#BBBBBB", "marker": ".", "markersize": 3, "linestyle": "none"}
FRONT: Style = {"color": BLUE, "marker": "o", "markersize": 5, "linestyle": ":", "linewidth": 0.8}
HELD_OUT: Style = {"color": ORANGE, "marker": "D", "markersize": 3.5, "linestyle": "none"}
MARKED: Style = {"color": VERMILLION, "marker": "*", "markersize": 11, "linestyle": "none"}


def draw_plane(path: Path, plane: UserPlane, subject: str, about: str = "") -> Picture:
    points, at = plane.points, ["popularity", "similarity"]
    marked = points[points.marked].sort_values("distance", ascending=False, kind="stable")
    legend = {"all items": ITEMS, "front of obvious items": FRONT, "other test items": HELD_OUT}
    legend[plane.marked_as if in_font(plane.marked_as) else "hits"] = MARKED
    title = f"{drawable(subject, '', 44)}: user {drawable(plane.user, '(see caption)', 24)}"
    with panels(path, title, 2, legend, frame=SQUARE) as (axes, side):
        axes.plot(*points[at].to_numpy().T, rasterized=True, **ITEMS)
        axes.plot(*points[points.on_front].sort_values("popularity")[at].to_numpy().T, **FRONT)
        axes.plot(*points[points.held_out & ~points.marked][at].to_numpy().T, **HELD_OUT)
        for hit in marked.itertuples():
            ends = [hit.popularity, hit.front_popularity], [hit.similarity, hit.front_similarity]
            axes.plot(*ends, color=VERMILLION, linewidth=1)
        axes.plot(*marked[at].to_numpy().T, **MARKED)
        _number(axes, points, marked)
        axes.set(xlabel="Popularity", ylabel="Similarity to the history")
        axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), yticks=np.linspace(0, 1, 6))
        _write(side, _side_text(plane, marked))
    length = (
        "the length of that line is its distance"
        if plane.weight == 0.5
        else f"as similarity has the weight {plane.weight:g} and popularity {1 - plane.weight:g}, "
        "its distance is not the length of that line"
    )
    caption = (
        f"{subject}: user {plane.user}{about}. Each star is joined to its nearest point of the "
        f"front; {length}."
    )
    return picture(path, caption)


def _number(axes: Any, points: pd.DataFrame, marked: pd.DataFrame) -> None:
    """Put each number on the nearest spot that is clear of points, lines and other numbers."""
    stars = marked[["popularity", "similarity"]].to_numpy()
    lines = np.linspace(stars, marked[["front_popularity", "front_similarity"]].to_numpy(), 40)
    taken = np.vstack([points[["popularity", "similarity"]], lines.reshape(-1, 2)])
    # The last column lies outside the plane, so there is always room.
    spots = np.mgrid[-0.02:1.045:0.01, -0.02:1.045:0.01].reshape(2, -1).T
    free = spots[KDTree(taken).query(spots, p=np.inf)[0] > ROOM]
    leader = {"arrowstyle": "-", "linewidth": 0.5, "color": "#444444", "shrinkA": 0, "shrinkB": 4}
    for number, star in enumerate(stars[:MAX_TITLES], 1):
        spot = free[np.linalg.norm(free - star, axis=1).argmin()]
        free = free[np.abs(free - spot).max(axis=1) > 1.5 * ROOM]
        axes.annotate(str(number), star, spot, ha="center", va="center", size=10, arrowprops=leader)


def _side_text(plane: UserPlane, marked: pd.DataFrame) -> list[tuple[str, Label | None]]:
    """Rows of a number and a name, or of a heading alone."""
    rows: list[tuple[str, Label | None]] = [
        ("Distance from the front" if len(marked) else "No hits", None)
    ]
    for number, hit in enumerate(marked.head(MAX_TITLES).itertuples(), 1):
        by_id = drawable(f"item {hit.item}", "(see table)", 36)
        name = f"item {hit.item}" if hit.title == hit.item else hit.title
        rows.append((f"{number}.  {hit.distance:.3f}", label(name, by_id, 40, 2)))
    if len(marked) > MAX_TITLES:
        rows.append((f"and {len(marked) - MAX_TITLES} nearer ones", None))
    if plane.label_shares:
        rows += [("", None), ("Share of the user's items", None)]
        for name, share in islice(plane.label_shares.items(), MAX_LABELS):
            rows.append((f"{share:.1%}", label(name, "(a label in another script)", 40, 2)))
    return rows


def _write(side: Any, rows: list[tuple[str, Label | None]]) -> None:
    """Fill the panel from its top, with the lines closer together if there are many."""
    side.set_axis_off()
    heights = np.array([0.3 + (name.height if name else 1) for _, name in rows])
    inches = SQUARE.height - SQUARE.top - SQUARE.bottom
    step = min(1.1 * LINE, (SQUARE.height - 0.2) / heights.sum()) / inches
    for (start, name), y in zip(rows, 1 - step * (heights.cumsum() - heights), strict=True):
        side.text(-0.14, y, start, va="top", linespacing=1.1)
        if name:
            name.put_on(side.text(0.08, y, "", va="top", linespacing=1.1))
