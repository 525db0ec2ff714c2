"""When the pairs of train and history were made. A repeated pair counts at its latest time."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.ids import Coded, union
from spade_eval.core.pairs import Pairs, PairValues, entry_of, row_numbers


class Times(PairValues):
    """A split's train and history, with a time in place of each 1."""

    @cached_property
    def is_order(self) -> bool:
        return is_order(row_numbers(self.train), self.train.data)

    @cached_property
    def later_share(self) -> np.ndarray:
        """For each pair of train, the share of all its pairs that are later."""
        _, moments, counts = np.unique(self.train.data, return_inverse=True, return_counts=True)
        return (1 - np.cumsum(counts) / self.train.nnz)[moments]


def is_order(users: np.ndarray, times: np.ndarray) -> bool:
    """Times that start at 0 or 1 for every user number each user's steps, and are no dates."""
    if (first := times.min()) not in (0, 1):
        return False
    return len(np.unique(users[times == first])) == len(np.unique(users))


def with_times(matrix: csr_matrix, users: pa.Array, items: pa.Array, log: Pairs) -> csr_matrix:
    """The matrix with each pair's latest time in the log, or NaN if it has none."""
    rows, latest = log.users.within(users), np.full(matrix.nnz + 1, np.nan)
    if log.times is not None:
        entries = entry_of(matrix, np.maximum(rows, 0), log.items.within(items))
        # The spare last place takes the rows that are not in the matrix.
        latest[:] = -np.inf
        np.maximum.at(latest, np.where(rows < 0, -1, entries), log.times)
        latest[np.isinf(latest)] = np.nan
    return csr_matrix((latest[:-1], matrix.indices, matrix.indptr), matrix.shape)


def times_in(log: Pairs, pairs: Pairs) -> np.ndarray:
    """For each row of `pairs`, its latest time in the log, or NaN."""
    axes = pairs.users.ids, pairs.items.ids
    matrix = with_times(pairs.matrix(*axes), *axes, log)
    return matrix.data[entry_of(matrix, pairs.users.codes, pairs.items.codes)]


def first_times(log: Pairs, pairs: Pairs) -> np.ndarray:
    backwards = None if log.times is None else -log.times.astype(float)
    return -times_in(replace(log, times=backwards), pairs)


def dated(pairs: Pairs, log: Pairs) -> Pairs:
    """With the time and the count that each pair has in the log."""
    counted = log.counted(pairs.users.ids, pairs.items.ids)
    entries = entry_of(counted, pairs.users.codes, pairs.items.codes)
    counts = np.append(counted.data, np.int32(1))[entries]
    times = None if log.times is None else times_in(log, pairs)
    return replace(pairs, times=times, counts=counts if (counts > 1).any() else None)


def joined(*logs: Pairs) -> Pairs:
    """The rows of all, with times if all have them."""
    logs = tuple(log.occurrences() for log in logs)
    users, items = union(*(log.users.ids for log in logs)), union(*(log.items.ids for log in logs))
    times = [log.times for log in logs if log.times is not None]
    return Pairs(
        Coded(np.concatenate([log.users.within(users) for log in logs]), users),
        Coded(np.concatenate([log.items.within(items) for log in logs]), items),
        np.concatenate(times) if len(times) == len(logs) else None,
    )


def later_counts(users: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each row, how many rows of the same user are later.

    >>> later_counts(np.array([0, 0, 0, 1]), np.array([5, 9, 9, 1])).tolist()
    [2, 0, 0, 0]
    """
    moments = np.unique(times, return_inverse=True)[1]
    keys = users.astype(np.int64) * len(times) + moments
    return np.cumsum(np.bincount(users))[users] - np.searchsorted(np.sort(keys), keys, "right")


def after_first(log: Pairs, test: Pairs) -> np.ndarray:
    """Flags for the rows of the log that are later than their user's first row in test."""
    if log.times is None or test.times is None:
        return np.zeros(len(log), bool)
    first = np.full(len(test.users.ids) + 1, np.inf)  # the last is for the users without a test
    np.minimum.at(first, test.users.codes, test.times)
    return log.times > first[log.users.within(test.users.ids)]
