"""The baseline for data with repeats: what each user already takes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import column_counts, row_numbers
from spade_eval.models.base import Model
from spade_eval.runtime.errors import InputError


@dataclass
class BuyAgain(Model):
    """A user's items by how often they took them, then by recency, and after them popular ones."""

    def learn(self, train: csr_matrix) -> None:
        if self._split_in_use and not self._split_in_use.allows_repeats:
            raise InputError(
                "buy_again lists the items that a user already had, and these are removed from "
                "every list. If users can take an item again, add --repeats (`repeats` in a config "
                "or in Python)"
            )
        self.counts = column_counts(train).astype(np.float32)

    def score(self, history: csr_matrix) -> np.ndarray:
        return self.score_rows(history, slice(0, history.shape[0]))

    def score_rows(self, history: csr_matrix, rows: slice) -> np.ndarray:
        own, split = history[rows], self._split_in_use
        users, items = row_numbers(own), own.indices
        known = (
            [one.history[rows].data for one in (split.times, split.counts) if one] if split else []
        )
        order = np.lexsort([-items, self.counts[items], *known, users])  # the last key leads
        scores = np.tile(self.counts, (own.shape[0], 1))
        scores[users, items[order]] = self.counts.max() + 1 + np.arange(own.nnz) - own.indptr[users]
        return scores
