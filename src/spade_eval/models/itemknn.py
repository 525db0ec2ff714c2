"""Item-based nearest neighbours, fitted by the `implicit` library."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import Model, require_positive
from spade_eval.models.product import dense_product
from spade_eval.runtime.parallel import thread_count
from spade_eval.runtime.progress import step


@dataclass
class ItemKNN(Model):
    """Score = history x the cosine similarity matrix, cut to `neighbours` per history item."""

    neighbours: int = 200
    positive_only = True

    def __post_init__(self) -> None:
        require_positive(neighbours=self.neighbours)

    def learn(self, train: csr_matrix) -> None:
        # Imported only now, as checking a config builds the model too.
        from implicit.nearest_neighbours import ItemItemRecommender, normalize

        kept = min(self.neighbours + 1, train.shape[1])  # an item is its own nearest
        model = ItemItemRecommender(K=kept, num_threads=thread_count())
        with step("finding neighbours"):
            # CosineRecommender does the same, but leaves out `tocsr` and then warns about it.
            model.fit(normalize(train.T).T.tocsr(), show_progress=False)
        self.similarity = model.similarity

    def score(self, history: csr_matrix) -> np.ndarray:
        return dense_product(history, self.similarity)
