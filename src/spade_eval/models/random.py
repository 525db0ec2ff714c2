"""Items drawn at random."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model


@dataclass
class Random(Model):
    """A uniform, seeded draw from each user's candidates."""

    seed: int = 0

    def learn(self, train: csr_matrix) -> None:
        """There is nothing to learn."""

    def score(self, history: csr_matrix) -> np.ndarray:
        return self.score_rows(history, slice(0, history.shape[0]))

    def score_rows(self, history: csr_matrix, rows: slice) -> np.ndarray:
        # One stream for all users, entered at the block's row, so that block size has no effect.
        stream = np.random.PCG64([self.seed, 3]).advance(rows.start * self.n_items)
        return np.random.Generator(stream).random((rows.stop - rows.start, self.n_items))
