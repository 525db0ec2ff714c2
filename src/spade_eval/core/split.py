"""A split as matrices: what models are fitted on and metrics look at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.ids import placeholder_item, positions, refuse_respelt, union
from spade_eval.core.masks import ENOUGH_TO_COMPARE, Mask, Masks
from spade_eval.core.pairs import Pairs, PairValues, binary, column_counts, row_numbers
from spade_eval.core.times import Times, with_times
from spade_eval.runtime.errors import InputError, counted, examples
from spade_eval.runtime.messages import Message

MOST_NOT_LIKED_IN_TEST = 0.01
"""Past this share of test, users come back to items they did not like, so models may list them."""
# For `shared_id`: ids that often stand for all guests, and how far ahead their user must be.
PLACEHOLDER_ID = r"(?i)-?0+|-1|9{4,}|guest|anon(ymous)?|unknown|undefined|none|null|nan"
TIMES_THE_NEXT = 1.5
TIMES_THE_MEDIAN = 20


@dataclass(frozen=True)
class Split:
    """Rows of `history` and `test` are `users`; all columns are `items`, the catalogue."""

    users: pa.Array
    items: pa.Array
    train: csr_matrix
    history: csr_matrix
    test: csr_matrix
    known_users: pa.Array
    """Test users, and the split's other users, who may have a list without being tested."""
    notes: Sequence[Message] = field(default_factory=tuple)
    masks: Masks = field(default_factory=Masks)
    warning: Message | None = None
    """What in the data may distort every algorithm's results."""
    holdout: float | None = None
    """The share of a test user's items that is in test, or 0 for one item each. None if most test
    users are not in train."""
    times: Times | None = None
    """None unless every pair of train and history has one."""
    counts: PairValues | None = None
    """How often each pair of train and history occurred. None stands for once each."""
    described: pa.Table | None = None
    """The items' titles and features, for a model that asks."""
    repeats: csr_matrix | None = None
    """The test pairs that the user already had. None where an item can be taken only once."""

    @property
    def allows_repeats(self) -> bool:
        return self.repeats is not None

    @cached_property
    def is_new(self) -> np.ndarray:
        """For each stored entry of test, whether it is no repeat."""
        if self.repeats is None:
            return np.ones(self.test.nnz, bool)
        return ~Mask(self.repeats).entries_of(self.test)

    @cached_property
    def n_new(self) -> np.ndarray:
        """Each user's number of test items that are no repeats."""
        return np.diff(self.without_repeats().test.indptr)

    def without_repeats(self) -> "Split":
        """The task of finding new items. The users stay, so some may have nothing in test."""
        return self if self.repeats is None else self._new_items_only

    @cached_property
    def _new_items_only(self) -> "Split":
        return replace(self, test=_only(self.test, self.is_new), repeats=None)

    @cached_property
    def item_counts(self) -> np.ndarray:
        return column_counts(self.train)

    @cached_property
    def had(self) -> csr_matrix:
        """The items that are not new to each test user."""
        more = self.masks.before_history
        return (
            self.history
            if more is None
            else binary(self.history + more.matrix(self.users, self.items))
        )

    @cached_property
    def skipped(self) -> Mask:
        """What our own models pass over, beside the history."""
        mask = self.masks.excluded(self.users, self.items)
        for pairs in (
            self.masks.not_liked,
            None if self.allows_repeats else self.masks.before_history,
        ):
            mask = mask if pairs is None else mask.plus(pairs.matrix(self.users, self.items))
        return mask

    def of(self, rows: np.ndarray) -> "Split":
        """The same split with only some of its test users."""
        users = self.users.take(rows)
        part = replace(self, users=users, history=self.history[rows], test=self.test[rows])
        repeats = None if self.repeats is None else self.repeats[rows]
        times, counts = self.times and self.times.of(rows), self.counts and self.counts.of(rows)
        return replace(part, times=times, counts=counts, repeats=repeats)


