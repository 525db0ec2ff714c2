"""Items that exactly the same users have are of one kind, and need counting only once.

The rare items of a long tail fall into few kinds, and so do those of one very heavy user.
"""

from dataclasses import dataclass
from hashlib import sha256
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix


@dataclass(frozen=True)
class Kinds:
    """Kinds are numbered from most to least popular."""

    order: np.ndarray
    """The items, from most to least popular."""
    of_item: np.ndarray
    first_item: np.ndarray
    users: csr_matrix
    """Kinds x users."""

    @property
    def counts(self) -> np.ndarray:
        """How many users have an item of each kind."""
        return np.diff(self.users.indptr).astype(np.float64)


def find_kinds(counted: csr_matrix) -> Kinds:
    flags = np.ones(counted.nnz, bool)
    users_of = csr_matrix((flags, counted.indices, counted.indptr), counted.shape).T.tocsr()
    order = np.argsort(-np.diff(users_of.indptr), kind="stable")
    users = users_of.indices.data
    digests = [sha256(users[a:b]).digest() for a, b in pairwise(users_of.indptr.tolist())]
    numbers: dict[bytes, int] = {}
    of_item = np.empty(len(order), np.int32)
    of_item[order] = [numbers.setdefault(digests[item], len(numbers)) for item in order.tolist()]
    first_item = order[np.unique(of_item[order], return_index=True)[1]]
    return Kinds(order, of_item, first_item, users_of[first_item])
