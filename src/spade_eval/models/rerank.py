"""Trading accuracy for SPADE, around any model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import column_counts
from spade_eval.errors import InputError
from spade_eval.metrics.geometry import PLANE_CELLS, full_planes
from spade_eval.metrics.options import SpadeOptions
from spade_eval.models.base import Model
from spade_eval.models.ranking import top_k
from spade_eval.parallel import blocks


@dataclass
class Reranker(Model):
    """Score = base score x (1 + strength x distance / the user's mean distance).

    The mean is over the candidates seen in train. Scores of 0 or less, and the scores of a user
    without a plane, stay as they are. Only train and the history are used.

    For a user who has item 3, items 0 and 2 are the front. Item 1 lies off it, at three times the
    mean distance, so its score of 2 becomes 2 x (1 + 0.5 x 3):

    >>> from spade_eval.models.popularity import Popularity
    >>> train = csr_matrix([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 1]])
    >>> model = Reranker(Popularity(), strength=0.5).fit(train)
    >>> items, scores = model.recommend(csr_matrix([[0, 0, 0, 1]]), k=3)
    >>> items.tolist(), scores.tolist()
    ([[1, 0, 2]], [[5.0, 3.0, 1.0]])
    """

    base: Model
    strength: float = 0.5
    spade: SpadeOptions = field(default_factory=SpadeOptions)

    def __post_init__(self) -> None:
        if not 0 <= self.strength < np.inf:
            raise InputError(f"the re-ranking strength must be 0 or more, not {self.strength}")

    def learn(self, train: csr_matrix) -> None:
        self.base.fit(train)
        self._train = train

    def score(self, history: csr_matrix) -> np.ndarray:
        scores, boost = self._factors(history, slice(0, history.shape[0]))
        return scores * (1 + self.strength * boost)

    def recommend(self, history: csr_matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
        return self.recommend_at([self.strength], history, k)[0]

    def recommend_at(
        self, strengths: Sequence[float], history: csr_matrix, k: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Lists for several strengths, from one pass over the planes."""
        history = self.checked(history, k)
        shape = history.shape[0], k
        lists = [(np.empty(shape, np.int32), np.empty(shape, np.float32)) for _ in strengths]
        for rows in blocks(history.shape[0], PLANE_CELLS // self.base.cells_per_user()):
            base, boost = self._factors(history, rows)
            for strength, (items, scores) in zip(strengths, lists, strict=True):
                items[rows], scores[rows] = top_k(
                    base * (1 + strength * boost), history[rows], k, self.base.positive_only
                )
        return lists

    def _factors(self, history: csr_matrix, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        options = replace(self.spade, statistics="train")
        planes = full_planes(self._train, history[rows], options)
        distance, scores = planes.distance, self.base.score_rows(history, rows)
        counted = np.tile(column_counts(self._train) > 0, (len(distance), 1))
        counted[history[rows].nonzero()] = False
        mean = distance.sum(axis=1, where=counted) / np.maximum(counted.sum(axis=1), 1)
        distance /= np.where(planes.has_plane & (mean > 0), mean, np.inf)[:, None]
        distance *= scores > 0
        return scores, distance


def wrap(base: Model, strength: float, spade: Mapping[str, Any]) -> Reranker:
    return Reranker(base, strength, SpadeOptions(**spade))
