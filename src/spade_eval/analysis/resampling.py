"""The one bootstrap over users. Its cost does not grow with their number.

Past LOTS users, a hash of the id deals them into that many lots, and whole lots are drawn. The
lots are random, so the intervals are the same, and a user is in the same lot in every seed.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.ids import hashes_of, positions, union

RESAMPLES, LOTS = 1_000, 4_096
ENOUGH_USERS = 30
"""With fewer, resampling says too little for a verdict or a warning."""

BySeed = Sequence[np.ndarray]
"""For each seed, a value for each of its users, or a row of them. NaN leaves a user out."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Panel:
    """The test users of all seeds. A drawn user brings their values from every seed."""

    by_seed: Sequence[pa.Array]

    @cached_property
    def users(self) -> pa.Array:
        return union(*self.by_seed)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """Where each seed's users stand among all."""
        return [positions(own, self.users) for own in self.by_seed]

    @cached_property
    def _members(self) -> list[csr_matrix]:
        """For each seed, lots x users."""
        size = len(self.users)
        lot = np.arange(size) if size <= LOTS else (hashes_of(self.users) % LOTS).astype(int)
        return [
            csr_matrix(
                (np.ones(len(own)), lot[own], np.arange(len(own) + 1)), (len(own), min(size, LOTS))
            ).T
            for own in self.rows
        ]

    def of(self, selected: BySeed) -> "Panel":
        """Only the users at the given rows of each seed."""
        return Panel([own.take(rows) for own, rows in zip(self.by_seed, selected, strict=True)])

    def count(self, values: BySeed) -> np.ndarray:
        """How many users have a value in some seed."""
        having = np.zeros((len(self.users), *values[0].shape[1:]), bool)
        for own, rows in zip(values, self.rows, strict=True):
            having[rows] |= ~np.isnan(own)
        return having.sum(axis=0)

    def resample(self, values: BySeed) -> np.ndarray:
        """The mean over users and then seeds. The last axis holds the data, then each resample."""
        means = []
        # A mean over nobody is NaN.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            for own, members in zip(values, self._members, strict=True):
                columns = own.reshape(len(own), int(np.prod(own.shape[1:])))
                if np.isnan(sums := members @ columns).any():
                    present = ~np.isnan(columns)
                    sums = members @ np.where(present, columns, 0)
                    is_alike = (present == present[:, :1]).all()
                    counts = members @ (present[:, :1] if is_alike else present).astype(float)
                else:
                    counts = members @ np.ones((len(own), 1))
                used = np.flatnonzero(counts.any(axis=1))
                draws = _draws(len(counts))[used if len(used) < len(counts) else slice(None)]
                drawn = np.hstack([sums, counts])[used].T @ draws
                means.append(drawn[: sums.shape[1]] / drawn[sums.shape[1] :])
            # Rounding keeps equal lists equal, whatever order the sums were taken in.
            return np.nanmean(means, axis=0).round(12).reshape(*values[0].shape[1:], -1)


@lru_cache(maxsize=2)
def _draws(size: int) -> np.ndarray:
    """Lots x samples: how often each lot is drawn. The first sample is the data."""
    rng, draws = np.random.default_rng(0), np.ones((1 + RESAMPLES, size))
    for row in draws[1:] if size else ():
        row[:] = np.bincount(rng.integers(size, size=size), minlength=size)
    return np.ascontiguousarray(draws.T)


def interval(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% percentile interval. Its ends are resamples, as some may be infinite."""
    drawn = np.sort(sample[..., 1:])
    last = np.maximum((~np.isnan(drawn)).sum(axis=-1, keepdims=True) - 1, 0)
    tail = (0.025 * last).round().astype(int)
    low, high = (np.take_along_axis(drawn, at, -1)[..., 0] for at in (tail, last - tail))
    return low, high


def estimate(sample: np.ndarray) -> Estimate:
    return Estimate(float(sample[0]), *map(float, interval(sample)))