def _only(matrix: csr_matrix, entries: np.ndarray) -> csr_matrix:
    kept = matrix.copy()
    kept.data[~entries] = 0
    kept.eliminate_zeros()
    return kept


def with_catalogue(split: Split) -> Split:
    """Add the items of the catalogue in `split.masks`, and exclude those that it lacks."""
    if (given := split.masks.catalogue) is None:
        return split
    is_lacking = positions(split.items, given) < 0
    lacking = split.items.filter(pa.array(is_lacking))
    added = given.filter(pa.array(positions(given, split.items) < 0))
    refuse_respelt("item", "the split", lacking, "the catalogue", added)
    if is_lacking.all() or 2 * is_lacking[split.test.indices].sum() > split.test.nnz:
        raise InputError(
            f"the catalogue lacks {len(lacking):,} of the split's {len(split.items):,} items, such "
            f"as {examples(lacking[:4].to_pylist())}; it has {examples(given[:4].to_pylist())}. "
            "It must hold all items that could be recommended, old and new, under the same ids"
        )
    note = Message("catalogue-items-added", "catalogue: {} in no part of the split")
    notes = [*split.notes, note.counting(len(added), "item")]
    excluded = split.masks.excluded_items
    if len(lacking):
        note = Message("catalogue-lacks-items", "catalogue: lacks {} of the split, now excluded")
        notes.append(note.counting(len(lacking), "item"))
        excluded = lacking if excluded is None else union(excluded, lacking)
    items = union(split.items, added)
    columns = positions(split.items, items)

    def widened(own: csr_matrix) -> csr_matrix:
        return csr_matrix((own.data, columns[own.indices], own.indptr), (own.shape[0], len(items)))

    train, history, test = map(widened, (split.train, split.history, split.test))
    split = replace(split, times=split.times and split.times.each(widened))
    split = replace(split, counts=split.counts and split.counts.each(widened))
    if split.repeats is not None:
        split = replace(split, repeats=widened(split.repeats))
    split = replace(split, items=items, train=train, history=history, test=test, notes=notes)
    return replace(split, masks=replace(split.masks, excluded_items=excluded))


def with_masks(split: Split, masks: Masks) -> Split:
    """Apply any catalogue, and take the excluded pairs out of test. Exclusions move no plane."""
    split = with_catalogue(replace(split, masks=masks, notes=[*split.notes, *masks.notes]))
    masks.require_known(split.known_users, split.items)
    notes = list(split.notes)
    excluded = masks.excluded(split.users, split.items)
    if masks.excluded_pairs is not None or masks.validation is not None:
        note = Message("exclude-pairs", "exclude: {} of test users and known items")
        notes.append(note.counting(excluded.pairs.nnz, "pair"))
    if masks.excluded_items is not None:
        note = Message("exclude-items", "exclude: {}, for every user")
        notes.append(note.counting(len(excluded.items), "known item"))
    masks = split.masks
    dropped = masks.excluded(split.users, split.items).entries_of(split.test)
    if dropped.all():
        raise InputError("every test pair is excluded; none is left")
    if dropped.any():
        test = _only(split.test, ~dropped)
        split = replace(split, test=test).of(np.flatnonzero(np.diff(test.indptr)))
        gone = test.shape[0] - len(split.users)
        text = "test: dropped {}" + f", and {counted(gone, 'user')} who had no other" * bool(gone)
        note = Message("excluded-test-pairs-dropped", text, users=gone)
        notes.append(note.counting(int(dropped.sum()), "excluded pair"))
    not_liked = masks.not_liked
    if not_liked is not None and (seen := not_liked.matrix(split.users, split.items)).nnz:
        rows = "{} that test users saw but did not like"
        taken = int(Mask(seen).entries_of(split.test).sum())
        if taken > MOST_NOT_LIKED_IN_TEST * split.test.nnz:
            masks = replace(masks, not_liked=None)
            text = f"built-in models may list the {rows}, as {taken:,} of them are in test"
            note = Message("non-positives-allowed", text, in_test=taken)
        else:
            note = Message(
                "non-positives-skipped", f"built-in models and the reference skip the {rows}"
            )
        notes.append(note.counting(seen.nnz, "pair"))
    return replace(split, masks=masks, notes=notes)


