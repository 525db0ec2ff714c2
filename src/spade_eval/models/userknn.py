"""User-based nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model, require_positive
from spade_eval.models.product import dense_product
from spade_eval.models.ranking import top_k
from spade_eval.runtime.jit import Rows, kernel, rows_of


@dataclass
class UserKNN(Model):
    """Score = the summed cosine of those of the user's nearest train users who have the item."""

    neighbours: int = 50
    positive_only = True

    def __post_init__(self) -> None:
        require_positive(neighbours=self.neighbours)

    def learn(self, train: csr_matrix) -> None:
        self._train = train.astype(np.float64)
        self._users_of, self._norms = rows_of(train.T.tocsr()), _norms(train)

    def cells_per_user(self) -> int:
        return max(self._train.shape)

    def score(self, history: csr_matrix) -> np.ndarray:
        norms, cosines = _norms(history), np.empty((history.shape[0], len(self._norms)), np.float32)
        _fill_cosines(rows_of(history), norms, self._users_of, self._norms, cosines)
        nearest, _ = top_k(cosines, csr_matrix(cosines.shape), self.neighbours, positive_only=True)
        users, others = np.nonzero(nearest >= 0)[0], nearest[nearest >= 0]
        # The overlaps are whole numbers, so rounding them gives the cosines back in float64.
        both = norms[users] * self._norms[others]
        exact = np.rint(cosines[users, others] * both) / both
        return dense_product(csr_matrix((exact, (users, others)), cosines.shape), self._train)


@kernel
def _fill_cosines(
    history: Rows, norms: np.ndarray, users_of: Rows, train_norms: np.ndarray, cosines: np.ndarray
) -> None:
    for user in range(len(cosines)):
        row = cosines[user]
        row[:] = 0
        for item in history[1][history[0][user] : history[0][user + 1]]:
            for other in users_of[1][users_of[0][item] : users_of[0][item + 1]]:
                row[other] += np.float32(1)
        for other in range(len(row)):
            row[other] /= norms[user] * train_norms[other]


def _norms(matrix: csr_matrix) -> np.ndarray:
    return np.sqrt(np.maximum(np.diff(matrix.indptr), 1))
