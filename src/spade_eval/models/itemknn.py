"""Item-based nearest neighbours, from `implicit`."""

import warnings
from dataclasses import dataclass

import numpy as np
from implicit.nearest_neighbours import CosineRecommender
from implicit.utils import ParameterWarning
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model, require_positive
from spade_eval.models.product import dense_product
from spade_eval.parallel import thread_count


@dataclass
class ItemKNN(Model):
    """Score = history x the cosine similarity matrix, cut to `neighbours` per history item."""

    neighbours: int = 200
    positive_only = True

    def __post_init__(self) -> None:
        require_positive(neighbours=self.neighbours)

    def learn(self, train: csr_matrix) -> None:
        # implicit counts the item itself among its K.
        model = CosineRecommender(K=self.neighbours + 1, num_threads=thread_count())
        # It warns about a format conversion of its own making.
        with warnings.catch_warnings(action="ignore", category=ParameterWarning):
            model.fit(train.astype(np.float64), show_progress=False)
        self.similarity = model.similarity

    def score(self, history: csr_matrix) -> np.ndarray:
        return dense_product(history, self.similarity)
