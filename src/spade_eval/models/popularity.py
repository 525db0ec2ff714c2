"""The most popular items."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.masks import Mask
from spade_eval.core.pairs import column_counts
from spade_eval.models.base import Model
from spade_eval.models.ranking import Ranking
from spade_eval.runtime.jit import Rows, kernel, rows_of


@dataclass
class Popularity(Model):
    """Score = the number of train users who have the item."""

    def learn(self, train: csr_matrix) -> None:
        self.counts = column_counts(train).astype(np.float32)

    def score(self, history: csr_matrix) -> np.ndarray:
        return np.tile(self.counts, (history.shape[0], 1))

    def recommend(self, history: csr_matrix, k: int, skipped: Mask | None = None) -> Ranking:
        """All users share one ranking, so each list is its head without the history."""
        history, mask = self.checked(history, k, skipped)
        items = np.full((history.shape[0], k), -1, np.int32)
        ranking = np.argsort(-self.counts, kind="stable")
        _skip_history(
            ranking[~np.isin(ranking, mask.items)], rows_of(mask.pairs), self.n_items, items
        )
        return items, np.append(self.counts, np.float32(-np.inf))[items]


@kernel
def _skip_history(ranking: np.ndarray, history: Rows, n_items: int, items: np.ndarray) -> None:
    starts, seen = history
    last_seen_by = np.full(n_items, -1)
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
