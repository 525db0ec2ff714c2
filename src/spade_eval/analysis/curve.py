"""The reference curve's lists: a reference model, re-ranked to give up accuracy for SPADE."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.analysis.hits import Hits, Values, candidates_of, find_hits, values_of
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import entry_of
from spade_eval.errors import InputError, counted
from spade_eval.limits import DEPTH
from spade_eval.metrics.base import Context
from spade_eval.metrics.geometry import counted_on, locate
from spade_eval.models.ranking import top_k
from spade_eval.parallel import blocks

STRENGTHS = (0, 0.25, 0.5, 1, 2, 4, 8, 16, 64)
THRESHOLDS = (0, 0.025, 0.05, 0.1, 0.2)
BLOCK_PAIRS = 5_000_000
"""Each block counts train anew, and takes about 100 bytes a pair."""


def short_lists(context: Context, reference: Lists, k: int) -> tuple[int, int]:
    """How many of the users with a plane have too short a list, and how many there are."""
    lengths = (reference.items[:, : DEPTH * k] >= 0).sum(axis=1)
    short = lengths < np.minimum(DEPTH * k, candidates_of(context.split))
    has_plane = context.has_plane(context.options)
    return int(short[has_plane].sum()), int(has_plane.sum())


def is_deep_enough(context: Context, reference: Lists, k: int) -> bool:
    """Short lists lower the curve, and so flatter every model. A minority may be short."""
    short, users = short_lists(context, reference, k)
    return 2 * short <= users


def require_depth(context: Context, reference: Lists, k: int) -> list[str]:
    """Refuse a shallow reference, and return a note if only some of its lists are short."""
    short, users = short_lists(context, reference, k)
    if not is_deep_enough(context, reference, k):
        raise InputError(
            f"the lift at K = {k} needs the reference's top {DEPTH * k} outside each history, but "
            f"{short:,} of its {users:,} lists are shorter. Give deeper lists, lower the table's "
            "K, or choose another reference"
        )
    return [f"reference: {counted(short, 'list')} shorter than {DEPTH * k}"] if short else []


def best_places(keys: np.ndarray, listed: np.ndarray, k: int) -> np.ndarray:
    """Each row's k listed places by falling key, the earlier first in a tie; then -1."""
    return top_k(np.where(listed, keys, -np.inf), csr_matrix(keys.shape), k)[0]


def at_places(values: np.ndarray, places: np.ndarray, padding: float = -1) -> np.ndarray:
    """Each row's values at the places that `best_places` chose."""
    return np.where(places >= 0, np.take_along_axis(values, places, axis=1), padding)


def curve_keys(distance: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """What each point of the curve ranks by. `distance` is users x ranks, and NaN for no item."""
    ranks = np.arange(1, distance.shape[1] + 1)
    known = np.maximum(np.isfinite(distance).sum(axis=1, keepdims=True), 1)
    distance = np.nan_to_num(distance)
    mean = distance.sum(axis=1, keepdims=True) / known
    relative = distance / np.where(mean > 0, mean, np.inf)
    for strength in STRENGTHS:
        yield f"strength {strength:g}", (1 + strength * relative) / np.sqrt(ranks)
    for threshold in THRESHOLDS:
        yield f"beyond {threshold:g}", (distance > threshold) * len(ranks) - ranks


def _distances(context: Context, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
    split, options = context.split, context.options
    users, places = np.nonzero((items >= 0) & (items < len(split.items)))
    shape = len(rows), len(split.items)
    pairs = csr_matrix((places + 1, (users, items[users, places])), shape=shape)
    # The axes stay counted on all users, though only some are placed.
    part = replace(
        split,
        users=split.users.take(rows),
        train=counted_on(split, options),
        history=split.history[rows],
        test=split.test[rows],
    )
    found = locate(part, replace(options, statistics="train"), pairs).distance
    distance = np.full(items.shape, np.nan)
    distance[users, pairs.data - 1] = found
    return distance


def curve_values(context: Context, reference: Lists, k: int) -> Iterator[tuple[str, Values]]:
    """Each point's name, and every user's SPADE and NDCG with its lists."""
    split, deep = context.split, reference.items[:, : DEPTH * k]
    nobody = np.empty((3, 0), np.int32)
    found = {name: [nobody] for name, _ in curve_keys(np.empty((0, 1)))}
    # No order of a list without a hit scores anything, so such users need no plane.
    with_hit = np.unique(find_hits(split, reference, DEPTH * k).users)
    for block in blocks(len(with_hit), BLOCK_PAIRS // deep.shape[1]):
        rows = with_hit[block]
        items = deep[rows]
        entries = entry_of(split.test, rows[:, None], items)
        for name, keys in curve_keys(_distances(context, rows, items)):
            top = at_places(entries, best_places(keys, items >= 0, k))
            users, places = np.nonzero(top >= 0)
            found[name].append(np.array([rows[users], places, top[users, places]], np.int32))
    for name, parts in found.items():
        values = values_of(context, Hits(*np.hstack(parts)), k)
        yield name, {metric: values[metric] for metric in ("spade", "ndcg")}
