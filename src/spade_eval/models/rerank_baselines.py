"""Three published re-rankers, as baselines for a method that trades accuracy for serendipity.

Each picks greedily from a model's top 10 x K, with the scores s scaled to 0..1 for each user:

    mmr                  (1 - w) s + w x the mean distance to the items picked so far
    sog                  (1 - w) s + w / 3 x (that + the mean distance to the history + 1 - n / N)
    popularity_penalty   s / n^w

An item has n train users, and the most popular one N. A distance is 1 - cosine, of the features
where there are any, and otherwise of the items' train users.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.items import Features
from spade_eval.core.lists import Lists
from spade_eval.core.split import Split
from spade_eval.models.registry import RERANKED, WEIGHTS
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.limits import LEAST_DEPTH
from spade_eval.runtime.parallel import blocks, map_blocks

CELLS = 1 << 25
"""How many cosines are held at once."""


def require_choice(deep: Lists, table_k: int) -> Lists:
    if np.median((deep.items >= 0).sum(axis=1)) <= table_k:
        raise InputError(
            f"most lists to re-rank hold no more than {table_k} items, which leaves nothing to "
            f"choose; give each user's top {LEAST_DEPTH * table_k}"
        )
    return deep


def baseline_lists(
    split: Split, features: Features | None, deep: Lists, table_k: int, k: int
) -> dict[str, Lists]:
    """The top k of each re-ranker at each weight. The items keep the model's scores."""
    pool = deep.top(LEAST_DEPTH * table_k)
    depth = pool.items.shape[1]
    # A longer list goes on in the model's order.
    order = np.arange(min(k, deep.items.shape[1]), dtype=np.int16)
    places = {n: np.tile(order, (len(deep.items), 1)) for own in RERANKED.values() for n in own}
    vectors = features.matrix if features else split.train.T.tocsr()
    is_embedding = features is not None and not features.are_labels
    width = max(depth, vectors.shape[1]) if is_embedding else depth
    for rows in blocks(len(pool.items), CELLS // (depth * width)):
        lists = pool.of(rows)
        known = np.where(lists.items < len(split.items), lists.items, -1)
        cosines = _embedding_cosines if is_embedding else _set_cosines
        between, to_history = cosines(vectors, split.history[rows], known)
        s, n = _scaled(lists), np.append(split.item_counts, 0)[known]
        unexpected = 1 - to_history + 1 - n / split.item_counts.max()
        for method, names in RERANKED.items():
            for name, w in zip(names, WEIGHTS, strict=True):
                fixed, spread = {
                    "mmr": ((1 - w) * s, w),
                    "sog": ((1 - w) * s + w / 3 * unexpected, w / 3),
                    "popularity_penalty": (s / np.maximum(n, 1) ** w, 0.0),
                }[method]
                fixed[lists.items < 0] = -np.inf
                _pick(fixed, spread, between, min(k, depth), places[name][rows])
    return {
        name: replace(deep.at(own), notes=(), ends=None, deep=None) for name, own in places.items()
    }


def _scaled(lists: Lists) -> np.ndarray:
    scores, listed = lists.scores_or_ranks, lists.items >= 0
    low = scores.min(axis=1, keepdims=True, where=listed, initial=np.inf)
    above = np.subtract(scores, low, out=np.zeros(scores.shape), where=listed)
    span = above.max(axis=1, keepdims=True)
    return above / np.where(span > 0, span, 1)


@kernel
def _pick(
    fixed: np.ndarray, spread: float, between: np.ndarray, k: int, places: np.ndarray
) -> None:
    """The gain is `fixed` + `spread` x the mean distance to the earlier picks."""
    for user in range(len(fixed)):
        own, distances = fixed[user], np.zeros(fixed.shape[1])
        for rank in range(k):
            best, most, weight = -1, -np.inf, spread / max(rank, 1)
            for place in range(len(own)):
                gain = own[place] + weight * distances[place]
                if gain > most:
                    best, most = place, gain
            places[user, rank], own[best] = best, -np.inf
            for place in range(len(own)):
                distances[place] += 1 - between[user, best, place]


def _embedding_cosines(
    vectors: csr_matrix, history: csr_matrix, items: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Users x places x places, and the mean to the history. Without a vector, a cosine is 0."""
    norms = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    unit = csr_matrix(vectors.multiply(1 / np.where(norms > 0, norms, 1)), dtype=np.float32)
    listed = unit[items.ravel()].toarray().reshape(*items.shape, -1) * (items >= 0)[..., None]
    profile = (history @ unit).toarray() / np.maximum(history.getnnz(axis=1), 1)[:, None]
    return listed @ listed.transpose(0, 2, 1), np.einsum("upd,ud->up", listed, profile)


def _set_cosines(
    sets: csr_matrix, history: csr_matrix, items: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same for sets of labels or users. An item's overlaps are counted once for all lists."""
    slots = np.flatnonzero(items >= 0)
    entries = np.ones(len(slots), bool), (items.ravel()[slots], slots)
    slots_of = csr_matrix(entries, (sets.shape[0], items.size))
    matrices = rows_of(sets), rows_of(sets.T.tocsr()), rows_of(history), rows_of(slots_of)
    # The last entry is that of item -1.
    scale = np.append(np.maximum(sets.getnnz(axis=1), 1) ** -0.5, 0)
    found = np.zeros((*items.shape, items.shape[1]), np.float32), np.zeros(items.shape)
    map_blocks(
        lambda part: _overlaps(*matrices, scale, items, part.start, part.stop, *found),
        sets.shape[0],
        256,
        "re-ranking",
    )
    return found


@kernel
def _overlaps(
    members: Rows,
    holders: Rows,
    history: Rows,
    slots_of: Rows,
    scale: np.ndarray,
    items: np.ndarray,
    first: int,
    stop: int,
    between: np.ndarray,
    to_history: np.ndarray,
) -> None:
    """A slot is one place in one user's list."""
    for item in range(first, stop):
        slots = slots_of[1][slots_of[0][item] : slots_of[0][item + 1]]
        if len(slots) == 0:
            continue
        shared = np.zeros(len(scale), np.int32)
        for member in members[1][members[0][item] : members[0][item + 1]]:
            for other in holders[1][holders[0][member] : holders[0][member + 1]]:
                shared[other] += 1
        for slot in slots:
            user, place = divmod(np.int64(slot), items.shape[1])
            for at, listed in enumerate(items[user]):
                between[user, place, at] = shared[listed] * scale[listed] * scale[item]
            seen = history[1][history[0][user] : history[0][user + 1]]
            for other in seen:
                to_history[user, place] += shared[other] * scale[other] * scale[item] / len(seen)
