"""Items that exactly the same users have are identical in every count, so each is counted once.

A *distinct item* stands for such a set of identical items. A long tail has large sets, such as
all the items that only one very heavy user has.
"""

import weakref
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.metrics.gram import gram, is_affordable
from spade_eval.runtime.jit import Rows, kernel, rows_of

NO_TABLE = np.empty((0, 0), np.uint32)
_cached: dict[int, "DistinctItems"] = {}


@dataclass(frozen=True)
class DistinctItems:
    """Distinct items are numbered from most to least popular."""

    order: np.ndarray
    """The items, from most to least popular."""
    of_item: np.ndarray
    """For each item, the number of its distinct item."""
    first_item: np.ndarray
    """For each distinct item, the first of the items that it stands for."""
    users: csr_matrix
    """Distinct items x users."""

    @property
    def counts(self) -> np.ndarray:
        """How many users have each distinct item."""
        return np.diff(self.users.indptr).astype(np.float64)

    @cached_property
    def together(self) -> np.ndarray:
        """How many users have both of two distinct items. Empty if that is too large to keep."""
        if not is_affordable(self.users.shape[0], self.users.nnz):
            return NO_TABLE
        return gram(self.users.T.tocsr(), np.uint32)


def distinct_items(counted: csr_matrix) -> DistinctItems:
    """They are found once, and kept for as long as the matrix lives."""
    if id(counted) not in _cached:
        _cached[id(counted)] = _find_distinct(counted)
        weakref.finalize(counted, _cached.pop, id(counted), None)
    return _cached[id(counted)]


def _find_distinct(counted: csr_matrix) -> DistinctItems:
    flags = np.ones(counted.nnz, bool)
    users_of = csr_matrix((flags, counted.indices, counted.indptr), counted.shape).T.tocsr()
    order = np.argsort(-np.diff(users_of.indptr), kind="stable")
    # A hash of each item's users: the sum of 128 random bits per user.
    bits = np.random.default_rng(0).integers(2**64, size=(counted.shape[0], 2), dtype=np.uint64)
    sums = np.ascontiguousarray(_sum_bits(rows_of(users_of), bits)[order]).view("V16").ravel()
    _, first, same = np.unique(sums, return_index=True, return_inverse=True)
    of_item = np.empty(len(order), np.int32)
    of_item[order] = np.argsort(np.argsort(first))[same]
    first_item = order[np.sort(first)]
    return DistinctItems(order, of_item, first_item, users_of[first_item])


@kernel
def _sum_bits(users_of: Rows, bits: np.ndarray) -> np.ndarray:
    starts, users = users_of
    sums = np.zeros((len(starts) - 1, 2), np.uint64)
    for item in range(len(sums)):
        for at in range(starts[item], starts[item + 1]):
            sums[item, 0] += bits[users[at], 0]
            sums[item, 1] += bits[users[at], 1]
    return sums
