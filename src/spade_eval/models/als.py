"""Alternating least squares (Hu, Koren and Volinsky 2008), fitted by the `implicit` library."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model, require_positive
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.parallel import limit_libraries, thread_count
from spade_eval.runtime.progress import step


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
        # Imported only now, as checking a config builds the model too.
        from implicit.cpu.als import AlternatingLeastSquares
        from implicit.recommender_base import ModelFitError

        # implicit runs threads of its own, and warns if BLAS does so too.
        with limit_libraries(1), step("fitting ALS"):
            self._model = AlternatingLeastSquares(
                factors=self.factors,
                regularization=self.regularization,
                alpha=self.alpha,
                iterations=self.iterations,
                dtype=np.float64,
                num_threads=thread_count(),
                random_state=self.seed,
            )
            try:
                self._model.fit(train, show_progress=False)
            except ModelFitError as error:
                raise InputError(f"{self} cannot be fitted: {error}") from None
        self._model.num_threads = 1  # `score` is called from several threads

    def score(self, history: csr_matrix) -> np.ndarray:
        users = self._model.recalculate_user(np.arange(history.shape[0]), history)
        return users @ self._model.item_factors.T
