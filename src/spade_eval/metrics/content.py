"""How listed items compare with the user's history, and with each other, by their features."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import blocks, map_blocks


class Content(NamedTuple):
    """Cosines per list position, clipped to [0, 1]. NaN where either side has no features."""

    best_cosine: np.ndarray
    profile_cosine: np.ndarray
    earlier_cosine: np.ndarray
    """The mean over the items higher in the list that have features."""


def compare_content(features: csr_matrix, history: csr_matrix, items: np.ndarray) -> Content:
    found = Content(*(np.full(items.shape, np.nan) for _ in Content._fields))
    some = (features[rows] for rows in blocks(features.shape[0], 10_000))  # to save memory
    norms = np.sqrt(np.concatenate([np.ravel(own.multiply(own).sum(axis=1)) for own in some]))
    values = features.data.astype(np.float64, copy=False)
    vectors = rows_of(features), values, norms, features.shape[1]
    seen, ranked = rows_of(history), np.require(items, np.int32, ["C", "W"])
    map_blocks(
        lambda users: _compare(*vectors, seen, ranked, users.start, users.stop, found),
        len(items),
        256,
        "item features",
    )
    return Content(*(np.clip(cosines, 0, 1) for cosines in found))


@kernel
def _compare(
    pattern: Rows,
    values: np.ndarray,
    norms: np.ndarray,
    width: int,
    history: Rows,
    ranked: np.ndarray,
    first: int,
    stop: int,
    found: Content,
) -> None:
    starts, columns = pattern
    vector = np.zeros(width)
    for user in range(first, stop):
        seen = history[1][history[0][user] : history[0][user + 1]]
        for other in seen:
            for at in range(starts[other], starts[other + 1]):
                vector[columns[at]] += values[at]
        profile_square = 0.0
        for other in seen:
            for at in range(starts[other], starts[other + 1]):
                profile_square += vector[columns[at]] ** 2
                vector[columns[at]] = 0.0
        for place in range(ranked.shape[1]):
            item = ranked[user, place]
            if not 0 <= item < len(norms) or norms[item] == 0:
                continue
            for at in range(starts[item], starts[item + 1]):
                vector[columns[at]] = values[at] / norms[item]
            best, total = -np.inf, 0.0
            for other in seen:
                if norms[other] > 0:
                    product = 0.0
                    for at in range(starts[other], starts[other + 1]):
                        product += vector[columns[at]] * values[at]
                    best, total = max(best, product / norms[other]), total + product
            n_earlier, to_earlier = 0, 0.0
            for other in ranked[user, :place]:
                if 0 <= other < len(norms) and norms[other] > 0:
                    product = 0.0
                    if starts[other + 1] - starts[other] == width:  # an embedding, and quicker so
                        product = np.dot(vector, values[starts[other] : starts[other + 1]])
                    else:
                        for at in range(starts[other], starts[other + 1]):
                            product += vector[columns[at]] * values[at]
                    n_earlier += 1
                    to_earlier += max(product / norms[other], 0)
            if n_earlier:
                found.earlier_cosine[user, place] = to_earlier / n_earlier
            for at in range(starts[item], starts[item + 1]):
                vector[columns[at]] = 0.0
            if best > -np.inf:
                found.best_cosine[user, place] = best
            if profile_square > 0:
                found.profile_cosine[user, place] = total / np.sqrt(profile_square)
