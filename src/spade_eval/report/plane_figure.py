"""The paper's picture: one user's plane."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spade_eval.analysis.plane import Plane
from spade_eval.report.document import Picture
from spade_eval.report.style import BLUE, ORANGE, VERMILLION, drawable, drawing, picture

MAX_TITLES = 10
MAX_LABELS = 5
ROOM = 0.034
"""What a number needs on each side, in the units of the axes."""


def draw_plane(path: Path, plane: Plane, label: str, about: str = "") -> Picture:
    points = plane.points
    front = points[points.on_front].sort_values("popularity")
    held_out = points[points.held_out & ~points.marked]
    marked = points[points.marked].sort_values("distance", ascending=False, kind="stable")
    with drawing(path, 9.6, 5.5) as figure:
        axes = figure.add_axes((0.07, 0.1, 0.47, 0.82))
        axes.plot(
            points.popularity,
            points.similarity,
            ".",
            color="#BBBBBB",
            markersize=3,
            rasterized=True,
            label="candidates",
        )
        axes.plot(
            front.popularity,
            front.similarity,
            "o:",
            color=BLUE,
            linewidth=0.8,
            markersize=6,
            label="Pareto front",
        )
        axes.plot(
            held_out.popularity,
            held_out.similarity,
            "D",
            color=ORANGE,
            markersize=3.5,
            label="other held-out items",
        )
        for hit in marked.itertuples():
            ends = [hit.popularity, hit.front_popularity], [hit.similarity, hit.front_similarity]
            axes.plot(*ends, color=VERMILLION, linewidth=1)
        name = drawable(plane.marked_as, "hits")
        axes.plot(
            marked.popularity, marked.similarity, "*", color=VERMILLION, markersize=11, label=name
        )
        _number(axes, points, marked)
        title = f"{drawable(label, '', 40)}: user {drawable(plane.user, '(see caption)', 24)}"
        axes.set(xlabel="Popularity", ylabel="Similarity to the history", title=title)
        axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), aspect="equal")
        figure.legend(loc="upper left", bbox_to_anchor=(0.56, 0.94))
        figure.text(0.572, 0.74, "\n".join(_side_text(plane, marked)), va="top", linespacing=1.45)
    caption = (
        f"{label}, user {plane.user}{about}. Each star is joined to its "
        "nearest point of the front; "
        "the length of that line is its distance."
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
        axes.annotate(
            str(number), star, spot, ha="center", va="center", weight="bold", arrowprops=leader
        )


def _side_text(plane: Plane, marked: pd.DataFrame) -> list[str]:
    lines = ["Distance from the front" if len(marked) else "No hits"]
    for number, hit in enumerate(marked.head(MAX_TITLES).itertuples(), 1):
        by_id = drawable(f"item {hit.item}", "(see table)")
        name = by_id if hit.title == hit.item else drawable(hit.title, by_id)
        lines.append(f"{number}.  {hit.distance:.3f}  {name}")
    if len(marked) > MAX_TITLES:
        lines.append(f"and {len(marked) - MAX_TITLES} nearer ones")
    if plane.label_shares:
        lines += ["", "Share of the user's items"]
        for label, share in islice(plane.label_shares.items(), MAX_LABELS):
            lines.append(f"{share:.1%}  {drawable(label, '(a label in another script)')}")
    return lines
