"""The bootstrap over users, at a cost that does not grow with their number.

With more than MAX_BUCKETS users, a hash of the id puts each user into a bucket, and whole buckets
are resampled. The buckets are random, so the intervals are as wide as they would be without them.
A user is in the same bucket in every seed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.ids import hashes_of, positions, union

RESAMPLES, MAX_BUCKETS = 1_000, 4_096
ENOUGH_USERS = 30
"""With fewer, resampling says too little for a verdict or a warning."""
FEWEST_HITS, MANY_HITS = 5, 100
"""A mean gets no interval with fewer hits than the first, and a wider one below the second."""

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
        """For each seed, the positions of its users in `users`."""
        return [positions(own, self.users) for own in self.by_seed]

    def __hash__(self) -> int:
        return len(self.by_seed[0])

    def of(self, selected: BySeed) -> "Panel":
        """Only the users at the given rows of each seed."""
        return Panel([own.take(rows) for own, rows in zip(self.by_seed, selected, strict=True)])

    def totals(self, values: BySeed) -> np.ndarray:
        """Each user's sum over the seeds. For flags, whether any is set."""
        totals = np.zeros((len(self.users), *values[0].shape[1:]), values[0].dtype)
        for own, rows in zip(values, self.rows, strict=True):
            totals[rows] += own
        return totals

    def count(self, values: BySeed) -> np.ndarray:
        """How many users have a value in some seed."""
        return self.totals([~np.isnan(own) for own in values]).sum(axis=0)

    def resample(self, values: BySeed) -> np.ndarray:
        """The mean over users and then seeds. The last axis holds the data, then each resample."""
        means = [
            _drawn_means(own, *buckets) for own, buckets in zip(values, _buckets(self), strict=True)
        ]
        # Rounded, so that equal lists get equal means whatever the order of the sums.
        return mean_of_known(np.array(means)).round(12).reshape(*values[0].shape[1:], -1)

    def widened(self, values: BySeed) -> np.ndarray:
        """`resample`, made fit for an interval. A hit is a user with more than the lowest value.

        Resamples of a few hits vary too little. So, as in Gaffke's bound, each gets one more user
        of random weight, who has the most extreme value seen on its side of the mean.
        """
        # The first users mostly settle that there are many hits, which spares a look at all.
        head = values[0][: 100 * MANY_HITS]
        if ((head > np.fmin.reduce(head, initial=np.nan)).sum(axis=0) >= MANY_HITS).all():
            return self.resample(values)
        least = np.fmin.reduce([np.fmin.reduce(own, initial=np.nan) for own in values])
        hits, sample = self.totals([own > least for own in values]).sum(0), self.resample(values)
        if (few := (hits < MANY_HITS)[..., None]).any():
            most = np.fmax.reduce([np.fmax.reduce(own, initial=np.nan) for own in values])
            drawn, weight = sample[..., 1:], np.random.default_rng(0).exponential(size=RESAMPLES)
            extreme = np.where(drawn < sample[..., :1], least[..., None], most[..., None])
            drawn += few * weight / (weight + self.count(values)[..., None]) * (extreme - drawn)
            drawn[hits < FEWEST_HITS] = np.nan
        return sample


@lru_cache(maxsize=2)
def _buckets(panel: Panel) -> list[tuple[csr_matrix, np.ndarray]]:
    """For each seed, a buckets x users matrix of members, and each bucket's draws."""
    size, found = len(panel.users), []
    bucket = np.arange(size)
    if size > MAX_BUCKETS:
        bucket = (hashes_of(panel.users) % MAX_BUCKETS).astype(int)
    draws = _draws(min(size, MAX_BUCKETS))
    for own in panel.rows:
        used, places = np.unique(bucket[own], return_inverse=True)
        entries = np.ones(len(own)), places, np.arange(len(own) + 1)
        members = csr_matrix(entries, (len(own), len(used))).T
        found.append((members, draws if len(used) == len(draws) else draws[used]))
    return found


def mean_of_known(values: np.ndarray) -> np.ndarray:
    """Over the first axis. Unlike np.nanmean, it gives NaN without a warning."""
    known = (~np.isnan(values)).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(known, known, np.nan)


def _drawn_means(values: np.ndarray, members: csr_matrix, draws: np.ndarray) -> np.ndarray:
    """Columns x samples, for one seed."""
    columns = values.reshape(len(values), int(np.prod(values.shape[1:])))
    present = np.ones((len(values), 1), bool)
    if np.isnan(sums := members @ columns).any():
        present = ~np.isnan(columns)
        sums = members @ np.where(present, columns, 0)
        present = present[:, :1] if (present == present[:, :1]).all() else present
    counts = members @ present.astype(float)
    drawn = np.hstack([sums, counts]).T @ draws
    sums, counts = drawn[: sums.shape[1]], drawn[sums.shape[1] :]
    return sums / np.where(counts > 0, counts, np.nan)


@lru_cache(maxsize=2)
def _draws(size: int) -> np.ndarray:
    """Buckets x samples: how often each bucket is drawn. The first sample is the data."""
    rng, draws = np.random.default_rng(0), np.ones((1 + RESAMPLES, size), np.uint16)
    for row in draws[1:] if size else ():
        row[:] = np.bincount(rng.integers(size, size=size), minlength=size)
    return np.ascontiguousarray(draws.T, np.float64)


def interval(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% percentile interval. It does not interpolate, as a resample may be infinite."""
    drawn = np.sort(sample[..., 1:])
    last = np.maximum((~np.isnan(drawn)).sum(axis=-1, keepdims=True) - 1, 0)
    tail = (0.025 * last).round().astype(int)
    low, high = (np.take_along_axis(drawn, at, -1)[..., 0] for at in (tail, last - tail))
    return low, high


def estimate(sample: np.ndarray) -> Estimate:
    return Estimate(float(sample[0]), *map(float, interval(sample)))
