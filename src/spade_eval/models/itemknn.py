"""Item-based nearest neighbours."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model, require_positive
from spade_eval.models.product import dense_product
from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import map_blocks


@dataclass
class ItemKNN(Model):
    """Score = history x the cosine similarity matrix, cut to `neighbours` per history item."""

    neighbours: int = 200
    positive_only = True

    def __post_init__(self) -> None:
        require_positive(neighbours=self.neighbours)

    def learn(self, train: csr_matrix) -> None:
        n_items = train.shape[1]
        width = min(self.neighbours + 1, n_items)  # an item is its own nearest
        nearest, cosines = np.zeros((n_items, width), np.int32), np.zeros((n_items, width))
        both = rows_of(train), rows_of(train.T.tocsr())
        weights = 1 / np.sqrt(np.maximum(train.getnnz(axis=0), 1))
        map_blocks(
            lambda part: _find_nearest(*both, weights, part.start, nearest[part], cosines[part]),
            n_items,
            256,
            "finding neighbours",
        )
        starts = np.arange(n_items + 1) * width
        self.similarity = csr_matrix((cosines.ravel(), nearest.ravel(), starts), (n_items, n_items))
        self.similarity.eliminate_zeros()

    def score(self, history: csr_matrix) -> np.ndarray:
        return dense_product(history, self.similarity)


@kernel
def _find_nearest(
    items_of: Rows,
    users_of: Rows,
    weights: np.ndarray,
    first: int,
    nearest: np.ndarray,
    cosines: np.ndarray,
) -> None:
    (user_starts, items), (item_starts, users) = items_of, users_of
    sums, met = np.zeros(len(weights)), np.empty(len(weights), np.uint32)
    for row in range(len(nearest)):
        item, n_met = first + row, 0
        weight = weights[item]
        for user in users[item_starts[item] : item_starts[item + 1]]:
            for at in range(user_starts[user], user_starts[user + np.uint32(1)]):
                other = items[at]
                if sums[other] == 0:
                    met[n_met] = other
                    n_met += 1
                sums[other] += weights[other] * weight
        best = [(0.0, np.uint32(0))] * nearest.shape[1]
        # This order settles a tie for the last place as the `implicit` library does.
        for other in met[:n_met][::-1]:
            if sums[other] > best[0][0]:
                heapq.heapreplace(best, (sums[other], other))
            sums[other] = 0
        for place, (cosine, neighbour) in enumerate(best):
            cosines[row, place], nearest[row, place] = cosine, neighbour
