"""The interface of every model."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from spade_eval.core.lists import Lists
from spade_eval.core.pairs import binary
from spade_eval.core.split import Split
from spade_eval.errors import InputError
from spade_eval.limits import require_k
from spade_eval.models.ranking import top_k
from spade_eval.parallel import BLOCK_CELLS, map_blocks


class Model(ABC):
    """A dataclass of hyperparameters with `learn` and `score`.

    Masking, ranking, ties, blocks and threads are handled here, alike for all models.
    """

    positive_only: ClassVar[bool] = False
    """Whether a score of 0 means no evidence, so that the list ends before such items."""
    n_items: int

    @abstractmethod
    def learn(self, train: csr_matrix) -> None:
        """Fit on a users x items matrix of float32 ones."""

    @abstractmethod
    def score(self, history: csr_matrix) -> np.ndarray:
        """A dense users x items array for a block of users. Called from several threads."""

    def score_rows(self, history: csr_matrix, rows: slice) -> np.ndarray:
        """Override this where a score depends on the user's row number."""
        return self.score(history[rows])

    def cells_per_user(self) -> int:
        """How many numbers `score` holds for one user; it sets the size of a block."""
        return self.n_items

    def fit(self, train: csr_matrix) -> Self:
        self.n_items = train.shape[1]
        self.learn(binary(train))
        return self

    def recommend(self, history: csr_matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Each user's best k items outside their history, and the scores.

        A short list is padded with item -1 and score -inf.
        """
        history = self.checked(history, k)
        items = np.empty((history.shape[0], k), np.int32)
        scores = np.empty((history.shape[0], k), np.float32)

        def rank(rows: slice) -> None:
            block = self.score_rows(history, rows)
            items[rows], scores[rows] = top_k(block, history[rows], k, self.positive_only)

        with threadpool_limits(1):
            size = BLOCK_CELLS // max(self.cells_per_user(), 1)
            map_blocks(rank, history.shape[0], size, f"ranking with {type(self).__name__}")
        return items, scores

    def checked(self, history: csr_matrix, k: int) -> csr_matrix:
        require_k(k)
        if history.shape[1] != self.n_items:
            raise InputError(f"history has {history.shape[1]} items and train had {self.n_items}")
        return binary(history)

    def lists_for(self, split: Split, k: int) -> Lists:
        return Lists(*self.fit(split.train).recommend(split.history, k))


def require_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < np.inf:
            raise InputError(f"{name} must be a number above 0, not {value}")
