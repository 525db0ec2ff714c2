"""Signs that a sound model's lists were turned round, or have the wrong item or user ids.

Each takes evidence that the lists are good ones in the wrong place, so a weak model shows none.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import svds

from spade_eval.analysis.hits import candidates_of, find_hits
from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.core.lists import LONGEST_END, Lists, head_tail_hits
from spade_eval.core.masks import ENOUGH_TO_COMPARE
from spade_eval.core.pairs import column_counts
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.models.popularity import Popularity
from spade_eval.models.product import dense_product
from spade_eval.runtime.messages import Message

PROBED_USERS, PROBED_DEPTH = 2_000, 30
USERS_FOR_STAND_INS = 50_000
CLEAR_ERRORS, CLEAR_RATIO = 4, 1.4
"""Hits are clearly more if they lead by this many standard errors, and by this factor."""
SORTED = 0.7
"""The rank correlation from which lists count as sorted by a quantity."""
ENOUGH_LISTS, TASTES, TASTE_USERS = 100, 32, 5_000
MOST_SHARED, LEAST_COHERENCE, NO_FIT = 0.4, 0.35, 0.2
PERSONAL, IMPERSONAL = 0.55, 0.15
PROBED_ITEMS, COMMON_ITEMS, ENOUGH_STAND_INS, PRIOR_PAIRS = 50, 2_000, 4, 2


def check_lists(context: Context, lists: Mapping[str, Lists]) -> dict[str, Message]:
    """For each model that looks broken, the evidence and its likely cause."""
    split, warnings = context.split, {}
    many = _some(np.arange(len(split.users)), USERS_FOR_STAND_INS)
    for name, one in lists.items():
        rows = _some(np.flatnonzero(one.items[:, 0] >= 0), PROBED_USERS)
        warning = _stand_ins(split.of(many), one.of(many)) or _reversed(context, one, rows)
        if warning := warning or _unrelated_to_history(split, one, rows):
            warnings[name] = warning
    return warnings


def _some(rows: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def _stand_ins(split: Split, lists: Lists) -> Message | None:
    """A model skips the history, so the users who are shown an item never have it there.

    If they never have some other item there, and yet take it in test, that is the one meant.
    """
    ids, n_items = pa.concat_arrays([split.items, lists.unknown_ids]), len(split.items)
    listed = _matrix(lists.items[:, :PROBED_DEPTH], len(ids), np.float32)
    probed = np.argsort(-column_counts(listed), kind="stable")[:PROBED_ITEMS]
    users, in_history = listed[:, probed].T.tocsr(), column_counts(split.history)
    hits = split.test.multiply(listed[:, :n_items] if len(lists.unknown_ids) else listed)
    common = np.argsort(-in_history, kind="stable")[:COMMON_ITEMS]
    had, took = (dense_product(users, own[:, common]) for own in (split.history, split.test - hits))
    usual_had, usual_took = (
        np.outer(users @ part.getnnz(axis=1), counts[common] / max(part.nnz, 1))
        for part, counts in ((split.history, in_history), (split.test, split.test.getnnz(axis=0)))
    )
    # Minus the log of the chance that none of them has it, given how often they take it.
    surprise = (had == 0) * (PRIOR_PAIRS + took) * np.log1p(usual_had / (PRIOR_PAIRS + usual_took))
    meant, strength, by_chance = surprise.argmax(axis=1), surprise.max(axis=1), np.log(n_items)
    # A rule such as "only genres that are new to the user" keeps out many items, and not one.
    strength *= np.maximum(surprise - by_chance / 2, 0).sum(axis=1) < strength
    taken = took[np.arange(len(probed)), meant]
    strength *= taken > 3 * np.append(hits.getnnz(axis=0), 0)[np.minimum(probed, n_items)]
    if len(np.unique(meant[strength > by_chance + 1])) < ENOUGH_STAND_INS:
        return None
    best = strength.argmax()
    item, other = ids[probed[best]].as_py(), ids[common[meant[best]]].as_py()
    return _wrong_item_ids(
        f"Its items seem to stand for others: the users whose lists hold {item!r} have {other!r} "
        f"in test {taken[best]:.0f} times and never in their history, as if that item was meant.",
        listed=item,
        meant=other,
    )


def _wrong_item_ids(evidence: str, **values: str) -> Message:
    cause = "It looks as if the lists hold internal indices, or ids that were mapped back wrongly."
    return Message("wrong-item-ids", f"{evidence} {cause} Check a few of them by title.", **values)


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


def _unrelated_to_history(split: Split, lists: Lists, rows: np.ndarray) -> Message | None:
    """Lists with a taste that is not their user's: either the item ids or the users are wrong."""
    rows = rows[np.diff(split.history.indptr)[rows] > 0]
    if len(rows) < ENOUGH_USERS or min(split.train.shape) <= TASTES:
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
    vectors = _item_vectors(split.train)
    tastes = _tastes(history @ vectors)
    odd, even = (_tastes(_matrix(items[:, start::2], n_items) @ vectors) for start in (0, 1))
    fit = ((odd + even) / 2 * tastes).sum(axis=1)
    # How well a user's taste is told by the other users who are shown the same items. No id matters
    # here, so this is high for a good model with wrong item ids, and 0 for wrong users.
    weights = csr_matrix(listed.multiply(1 / np.maximum(times - 1, 1)))
    peers = weights @ (listed.T @ tastes) - np.asarray(weights.sum(axis=1)) * tastes
    personal = (_tastes(peers) * tastes).sum(axis=1).mean()
    is_known = times @ vectors.any(axis=1) > listed.nnz / 2  # Train shows nothing of new items.
    if personal >= PERSONAL and fit.mean() < NO_FIT / 2 and is_known:
        return _wrong_item_ids(
            "Users with like histories get like lists, as from a good model, but the listed items "
            "do not fit those histories. That also happens if the lowest scores were taken."
        )
    # Random lists also score the same when shuffled between users. But the items of a random list
    # are not alike, so require that the two halves of each list agree.
    coherence, error = (odd * even).sum(axis=1).mean(), fit.std() / np.sqrt(len(fit))
    if len(rows) < ENOUGH_LISTS or personal > IMPERSONAL or coherence < LEAST_COHERENCE:
        return None
    if not -NO_FIT < fit.mean() < NO_FIT / 2 - error:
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


