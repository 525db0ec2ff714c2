"""Placing one user's candidates, to show why a hit scores what it does."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.analysis.example_records import RANK_PREFIX, UserPlane
from spade_eval.analysis.hits import find_new_hits
from spade_eval.core.items import titles_of
from spade_eval.core.lists import Lists
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.metrics.geometry import RELATIVE_TOLERANCE, counted_on, full_planes
from spade_eval.metrics.options import SpadeOptions
from spade_eval.runtime.errors import InputError, examples

EXAMPLES_TRIED, FRONT_POINTS = 20, 4


class NoPlane(InputError):
    """SPADE is not defined for a user."""


def row_of(split: Split, user: str) -> int:
    if (row := split.users.index(user).as_py()) < 0:
        raise InputError(
            f"{user!r} is not a test user; test has, for example, "
            f"{examples(split.users[:4].to_pylist())}"
        )
    return row


def explain_user(
    split: Split,
    user: str,
    lists: Mapping[str, Lists],
    options: SpadeOptions,
    items: pa.Table | None = None,
) -> UserPlane:
    """The user's plane, with the hits of any of the lists marked."""
    row = row_of(split, user)
    plane = full_planes(counted_on(split, options), split.history[[row]], options)
    if not plane.has_plane[0]:
        raise NoPlane(
            f"user {user!r} has no plane, and so no SPADE: their history is empty, or makes no "
            "item more similar than another"
        )
    x, y, front = plane.popularity, plane.similarity[0], plane.fronts
    dx, dy = x[:, None] - front.x, y[:, None] - front.y
    nearest = ((1 - options.weight) * dx**2 + options.weight * dy**2).argmin(axis=1)
    titles, ids = titles_of(items), split.items.to_pylist()
    points = pd.DataFrame(
        {
            "item": ids,
            "title": [titles.get(item, item) for item in ids],
            "popularity": x,
            "similarity": y,
            "distance": plane.distance[0],
            "front_popularity": front.x[nearest],
            "front_similarity": front.y[nearest],
            "on_front": (np.hypot(dx, dy) <= RELATIVE_TOLERANCE).any(axis=1),
            "held_out": split.without_repeats().test[row].toarray()[0] > 0,
        }
    )
    for name, one in lists.items():
        ranks = {item: place + 1 for place, item in enumerate(one.items[row].tolist())}
        points[RANK_PREFIX + name] = points.index.map(ranks.get).astype("Int32")
    listed = points[[RANK_PREFIX + name for name in lists]].notna().any(axis=1)
    points["marked"] = points.held_out & listed
    seen = split.history[row].indices
    profile = [ids[item] for item in (*seen, *split.test[row].indices)]
    candidates = points.drop(index=seen).reset_index(drop=True)
    marked_as = f"hits of {next(iter(lists))}" if len(lists) == 1 else "hits of any model"
    return UserPlane(candidates, user, marked_as, label_shares(items, profile), options.weight)


def label_shares(items: pa.Table | None, profile: list[str]) -> dict[str, float]:
    if items is None or "labels" not in items.column_names:
        return {}
    wanted = set(profile)
    rows = zip(items["item"].to_pylist(), items["labels"].to_pylist(), strict=True)
    labelled = {(item, label) for item, labels in rows if item in wanted for label in labels or ()}
    counts = Counter(sorted(label for _, label in labelled))
    return {label: count / len(profile) for label, count in counts.most_common()}


def example_user(context: Context, lists: Lists) -> str:
    """A user whose hits lie far from the front in total, and whose front shows as a line."""
    split, options = context.split, context.options
    hits, has_plane = find_new_hits(split, lists, lists.items.shape[1]), context.has_plane(options)
    totals = np.bincount(hits.users, context.distance(options)[hits.entries], len(has_plane))
    order = np.argsort(np.where(has_plane, -totals.round(12), 1), kind="stable")
    rows = order[: np.clip((totals > 0).sum(), 1, EXAMPLES_TRIED)]
    fronts = full_planes(counted_on(split, options), split.history[rows], options).fronts
    return split.users[rows[(np.diff(fronts.starts) >= FRONT_POINTS).argmax()]].as_py()
