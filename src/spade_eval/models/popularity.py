"""The most popular items."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import column_counts
from spade_eval.models.base import Model


@dataclass
class Popularity(Model):
    """Score = the number of train users who have the item."""

    def learn(self, train: csr_matrix) -> None:
        self.counts = column_counts(train).astype(np.float32)

    def score(self, history: csr_matrix) -> np.ndarray:
        return np.tile(self.counts, (history.shape[0], 1))
