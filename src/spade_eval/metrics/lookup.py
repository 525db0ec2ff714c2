"""The hits of whole lists, by a table of items, which is far quicker than `entry_of`'s search."""

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.runtime.jit import Rows, kernel, rows_of


def hits_in(test: csr_matrix, items: np.ndarray) -> np.ndarray:
    """Three rows: each hit's user, its place in the list, and its entry in `test`."""
    return _hits(rows_of(test), np.require(items, np.int32, ["C", "W"]), test.shape[1])


@kernel
def _hits(test: Rows, items: np.ndarray, n_items: int) -> np.ndarray:
    (starts, tested), last_entry = test, np.full(n_items, -1)
    found, size = np.empty((items.size, 3), np.int64), 0
    for user in range(len(items)):
        for entry in range(starts[user], starts[user + 1]):
            last_entry[tested[entry]] = entry
        for place, item in enumerate(items[user]):
            if 0 <= item < n_items and last_entry[item] >= starts[user]:
                found[size] = user, place, last_entry[item]
                size += 1
    return found[:size].T.copy()
