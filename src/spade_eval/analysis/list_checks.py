"""Signs that a sound model's lists were turned round, or given to the wrong users.

Each takes evidence that the lists are good ones in the wrong place, so a weak model shows neither.
"""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import svds

from spade_eval.analysis.hits import find_hits
from spade_eval.core.lists import LONGEST_END, Lists, head_tail_hits
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.models.popularity import Popularity
from spade_eval.runtime.messages import Message

PROBED_USERS, PROBED_DEPTH = 2_000, 30
CLEAR_ERRORS, CLEAR_RATIO = 4, 1.4
"""Hits are clearly more if they lead by this many standard errors, and by this factor."""
SORTED = 0.7
"""The rank correlation from which lists count as sorted by a quantity."""
ENOUGH_LISTS, TASTES, TASTE_USERS = 100, 32, 5_000
MOST_SHARED, LEAST_COHERENCE, NO_FIT = 0.4, 0.35, 0.2


def check_lists(context: Context, lists: Mapping[str, Lists]) -> dict[str, Message]:
    """For each model that looks broken, the evidence and its likely cause."""
    warnings = {}
    for name, one in lists.items():
        rows = _some(np.flatnonzero(one.items[:, 0] >= 0), PROBED_USERS)
        if warning := _reversed(context, one, rows) or _of_others(context.split, one, rows):
            warnings[name] = warning
    return warnings


def _some(rows: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def _reversed(context: Context, lists: Lists, rows: np.ndarray) -> Message | None:
    split, items = context.split, lists.items[rows]
    # A few places cannot show what deeper lists were sorted by, so then only those places count.
    whole = lists.ends if items.shape[1] >= LONGEST_END else None
    ends = whole or head_tail_hits(split.test, rows[np.nonzero(items >= 0)[0]], items[items >= 0])
    front, back = ends.front_hits, ends.back_hits
    if back - front <= CLEAR_ERRORS * np.sqrt(ends.squared_gaps) or back < CLEAR_RATIO * front:
        return None
    # A model that predicts ratings puts obscure items first, but its lists do not end well either.
    probed, size = split.of(rows), round(ends.places / ends.lists)
    popular = find_hits(probed, Popularity().lists_for(probed, size), size)
    if back / ends.places < len(popular.users) / (size * len(rows)):
        return None
    # Hits also gather at the back of lists that put far or rare items first on purpose.
    items = items[:, :PROBED_DEPTH]
    counts = np.append(split.item_counts, np.nan)[np.minimum(items, len(split.items))]
    if _rise(counts) > SORTED or _rise(-context.place(rows, items).distance) > SORTED:
        return None
    first, last = front / ends.places, back / ends.places
    return Message(
        "lists-reversed",
        f"Its hits gather at the end of the lists: {last:.1%} of the last places "
        f"hold one, and {first:.1%} of the first. It looks as if the lists are "
        "ranked the wrong way round, as when the score is a distance. Negate the score, or give "
        "ranks with 1 as the best.",
        first=first,
        last=last,
    )


def _rise(values: np.ndarray) -> float:
    """Spearman's correlation of each list's values with their places, pooled. NaN is no item."""
    known = np.isfinite(values)
    middle = (known.sum(axis=1, keepdims=True) - 1) / 2
    places = (known.cumsum(axis=1) - 1 - middle)[known]
    ranks = (values.argsort(axis=1, kind="stable").argsort(axis=1) - middle)[known]
    return float(places @ ranks / max(places @ places, 1))


def _of_others(split: Split, lists: Lists, rows: np.ndarray) -> Message | None:
    if len(rows) < ENOUGH_LISTS or min(split.train.shape) <= TASTES:
        return None
    items, n_items = lists.items[rows, :PROBED_DEPTH], len(split.items)
    listed, test, history = _matrix(items, n_items), split.test[rows], split.history[rows]
    times = listed.getnnz(axis=0).astype(float)
    if not listed.nnz or times @ times > MOST_SHARED * listed.nnz * len(rows):
        return None
    own = listed.multiply(test).getnnz(axis=1)
    shuffled = listed.getnnz(axis=1) * (test @ times) / np.maximum(listed.nnz - history @ times, 1)
    if (lead := own - CLEAR_RATIO * shuffled).sum() > 2 * np.sqrt(lead @ lead):
        return None
    # Random lists also score the same when shuffled between users. But the items of a random list
    # are not alike, so require that the two halves of each list agree.
    vectors = _item_vectors(split.train)
    odd, even = (_tastes(_matrix(items[:, start::2], n_items) @ vectors) for start in (0, 1))
    coherence = (odd * even).sum(axis=1).mean()
    fit = ((odd + even) / 2 * _tastes(history @ vectors)).sum(axis=1)
    error = fit.std() / np.sqrt(len(fit))
    if coherence < LEAST_COHERENCE or not -NO_FIT < fit.mean() < NO_FIT / 2 - error:
        return None
    return Message(
        "lists-of-other-users",
        "Each list follows a taste, but not that of its user's history, and the lists do about "
        f"as well when they are shuffled between users: {shuffled.mean():.2f} hits in the top "
        f"{items.shape[1]}, against {own.mean():.2f}. It looks as if they belong to other users, "
        "as when user ids are row numbers or are shifted by one. Check a few of them by title.",
        hits=own.mean(),
        shuffled_hits=shuffled.mean(),
    )


def _matrix(items: np.ndarray, n_items: int) -> csr_matrix:
    known = (items >= 0) & (items < n_items)
    cells = np.nonzero(known)[0], items[known]
    return csr_matrix((np.ones(known.sum()), cells), (len(items), n_items))


def _item_vectors(train: csr_matrix) -> np.ndarray:
    """Unit vectors that lie close for items with the same users."""
    pairs = train[_some(np.arange(train.shape[0]), TASTE_USERS)]
    by_item, by_user = (np.maximum(pairs.getnnz(axis=axis), 1) ** -0.5 for axis in (0, 1))
    scaled = pairs.multiply(by_user[:, None]).multiply(by_item).tocsr()
    start = np.random.default_rng(0).random(min(scaled.shape))
    _, strengths, vectors = svds(scaled, TASTES, v0=start)
    return _unit(vectors.T * strengths)


def _tastes(sums: np.ndarray) -> np.ndarray:
    """The direction in which each row differs from the usual one."""
    directions = _unit(sums)
    return _unit(directions - directions.mean(axis=0))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