def build_split(train: Pairs, history: Pairs | None, test: Pairs, repeats: bool = False) -> Split:
    """Check and index a split. Without `history`, it is each test user's rows in train."""
    for name, pairs in (("train", train), ("test", test)):
        if not len(pairs):
            raise InputError(f"{name} has no rows")
    visible = train if history is None else history
    users, items = test.users.ids, union(train.items.ids, visible.items.ids, test.items.ids)
    known = users if history is None else union(users, history.users.ids)
    rows_in_train = positions(users, train.users.ids)
    if (rows_in_train >= 0).any():
        known = union(known, train.users.ids)
    notes: list[Message] = []
    matrix = train.matrix(train.users.ids, items)
    own_rows = _taken(matrix, rows_in_train)
    seen = own_rows if history is None else history.matrix(users, items)
    split = Split(users, items, matrix, seen, test.matrix(users, items), known, notes)
    if repeats:
        split = replace(split, repeats=csr_matrix(split.test.multiply(split.history + own_rows)))
        share = 1 - split.is_new.mean()
        text = f"test: kept {{}} that the user already had, {share:.0%} of all"
        note = Message("repeats-kept", text, share=share)
        notes.append(note.counting(int((~split.is_new).sum()), "pair"))
    else:
        _refuse_leak(split, split.history, "train" if history is None else "history")
        if history is not None:
            _refuse_leak(split, own_rows, "train")
    _refuse_unrelated(split, train, visible)

    doubled = {"train": len(train) - split.train.nnz, "test": len(test) - split.test.nnz}
    if history is not None:
        doubled["history"] = len(history) - len(history.distinct())
        if ignored := int((positions(history.users.ids, users) < 0).sum()):
            note = Message("history-without-test", "ignored {} with a history but no test item")
            notes.append(note.counting(ignored, "user"))
    notes += [repeats_note(n).prefixed(source=part) for part, n in doubled.items() if n]
    if empty := int((np.diff(split.history.indptr) == 0).sum()):
        notes.append(
            Message("empty-history", "{} with an empty history").counting(empty, "test user")
        )
    if unseen := int((split.item_counts[split.test.indices] == 0).sum()):
        note = Message(
            "test-items-not-in-train",
            "{} with an item unseen in train; "
            "spade_unseen_share is the part of SPADE that comes from such hits",
        )
        notes.append(note.counting(unseen, "test pair"))
    # A test user who is in train too is counted there.
    apart = np.flatnonzero(rows_in_train < 0)
    held = np.diff(split.history.indptr) + split.n_new
    everyone = pa.concat_arrays([train.users.ids, users.take(apart)])
    lengths = np.concatenate([np.diff(matrix.indptr), held[apart]])
    warning = shared_id(everyone, lengths, len(items)) or placeholder_item(items, split.item_counts)
    split = replace(split, times=_times(split, train, history, notes))
    if train.has_repeats(matrix) or (history is not None and history.has_repeats(split.history)):
        counts = PairValues(train.counted(train.users.ids, items), visible.counted(users, items))
        split = replace(split, counts=counts)
    return replace(split, warning=warning, holdout=_holdout(split, rows_in_train >= 0))


def _times(split: Split, train: Pairs, history: Pairs | None, notes: list[Message]) -> Times | None:
    if train.times is None:
        return None
    log = train if history is None or history.times is None else history
    times = Times(
        with_times(split.train, train.users.ids, split.items, train),
        with_times(split.history, split.users, split.items, log),
    )
    if np.isnan(times.history.data).any():
        notes.append(times_ignored("the history has none").prefixed(source="train"))
    elif not np.ptp(times.train.data) > 0:
        notes.append(times_ignored("they are all the same").prefixed(source="train"))
    else:
        return times
    return None