def _matrix(items: np.ndarray, n_items: int, dtype: type = float) -> csr_matrix:
    items = np.sort(items, axis=1)
    known = (items >= 0) & (items < n_items)
    starts = np.append(0, known.sum(axis=1).cumsum())
    return csr_matrix((np.ones(starts[-1], dtype), items[known], starts), (len(items), n_items))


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


def list_shapes(split: Split, lists: Mapping[str, Lists], k: int) -> dict[str, dict[str, float]]:
    """For each model, the shares of its lists that are `short` of k, and that are the `same`."""
    shapes, room = {}, np.minimum(candidates_of(split), k)
    for name, one in lists.items():
        lengths = (one.items[:, :k] >= 0).sum(axis=1)
        if len(rows := np.flatnonzero(lengths)) < ENOUGH_TO_COMPARE:
            continue
        # One ranking for everyone still differs by what each user already has.
        listed = _matrix(one.items[rows, :k], len(split.items), np.float32)
        covered = listed.maximum(split.history if lengths.all() else split.history[rows])
        counts = column_counts(covered) * (column_counts(listed) > 0)
        common = np.argsort(-counts)[: int(np.median(lengths[rows]))]
        is_common = np.bincount(common, minlength=len(counts)).astype(np.float32)
        shapes[name] = {
            "short": float((lengths < room)[rows].mean()),
            "same": float((covered @ is_common == len(common)).mean()),
        }
    return shapes
