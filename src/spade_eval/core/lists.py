"""Ranked lists for the test users of a split, and whether their hits lie at the head or tail."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.ids import hashes_of
from spade_eval.core.masks import Mask
from spade_eval.core.pairs import entry_of
from spade_eval.core.split import Split
from spade_eval.runtime.limits import MOST_PAIRS, MOST_USERS, reference_depth
from spade_eval.runtime.messages import Message

LONGEST_END, ENOUGH_ENDS = 10, 10_000


@dataclass(frozen=True)
class HeadTailHits:
    """Sums over lists. An end is a third of a list, and at most LONGEST_END places."""

    lists: int = 0
    places: int = 0
    front_hits: int = 0
    back_hits: int = 0
    squared_gaps: int = 0
    """Of each list's hits at the back less those at the front."""

    def __add__(self, other: "HeadTailHits") -> "HeadTailHits":
        return HeadTailHits(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def head_tail_hits(test: csr_matrix, rows: np.ndarray, columns: np.ndarray) -> HeadTailHits:
    """From listed pairs, with each user's together and in their order."""
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    lengths = np.diff(starts, append=len(rows))
    sizes = np.minimum(lengths // 3, LONGEST_END)
    owners, steps = np.nonzero(np.arange(LONGEST_END) < sizes[:, None])
    front, back = (
        np.bincount(owners, entry_of(test, rows[at], columns[at]) >= 0)
        for at in (starts[owners] + steps, (starts + lengths - 1)[owners] - steps)
    )
    sums = sizes > 0, sizes, front, back, (back - front) ** 2
    return HeadTailHits(*(int(one.sum()) for one in sums))


@dataclass(frozen=True)
class Lists:
    """One row per test user and one column per rank.

    `items` holds catalogue positions, and -1 past the end of a list. Positions beyond the
    catalogue stand for `unknown_ids`.
    """

    items: np.ndarray
    scores: np.ndarray | None = None
    unknown_ids: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    notes: Sequence[Message] = ()
    """What was repaired when a user's file was read."""
    ends: HeadTailHits | None = None
    """Of a file's lists before they were cut."""
    deep: "Lists | None" = None
    """The same ranking to `reference_depth`, for the users at `sampled_rows`. It draws a curve,
    and never holds history items."""
    as_served: Mapping[str, "Lists"] = field(default_factory=dict)
    """For a gate, by repair: the lists with that repair undone. See core/repairs.py."""
    is_complete: bool = False
    """Whether a short list means that the model had no more to rank, and not that it was cut."""

    @property
    def scores_or_ranks(self) -> np.ndarray:
        """For a re-ranker. A model that only ranks scores 1 / sqrt(rank)."""
        if self.scores is not None:
            return self.scores.astype(np.float64)
        return np.broadcast_to(np.arange(1, self.items.shape[1] + 1) ** -0.5, self.items.shape)

    def top(self, k: int) -> "Lists":
        scores = None if self.scores is None else self.scores[:, :k]
        return replace(self, items=self.items[:, :k], scores=scores)

    def of(self, rows: slice | np.ndarray) -> "Lists":
        scores = None if self.scores is None else self.scores[rows]
        return replace(self, items=self.items[rows], scores=scores, deep=None)

    def at(self, places: np.ndarray) -> "Lists":
        """Each list's items at these places, where -1 is no item."""
        scores = None if self.scores is None else at_places(self.scores, places, -np.inf)
        return replace(self, items=at_places(self.items, places), scores=scores, deep=None)

    def without(self, mask: Mask) -> "Lists":
        """The lists closed up over the masked items."""
        masked = mask.holds(np.arange(len(self.items))[:, None], self.items)
        order = np.argsort(masked, axis=1, kind="stable")
        return self.at(np.where(np.take_along_axis(masked, order, axis=1), -1, order))


def lift_rows(split: Split) -> np.ndarray:
    """The test users who have a history, and a new item to find."""
    return np.flatnonzero((np.diff(split.history.indptr) > 0) & (split.n_new > 0))


def new_items_of(lists: Lists, split: Split, k: int) -> Lists:
    """The ranking without history items, for the users at `sampled_rows`."""
    if lists.deep:
        return lists.deep
    rows = sampled_rows(split, k)
    lists = lists if len(lists.items) == len(rows) else lists.of(rows)
    return lists.without(Mask(split.had[rows])) if split.allows_repeats else lists


def sampled_rows(split: Split, k: int) -> np.ndarray:
    """The test users of the lifts. A user is drawn by their id, so alike in every seed."""
    rows = lift_rows(split)
    most = min(MOST_USERS, MOST_PAIRS // reference_depth(k))
    if len(rows) > most:
        rows = np.sort(rows[np.argsort(hashes_of(split.users)[rows])[:most]])
    return rows


def at_places(values: np.ndarray, places: np.ndarray, padding: float = -1) -> np.ndarray:
    """Each row's values at its places, where -1 gives `padding`."""
    return np.where(places >= 0, np.take_along_axis(values, places, axis=1), padding)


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


def shortcomings(lists: Lists, split: Split) -> list[Message]:
    """Notes on missing and short lists, and on items that do not exist."""
    ranked, n_items = lists.items, len(split.items)
    lengths, k = (ranked >= 0).sum(axis=1), ranked.shape[1]
    notes = []
    if missing := int((lengths == 0).sum()):
        notes.append(
            Message("no-list", "{} without a list, scored 0").counting(missing, "test user")
        )
    if short := int(((lengths > 0) & (lengths < k)).sum()):
        notes.append(Message("short-lists", f"{{}} shorter than {k}", k=k).counting(short, "list"))
    if outside := int((ranked >= n_items).sum()):
        note = Message("unknown-items", "{} outside the catalogue, counted as misses")
        notes.append(note.counting(outside, "listed item"))
    return notes
