"""User-based nearest neighbours."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model, require_positive
from spade_eval.models.product import dense_product
from spade_eval.runtime.jit import Rows, kernel, rows_of


@dataclass
class UserKNN(Model):
    """Score = the summed cosine of those of the user's nearest train users who have the item."""

    neighbours: int = 50
    positive_only = True

    def __post_init__(self) -> None:
        require_positive(neighbours=self.neighbours)

    def learn(self, train: csr_matrix) -> None:
        self._train = train
        self._users_of, self._norms = rows_of(train.T.tocsr()), _norms(train)

    def score(self, history: csr_matrix) -> np.ndarray:
        shape = history.shape[0], len(self._norms)
        size = min(self.neighbours, shape[1])
        nearest, cosines = np.zeros((shape[0], size), np.int32), np.zeros((shape[0], size))
        own = rows_of(history), _norms(history)
        _find_nearest(*own, self._users_of, self._norms, nearest, cosines)
        chosen, columns = np.unique(nearest.ravel(), return_inverse=True)
        weights = csr_matrix(
            (cosines.ravel(), (np.arange(shape[0]).repeat(size), columns)), (shape[0], len(chosen))
        )
        return dense_product(weights, self._train[chosen])


@kernel
def _find_nearest(
    history: Rows,
    norms: np.ndarray,
    users_of: Rows,
    train_norms: np.ndarray,
    nearest: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """As in `top_k`, cosines are compared as float32, and a tie goes to the first."""
    overlaps = np.empty(len(train_norms), np.int32)
    for user in range(len(nearest)):
        overlaps[:] = 0
        for item in history[1][history[0][user] : history[0][user + 1]]:
            for other in users_of[1][users_of[0][item] : users_of[0][item + 1]]:
                overlaps[other] += 1
        heap, floor = [(np.float32(0), 0, 0.0)] * nearest.shape[1], 0.0
        for first in range(0, len(overlaps), 64):
            # Counting compiles to vector instructions, and most stretches hold no one nearer.
            some, their_norms, nearer = overlaps[first:][:64], train_norms[first:][:64], 0
            for at in range(len(some)):
                nearer += some[at] > floor * their_norms[at]
            for at in range(len(some) if nearer else 0):
                if some[at] > floor * their_norms[at]:
                    cosine = some[at] / (norms[user] * their_norms[at])
                    heapq.heappushpop(heap, (np.float32(cosine), -first - at, cosine))
                    floor = heap[0][2] * norms[user]
        for place, (_, negated, cosine) in enumerate(heap):
            nearest[user, place], cosines[user, place] = -negated, cosine


def _norms(matrix: csr_matrix) -> np.ndarray:
    return np.sqrt(np.maximum(np.diff(matrix.indptr), 1))
