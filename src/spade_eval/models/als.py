"""Alternating least squares (Hu, Koren and Volinsky 2008), from `implicit`."""

from dataclasses import dataclass

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from spade_eval.models.base import Model, require_positive
from spade_eval.parallel import thread_count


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
        # implicit runs its own threads, and asks for BLAS to have one.
        with threadpool_limits(1, "blas"):
            self._model = AlternatingLeastSquares(
                factors=self.factors,
                regularization=self.regularization,
                alpha=self.alpha,
                iterations=self.iterations,
                dtype=np.float64,
                num_threads=thread_count(),
                random_state=self.seed,
            )
            self._model.fit(train, show_progress=False)
        self._model.num_threads = 1  # scoring is spread over blocks instead

    def score(self, history: csr_matrix) -> np.ndarray:
        # Factors come from the history; the stored ones belong to train users.
        users = self._model.recalculate_user(np.arange(history.shape[0]), history)
        return users @ self._model.item_factors.T
