"""The recent bestsellers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.times import Times
from spade_eval.models.base import require_positive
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
        self._times: Times | None = None

    def take_times(self, times: Times | None) -> None:
        self._times = times

    def learn(self, train: csr_matrix) -> None:
        if self._times is None or self._times.is_order:
            raise InputError(
                "recent_popularity needs dates. Split a log by time or by leave-last-out, or give "
                "your train and history a time column"
            )
        weights = 0.5 ** (self._times.later_share / self.half_life)
        sums = np.bincount(self._times.train.indices, weights, train.shape[1])
        self.counts = sums.astype(np.float32)
