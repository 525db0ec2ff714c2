"""How listed items co-occur in train with the user's history and with each other."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.split import Split
from spade_eval.jit import Rows, kernel, rows_of
from spade_eval.parallel import map_blocks


class Neighbours(NamedTuple):
    """One value per list position. The first two are NaN for padding and empty histories."""

    best_npmi: np.ndarray
    best_cosine: np.ndarray
    cosine_to_earlier: np.ndarray
    """Summed over the items ranked above this one."""


def find_neighbours(split: Split, items: np.ndarray) -> Neighbours:
    """Count each listed item's co-occurrences once, whichever users it is listed for."""
    n_items = len(split.items)
    listed = (items >= 0) & (items < n_items)
    defined = listed & (np.diff(split.history.indptr) > 0)[:, None]
    found = Neighbours(
        np.where(defined, -1.0, np.nan), np.where(defined, 0.0, np.nan), np.zeros(items.shape)
    )
    slots = np.flatnonzero(listed)
    slots_of = csr_matrix(
        (np.ones(len(slots), bool), (items.ravel()[slots], slots)), shape=(n_items, items.size)
    )
    train = split.train
    matrices = rows_of(train), rows_of(train.T.tocsr()), rows_of(split.history), rows_of(slots_of)
    counts, ranked = split.item_counts.astype(np.float64), np.require(items, np.int32, ["C", "W"])
    map_blocks(
        lambda part: _compare(*matrices, counts, ranked, part.start, part.stop, found),
        n_items,
        256,
        "co-occurrences",
    )
    return found


@kernel
def _compare(
    items_of: Rows,
    users_of: Rows,
    history: Rows,
    slots_of: Rows,
    counts: np.ndarray,
    ranked: np.ndarray,
    first: int,
    stop: int,
    found: Neighbours,
) -> None:
    item_starts, items = items_of
    n, k = float(len(item_starts) - 1), ranked.shape[1]
    together = np.zeros(len(counts), np.int32)
    for item in range(first, stop):
        slots = slots_of[1][slots_of[0][item] : slots_of[0][item + 1]]
        if len(slots) == 0:
            continue
        for user in users_of[1][users_of[0][item] : users_of[0][item + 1]]:
            for at in range(item_starts[user], item_starts[user + np.uint32(1)]):
                together[items[at]] += 1
        for slot in slots:
            row, place = np.int64(slot) // k, np.int64(slot) % k
            npmi, cosine = found.best_npmi[row, place], found.best_cosine[row, place]
            for other in history[1][history[0][row] : history[0][row + 1]]:
                both, product = float(together[other]), counts[item] * counts[other]
                if both == n:
                    npmi = 1.0
                elif both > 0:
                    npmi = max(npmi, np.log(both * n / product) / np.log(n / both))
                if both > 0:
                    cosine = max(cosine, both / np.sqrt(product))
            found.best_npmi[row, place], found.best_cosine[row, place] = npmi, cosine
            for earlier in ranked[row, :place]:
                if earlier < len(counts) and together[earlier] > 0:
                    product = counts[item] * counts[earlier]
                    found.cosine_to_earlier[row, place] += together[earlier] / np.sqrt(product)
        for other_item in range(len(together)):
            together[other_item] = 0
