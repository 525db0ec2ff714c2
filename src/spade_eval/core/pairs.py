"""Binary feedback: (user, item) pairs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.ids import Coded
from spade_eval.runtime.errors import InputError


@dataclass(frozen=True)
class Pairs:
    users: Coded
    items: Coded
    times: np.ndarray | None = None
    """Of each row, where they are known."""
    counts: np.ndarray | None = None
    """How often the pair of each row occurred. None stands for once each."""

    def __len__(self) -> int:
        return len(self.users.codes)

    def select(self, rows: np.ndarray | slice) -> "Pairs":
        values = (None if own is None else own[rows] for own in (self.times, self.counts))
        return Pairs(self.users.select(rows), self.items.select(rows), *values)

    def distinct(self) -> "Pairs":
        """Each pair once, ordered by user and item, with its count and without times."""
        axes = self.users.ids, self.items.ids
        matrix = _pattern(self.users.codes, self.items.codes, (len(axes[0]), len(axes[1])))
        counts = self.counted(*axes).data if self.has_repeats(matrix) else None
        return replace(pairs_of(matrix, *axes), counts=counts)

    def occurrences(self) -> "Pairs":
        """With each row as often as its count says."""
        if self.counts is None:
            return self
        return replace(self.select(np.repeat(np.arange(len(self)), self.counts)), counts=None)

    def has_repeats(self, matrix: csr_matrix) -> bool:
        """Whether a pair may have occurred twice, given the matrix of these pairs."""
        return self.counts is not None or len(self) > matrix.nnz

    def counted(self, users: pa.Array, items: pa.Array) -> csr_matrix:
        """Like `matrix`, with how often the pair occurred in place of each 1."""
        rows, columns = self.users.within(users), self.items.within(items)
        counts = np.ones(len(self), np.int32) if self.counts is None else self.counts
        inside = (rows >= 0) & (columns >= 0)
        return csr_matrix(
            (counts[inside], (rows[inside], columns[inside])), (len(users), len(items))
        )

    def matrix(self, users: pa.Array, items: pa.Array) -> csr_matrix:
        """A 0/1 matrix over the given ids; pairs of other users or items are left out."""
        rows, columns = self.users.within(users), self.items.within(items)
        inside = (rows >= 0) & (columns >= 0)
        if not inside.all():
            rows, columns = rows[inside], columns[inside]
        return binary(_pattern(rows, columns, (len(users), len(items))))

    def size(self) -> dict[str, int]:
        return {
            "users": len(self.users.ids),
            "items": len(self.items.ids),
            "interactions": len(self),
        }


@dataclass(frozen=True)
class PairValues:
    """A split's train and history, with a value in place of each 1."""

    train: csr_matrix
    history: csr_matrix

    def of(self, rows: np.ndarray) -> Self:
        return replace(self, history=self.history[rows])

    def each(self, change: Callable[[csr_matrix], csr_matrix]) -> Self:
        return type(self)(change(self.train), change(self.history))


def _pattern(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_matrix:
    return csr_matrix((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def row_numbers(matrix: csr_matrix) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def entry_of(matrix: csr_matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Where each (row, column) is among a sorted matrix's stored entries, or -1."""
    rows, columns = np.broadcast_arrays(rows, columns)
    if not (matrix.nnz and rows.size):
        return np.full(rows.shape, -1)
    # One more column, an empty one, stands for all that are outside the matrix.
    height, width = matrix.shape
    numbers = np.arange(1, matrix.nnz + 1), matrix.indices, matrix.indptr
    inside = np.where((columns >= 0) & (columns < width), columns, width)
    found = csr_matrix(numbers, (height, width + 1))[rows.ravel(), inside.ravel()]
    return np.asarray(found).reshape(rows.shape) - 1


def column_counts(matrix: csr_matrix) -> np.ndarray:
    counts = np.zeros(matrix.shape[1], np.int64)
    # In pieces, because bincount first copies its input as int64.
    for start in range(0, matrix.nnz, 1 << 19):
        counts += np.bincount(matrix.indices[start : start + (1 << 19)], minlength=len(counts))
    return counts


def pairs_of(matrix: csr_matrix, users: pa.Array, items: pa.Array) -> Pairs:
    return Pairs(Coded(row_numbers(matrix), users), Coded(matrix.indices, items))


def binary(matrix: csr_matrix) -> csr_matrix:
    """The matrix as sorted float32 ones. The argument is never changed."""
    matrix = matrix if isinstance(matrix, csr_matrix) else csr_matrix(matrix)
    if not matrix.has_canonical_format or not matrix.data.all():
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if matrix.dtype == np.float32 and (matrix.data == 1).all():
        return matrix
    ones = np.ones(matrix.nnz, np.float32)
    return csr_matrix((ones, matrix.indices, matrix.indptr), shape=matrix.shape)


def reaching(values: np.ndarray, threshold: float, file: str, role: str = "rating") -> np.ndarray:
    """Flags for the rows that count as positives at this threshold."""
    if not (liked := values >= threshold).any():
        raise InputError(
            f"{file}: no {role} reaches {threshold:g}; the highest is {values.max():g}. "
            "Lower the threshold"
        )
    return liked