def times_ignored(reason: str) -> Message:
    return Message("times-ignored", f"its times are not used: {reason}")


def repeats_note(count: int) -> Message:
    return Message("repeated-pairs", "{} counted once").counting(count, "repeated pair")


def _holdout(split: Split, is_in_train: np.ndarray) -> float | None:
    tested, n_test = split.n_new > 0, int(split.n_new.sum())
    if 2 * is_in_train[tested].sum() <= tested.sum():
        return None
    n_history = int(np.diff(split.history.indptr)[tested].sum())
    return 0.0 if n_test == tested.sum() else n_test / (n_test + n_history)


def _taken(matrix: csr_matrix, rows: np.ndarray) -> csr_matrix:
    """The given rows, with an empty one for each -1."""
    if np.array_equal(rows, np.arange(matrix.shape[0])):
        return matrix
    found = matrix[rows[rows >= 0]]
    starts = found.indptr[np.append(0, np.cumsum(rows >= 0))]
    return csr_matrix((found.data, found.indices, starts), shape=(len(rows), matrix.shape[1]))


def _refuse_leak(split: Split, seen: csr_matrix, part: str) -> None:
    leaked = csr_matrix(split.test.multiply(seen))
    if leaked.nnz:
        users = split.users.take(row_numbers(leaked)[:4]).to_pylist()
        items = split.items.take(leaked.indices[:4]).to_pylist()
        raise InputError(
            f"test leaks into {part}: {counted(leaked.nnz, '(user, item) pair')} in both, such as "
            f"{examples(zip(users, items, strict=True))}. If users can take an item again, "
            "--repeats keeps these pairs, and scores the lists as they are served. --drop-seen "
            "drops them, and scores new items alone: a user's own items are removed from the "
            "lists. In a config or in Python, these are `repeats` and `drop_seen`. If users cannot "
            "take an item again, mend the split"
        )


def _refuse_unrelated(split: Split, train: Pairs, visible: Pairs) -> None:
    if len(visible) and not split.history.nnz and len(split.users) >= ENOUGH_TO_COMPARE:
        part = "train" if visible is train else "history"
        advice = "Give their visible items as the history" if visible is train else "Check the ids"
        raise InputError(
            f"no test user is in {part}: test has {examples(split.users[:4].to_pylist())}, "
            f"{part} has {examples(visible.users.ids[:4].to_pylist())}. {advice}"
        )
    for part, matrix in (("history", split.history), ("test", split.test)):
        used = np.flatnonzero(column_counts(matrix))
        if len(used) >= ENOUGH_TO_COMPARE and not split.item_counts[used].any():
            raise InputError(
                f"no {part} item is in train: {part} has "
                f"{examples(split.items.take(used[:4]).to_pylist())}, train has "
                f"{examples(train.items.ids[:4].to_pylist())}. Check that the ids are spelt alike"
            )


def shared_id(users: pa.Array, lengths: np.ndarray, n_items: int) -> Message | None:
    """A warning, if one user has far more items than any other.

    Real logs have such users too. So this one must also hold most of the catalogue, or have an id
    that looks like a placeholder.
    """
    if len(lengths) < 2:
        return None
    top = int(lengths.argmax())
    most, user, next_most = int(lengths[top]), users[top].as_py(), np.delete(lengths, top).max()
    if most < TIMES_THE_NEXT * next_most or most < TIMES_THE_MEDIAN * np.median(lengths):
        return None
    if 2 * most <= n_items and not re.fullmatch(PLACEHOLDER_ID, user):
        return None
    return Message(
        "shared-user-id",
        f"The user {user!r} has {most:,} of the {n_items:,} items, and no other user has more than "
        f"{next_most:,}. If this id stands for all guests, or for a robot, it makes unrelated "
        "items look similar, which distorts SPADE. Blank the id, and its rows are dropped.",
        user=user,
        items=most,
    )
