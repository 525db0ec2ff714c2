"""Trading accuracy for SPADE, around any model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.masks import Mask
from spade_eval.core.pairs import column_counts
from spade_eval.core.split import Split
from spade_eval.metrics.geometry import PLANE_CELLS, full_planes
from spade_eval.metrics.options import SpadeOptions
from spade_eval.models.base import Model
from spade_eval.models.ranking import Ranking, top_k
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.parallel import blocks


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

    def use_split(self, split: Split | None) -> None:
        self.base.use_split(split)

    def learn(self, train: csr_matrix) -> None:
        self.base.fit(train)
        self._train = train

    def score(self, history: csr_matrix) -> np.ndarray:
        return self.score_rows(history, slice(0, history.shape[0]))

    def score_rows(self, history: csr_matrix, rows: slice) -> np.ndarray:
        distance = relative_distances(self._train, history[rows], self.spade)
        return boosted(self.base.score_rows(history, rows), distance, self.strength)

    def recommend(self, history: csr_matrix, k: int, skipped: Mask | None = None) -> Ranking:
        """In a few large blocks, as each one counts train anew."""
        history, mask = self.checked(history, k, skipped)
        parts = [
            top_k(self.score_rows(history, rows), mask.of(rows), k, self.base.positive_only)
            for rows in blocks(history.shape[0], PLANE_CELLS // self.base.cells_per_user())
        ]
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])


def relative_distances(train: csr_matrix, history: csr_matrix, options: SpadeOptions) -> np.ndarray:
    """Users x items: the distance over the user's mean distance; 0 in their history.

    All are 0 for a user without a plane.
    """
    planes = full_planes(train, history, replace(options, statistics="train"))
    counted = np.tile(column_counts(train) > 0, (history.shape[0], 1))
    counted[history.nonzero()] = planes.distance[history.nonzero()] = False
    mean = planes.distance.sum(axis=1, where=counted) / np.maximum(counted.sum(axis=1), 1)
    return planes.distance / np.where(planes.has_plane & (mean > 0), mean, np.inf)[:, None]


def boosted(scores: np.ndarray, relative_distance: np.ndarray, strength: float) -> np.ndarray:
    return scores * (1 + strength * relative_distance * (scores > 0))


def wrap(base: Model, strength: float, spade: Mapping[str, Any]) -> Reranker:
    return Reranker(base, strength, SpadeOptions(**spade))
