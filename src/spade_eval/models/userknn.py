"""User-based nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model, require_positive
from spade_eval.models.product import dense_product
from spade_eval.models.ranking import top_k


@dataclass
class UserKNN(Model):
    """Score = the summed cosine of those of the user's nearest train users who have the item."""

    neighbours: int = 50
    positive_only = True

    def __post_init__(self) -> None:
        require_positive(neighbours=self.neighbours)

    def learn(self, train: csr_matrix) -> None:
        self._train = train.astype(np.float64)
        self._users_of = self._train.T.tocsr()

    def cells_per_user(self) -> int:
        return max(self._train.shape)

    def score(self, history: csr_matrix) -> np.ndarray:
        cosines = dense_product(history, self._users_of)
        cosines /= np.outer(_norms(history), _norms(self._train))
        nearest, _ = top_k(cosines, csr_matrix(cosines.shape), self.neighbours, positive_only=True)
        users = np.nonzero(nearest >= 0)[0]
        others = nearest[nearest >= 0]
        weights = csr_matrix((cosines[users, others], (users, others)), shape=cosines.shape)
        return dense_product(weights, self._train)


def _norms(matrix: csr_matrix) -> np.ndarray:
    return np.sqrt(np.maximum(np.diff(matrix.indptr), 1))
