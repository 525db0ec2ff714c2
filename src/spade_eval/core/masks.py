"""Items that lists must pass over, beyond each user's history."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.ids import positions, refuse_respelt
from spade_eval.core.pairs import Pairs, entry_of, row_numbers
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.messages import Message

# With fewer ids than this, two files can have none in common by chance.
ENOUGH_TO_COMPARE = 10


@dataclass(frozen=True)
class Mask:
    """By position: some items for each user, and some for all of them."""

    pairs: csr_matrix
    items: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    allows_history: bool = False
    """Whether a model that passes over these may list a user's own items."""

    def holds(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return (entry_of(self.pairs, rows, columns) >= 0) | np.isin(columns, self.items)

    def entries_of(self, matrix: csr_matrix) -> np.ndarray:
        """Flags for the stored entries that the mask holds."""
        return self.holds(row_numbers(matrix), matrix.indices)

    def of(self, rows: slice | np.ndarray) -> "Mask":
        return replace(self, pairs=self.pairs[rows])

    def plus(self, pairs: csr_matrix) -> "Mask":
        return replace(self, pairs=self.pairs + pairs if self.pairs.nnz else pairs)


@dataclass(frozen=True)
class Masks:
    """By id, so that they also cover listed items that are in no part of the split."""

    excluded_pairs: Pairs | None = None
    excluded_items: pa.Array | None = None
    not_liked: Pairs | None = None
    """Rows of train or history that were seen but not liked. Only our own models skip them."""
    notes: Sequence[Message] = ()
    validation: Pairs | None = None
    """Excluded too, but kept apart so that their ids cannot hide a misspelt one in the others."""
    catalogue: pa.Array | None = None
    """The items that could be recommended, if the user gave them."""
    repeats: Pairs | None = None
    """Test pairs that were dropped, as the user already had them."""
    before_history: Pairs | None = None
    """Test users' pairs in train that their history lacks, where users take items again."""

    def plus(self, other: "Masks") -> "Masks":
        """Join masks of different kinds."""
        given: dict[str, Any] = {key: own for key, own in vars(other).items() if own is not None}
        given["notes"] = [*self.notes, *other.notes]
        return replace(self, **given)

    def excluded(self, users: pa.Array, items: pa.Array) -> Mask:
        """What must not be recommended, over the given ids."""
        pairs = csr_matrix((len(users), len(items)), dtype=np.float32)
        for own in (self.excluded_pairs, self.validation):
            pairs = pairs if own is None else pairs + own.matrix(users, items)
        if self.excluded_items is None:
            return Mask(pairs)
        return Mask(pairs, np.flatnonzero(positions(items, self.excluded_items) >= 0))

    def require_known(self, users: pa.Array, items: pa.Array) -> None:
        """Refuse exclusions that miss the split because their ids are written otherwise."""
        ids = [("exclude", "item", self.excluded_items, items)]
        for name, pairs in (("exclude", self.excluded_pairs), ("validation", self.validation)):
            if pairs is not None:
                ids.append((name, "user", pairs.users.ids, users))
                ids.append((name, "item", pairs.items.ids, items))
        for name, kind, own, known in ids:
            if own is None or not len(own):
                continue
            refuse_respelt(kind, name, own, "the split", known)
            if len(own) >= ENOUGH_TO_COMPARE and (positions(own, known) < 0).all():
                raise InputError(
                    f"no {kind} of {name} is in the split: it has "
                    f"{examples(own[:4].to_pylist())}, the split has "
                    f"{examples(known[:4].to_pylist())}"
                )
