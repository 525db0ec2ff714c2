"""The recent bestsellers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.models.base import NO_TIMES, require_positive
from spade_eval.models.popularity import Popularity
from spade_eval.runtime.errors import InputError


@dataclass
class RecentPopularity(Popularity):
    """Score = the sum over the item's train pairs of 0.5^(q / half_life).

    q is the share of all pairs that are later, so the unit of the times does not matter.
    """

    half_life: float = 0.01

    def __post_init__(self) -> None:
        require_positive(half_life=self.half_life)

    def learn(self, train: csr_matrix) -> None:
        times = self._split_in_use.times if self._split_in_use else None
        if times is None or times.is_order:
            raise InputError(f"recent_popularity needs dates. {NO_TIMES}")
        weights = 0.5 ** (times.later_share / self.half_life)
        sums = np.bincount(times.train.indices, weights, train.shape[1])
        self.counts = sums.astype(np.float32)
