"""Alternating least squares (Hu, Koren and Volinsky 2008).

The start and the steps are those of the `implicit` library, so a seed gives its factors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model, require_positive
from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import limit_libraries, map_blocks

GRADIENT_STEPS = 3
SOLVED = 1e-20


@dataclass
class ALS(Model):
    factors: int = 64
    regularization: float = 0.05
    alpha: float = 1.0
    iterations: int = 15
    seed: int = 0

    def __post_init__(self) -> None:
        require_positive(
            factors=self.factors,
            regularization=self.regularization,
            alpha=self.alpha,
            iterations=self.iterations,
        )

    def learn(self, train: csr_matrix) -> None:
        random = np.random.default_rng(self.seed)
        users, items = (random.random((n, self.factors)) * 0.01 for n in train.shape)
        items_of, users_of = rows_of(train), rows_of(train.T.tocsr())
        with limit_libraries(1):
            for _ in range(self.iterations):
                self._improve(users, items_of, items)
                self._improve(items, users_of, users)
            self._items, self._item_gram = items, self._gram(items)

    def _gram(self, fixed: np.ndarray) -> np.ndarray:
        return fixed.T @ fixed + self.regularization * np.eye(self.factors)

    def _improve(self, moving: np.ndarray, pairs: Rows, fixed: np.ndarray) -> None:
        problem = pairs, fixed, self._gram(fixed), float(self.alpha)
        map_blocks(
            lambda part: _descend(*problem, part.start, moving[part]), len(moving), 512, "ALS"
        )

    def score(self, history: csr_matrix) -> np.ndarray:
        users = _solve(rows_of(history), self._items, self._item_gram, float(self.alpha))
        return users @ self._items.T


@kernel
def _descend(
    pairs: Rows, fixed: np.ndarray, gram: np.ndarray, alpha: float, first: int, moving: np.ndarray
) -> None:
    """Conjugate gradients toward what `_solve` gives (Takács, Pilászy and Tikk 2011)."""
    starts, columns = pairs
    for row in range(len(moving)):
        own = fixed[columns[starts[first + row] : starts[first + row + 1]]]
        factors = moving[row]
        if len(own) == 0:
            factors *= 0
            continue
        residual = (alpha - (alpha - 1) * (own @ factors)) @ own - gram @ factors
        direction, error = residual.copy(), residual @ residual
        for _ in range(GRADIENT_STEPS):
            if error < SOLVED:
                break
            change = gram @ direction
            if alpha != 1:
                change += (alpha - 1) * ((own @ direction) @ own)
            step = error / (direction @ change)
            factors += step * direction
            residual -= step * change
            error, before = residual @ residual, error
            direction = residual + error / before * direction


@kernel
def _solve(pairs: Rows, fixed: np.ndarray, gram: np.ndarray, alpha: float) -> np.ndarray:
    """Each row's best factors, where its pairs weigh `alpha` and all others 1."""
    starts, columns = pairs
    solved = np.zeros((len(starts) - 1, len(gram)))
    for row in range(len(solved)):
        own = fixed[columns[starts[row] : starts[row + 1]]]
        if len(own):
            factors = solved[row]
            factors += np.linalg.solve(gram + (alpha - 1) * (own.T @ own), alpha * own.sum(axis=0))
    return solved
