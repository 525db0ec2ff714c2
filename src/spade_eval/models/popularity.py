"""The most popular items."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import column_counts
from spade_eval.jit import Rows, kernel, rows_of
from spade_eval.models.base import Model


@dataclass
class Popularity(Model):
    """Score = the number of train users who have the item."""

    def learn(self, train: csr_matrix) -> None:
        self.counts = column_counts(train).astype(np.float32)

    def score(self, history: csr_matrix) -> np.ndarray:
        return np.tile(self.counts, (history.shape[0], 1))

    def recommend(self, history: csr_matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
        """All users share one ranking, so each list is its head without the history."""
        history = self.checked(history, k)
        items = np.full((history.shape[0], k), -1, np.int32)
        _skip_history(np.argsort(-self.counts, kind="stable"), rows_of(history), items)
        return items, np.append(self.counts, np.float32(-np.inf))[items]


@kernel
def _skip_history(ranking: np.ndarray, history: Rows, items: np.ndarray) -> None:
    starts, seen = history
    last_seen_by = np.full(len(ranking), -1)
    for user in range(len(items)):
        for at in range(starts[user], starts[user + 1]):
            last_seen_by[seen[at]] = user
        place = 0
        for item in ranking:
            if last_seen_by[item] != user:
                items[user, place] = item
                place += 1
                if place == items.shape[1]:
                    break
