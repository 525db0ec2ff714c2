"""Ranked lists for the test users of a split."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.split import Split
from spade_eval.errors import counted


@dataclass(frozen=True)
class Lists:
    """One row per test user and one column per rank.

    `items` holds catalogue positions, and -1 past the end of a list. Positions beyond the
    catalogue stand for `unknown_ids`.
    """

    items: np.ndarray
    scores: np.ndarray | None = None
    unknown_ids: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    notes: Sequence[str] = ()
    """What was repaired when a user's file was read."""

    def top(self, k: int) -> "Lists":
        scores = None if self.scores is None else self.scores[:, :k]
        return replace(self, items=self.items[:, :k], scores=scores)

    def of(self, rows: slice) -> "Lists":
        scores = None if self.scores is None else self.scores[rows]
        return replace(self, items=self.items[rows], scores=scores)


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


def lists_table(lists: Lists, split: Split) -> pa.Table:
    """The lists as rows of user, item, rank and, if they have them, score."""
    rows, places = np.nonzero(lists.items >= 0)
    ids = pa.concat_arrays([split.items, lists.unknown_ids])
    columns = {
        "user": split.users.take(rows),
        "item": ids.take(lists.items[rows, places]),
        "rank": (places + 1).astype(np.int32),
    }
    if lists.scores is not None:
        columns["score"] = lists.scores[rows, places].astype(np.float64)
    return pa.table(columns)


def shortcomings(lists: Lists, split: Split) -> list[str]:
    """Notes on missing and short lists, and on items that do not exist."""
    ranked, n_items = lists.items, len(split.items)
    lengths, k = (ranked >= 0).sum(axis=1), ranked.shape[1]
    notes = []
    if missing := int((lengths == 0).sum()):
        notes.append(f"{counted(missing, 'test user')} without a list, scored 0")
    if short := int(((lengths > 0) & (lengths < k)).sum()):
        notes.append(f"{counted(short, 'list')} shorter than {k}")
    if outside := int((ranked >= n_items).sum()):
        notes.append(f"{counted(outside, 'listed item')} outside the catalogue, counted as misses")
    return notes
