"""Reading the files that belong together: a split, an algorithm's lists, or the items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import issparse

from spade_eval.core.ids import refuse_respelt, union
from spade_eval.core.pairs import Pairs, entry_of, pairs_of
from spade_eval.core.settings import ABSENT, declared
from spade_eval.core.split import Split, build_split, times_ignored
from spade_eval.core.times import after_first
from spade_eval.inputs import extra_columns, feedback
from spade_eval.inputs.columns import Layout, is_several, name_it, simplified
from spade_eval.inputs.features import describe_items
from spade_eval.inputs.feedback import without_missing_ids
from spade_eval.inputs.files import File, Given, as_file
from spade_eval.inputs.numbers import times
from spade_eval.inputs.opening import load_table
from spade_eval.inputs.table import Request, UserTable
from spade_eval.runtime.errors import InputError, unknown_name
from spade_eval.runtime.messages import Message
from spade_eval.runtime.progress import step

PAIR_COLUMNS = Request(("user", "item"), feedback.FEEDBACK_ROLES)
TIMED_COLUMNS = Request(("user", "item"), (*feedback.FEEDBACK_ROLES, "time"))


def layout_from(settings: Mapping[str, Any]) -> Layout:
    return Layout(**{key: settings[key] for key in declared(Layout) if key in settings})


@dataclass
class Inputs:
    layout: Layout
    notes: list[Message] = field(default_factory=list)
    described: pa.Table | None = None
    """The items' titles and features, once they are read."""
    warnings: list[Message] = field(default_factory=list)
    repeats: Pairs | None = None
    before_history: Pairs | None = None
    """These two are those of `Masks`."""
    _headers: set[str] = field(default_factory=set)
    _unexplained: set[str] = field(default_factory=set)
    _has_ratings: bool = False
    _positive: set[str] = field(default_factory=set)
    _events: set[str] = field(default_factory=set)
    _items: list[pa.Array] = field(default_factory=list)
    _attributes: set[str] = field(default_factory=set)
    """The columns that have been seen to describe a user or an item."""
    _all_and_liked: list[tuple[Pairs, Pairs]] = field(default_factory=list)

    def table(self, source: Given, name: str, request: Request) -> UserTable:
        with step(f"reading {name}"):
            table = load_table(source, name, request, self.layout)
        self._headers.update(table.header)
        return table

    def refuse_histories(self, table: UserTable, source: Given) -> None:
        self._items.append(table.coded("item").ids)
        if (chosen := as_file(source).layout(self.layout).columns.get("sequence", "")) != ABSENT:
            extra_columns.refuse_histories(table, self._items, chosen)

    def without_negatives(self, table: UserTable, source: Given, name: str) -> UserTable:
        """The rows that count. Any column without a role that could change them is asked about."""
        layout = as_file(source).layout(self.layout)
        if layout.positive:
            self._positive.update(feedback.as_events(layout.positive))
            self._events |= feedback.events_in(table)
        self.refuse_histories(table, source)
        kept = feedback.without_negatives(table, name, layout.positive)
        if "relevance" not in kept.titles:
            found = extra_columns.ask_about_outcomes(kept, name, self._attributes)
            if found and name == "test" and self._unexplained - set(kept.header):
                raise extra_columns.none_is_unclear(kept, found[0].values["column"])
            self.warnings += found
        self._unexplained.update(kept.unexplained)
        return kept

    def _timed_table(self, source: Given, name: str) -> UserTable:
        """Times are optional, so no fault of their column stops a run."""
        try:
            return self.table(source, name, TIMED_COLUMNS)
        except InputError as error:
            table = self.table(source, name, PAIR_COLUMNS)
            table.notes.append(times_ignored(str(error)).prefixed(source=name))
            return table

    def _times(self, table: UserTable, source: Given, name: str) -> np.ndarray | None:
        if "time" not in table.columns or not len(table):
            return None
        try:
            return times(table, as_file(source).layout(self.layout).time_format)
        except InputError as error:
            table.ignore("time")
            table.notes.append(times_ignored(str(error)).prefixed(source=name))
            return None

    def pairs(self, source: Given, name: str, threshold: float | None = None) -> Pairs:
        """The positives in one part of a split, with their times if it has any."""
        whole = without_missing_ids(self._timed_table(source, name), name)
        table = self.without_negatives(whole, source, name)
        self._has_ratings |= feedback.graded_role(table) is not None
        self._has_ratings |= "relevance" in table.columns and (threshold or 0) <= 1
        if threshold is None:
            table = feedback.without_threshold(table, name)
        else:
            table = feedback.at_threshold(table, name, threshold)
        if feedback.note_grades(table, name) and name == "test" and threshold is None:
            self.warnings.append(feedback.GRADED_TEST)
        moments = self._times(table, source, name)
        self.notes += table.account(name)
        positives = replace(table.pairs(), times=moments)
        if name != "test" and len(table) < len(whole):
            self._all_and_liked.append((whole.pairs(), positives))
        return positives

    def not_liked(self, split: Split) -> Pairs | None:
        """The test users' pairs in train or history that were dropped as no positives."""
        axes = split.users, split.items
        dropped = [whole.matrix(*axes) > kept.matrix(*axes) for whole, kept in self._all_and_liked]
        return pairs_of(sum(dropped[1:], dropped[0]), *axes) if dropped else None

    def parts(self, sources: Mapping[str, Given], threshold: float | None) -> dict[str, Pairs]:
        """The positives of those parts of a split that are given."""
        given = {p: s for p, s in sources.items() if s is not None}
        given["train"] = _with_its_own_users(given)
        parts = {part: self.pairs(source, part, threshold) for part, source in given.items()}
        self.check(feedback.FEEDBACK_ROLES)
        self.check_events()
        if threshold is not None and not self._has_ratings:
            raise name_it("a threshold is set, but the split has no rating column", "rating")
        return parts

    def split(
        self,
        sources: Mapping[str, Given],
        threshold: float | None,
        drop_seen: bool = False,
        repeats: bool = False,
    ) -> tuple[dict[str, Pairs], Split]:
        """The pairs of train, test and any history, and the split that they make."""
        parts = self.parts(sources, threshold)
        _refuse_two_spellings(parts)
        if drop_seen:
            parts["test"] = self._unseen(parts)
        split = build_split(parts["train"], parts.get("history"), parts["test"], repeats)
        if (drop_seen or repeats) and "history" in parts:
            axes = split.users, split.items
            earlier = parts["train"].matrix(*axes) > parts["history"].matrix(*axes)
            self.before_history = pairs_of(earlier, *axes) if earlier.nnz else None
        self.notes += split.notes
        self.warnings += _later_than_test(parts)
        return parts, split

    def _unseen(self, parts: Mapping[str, Pairs]) -> Pairs:
        test = parts["test"]
        axes = test.users.ids, test.items.ids
        had = parts["train"].matrix(*axes)
        if "history" in parts:
            had += parts["history"].matrix(*axes)
        seen = entry_of(had, test.users.codes, test.items.codes) >= 0
        if not seen.any():
            return test
        if seen.all():
            raise InputError(
                "every test pair is one that the user already had; keep them with --repeats"
            )
        note = Message("seen-test-pairs-dropped", "test: dropped {} that the user already had")
        self.repeats = test.select(seen).distinct()
        self.notes.append(note.counting(len(self.repeats), "pair"))
        return test.select(~seen)

    def items(self, features: Given | None, titles: Given | None) -> pa.Table | None:
        self.described, tables = describe_items(features, titles, self.layout)
        for table in tables:
            self._headers.update(table.header)
            self.notes += table.notes
        self.check(("labels", "title"))
        return self.described

    def check(self, roles: Sequence[str]) -> None:
        """A column that the layout names for one of these roles must be in a file read so far."""
        seen = {ABSENT, *map(simplified, self._headers)}
        for role, name in self.layout.columns.items():
            if role in roles and simplified(name) not in seen and not is_several(role, name):
                raise unknown_name(f"{role} column", name, self._headers)

    def check_events(self) -> None:
        """Each value that `positive` names must be in a file read so far."""
        if self._positive and not self._events:
            raise name_it("`positive` is set, but no column of events is known", "relevance")
        if absent := self._positive - self._events:
            raise unknown_name("positive value", min(absent), sorted(self._events)[:50])


def require_rows_in(table: UserTable) -> UserTable:
    if not len(table):
        raise InputError(f"{table.name} has no rows")
    return table


def _later_than_test(parts: Mapping[str, Pairs]) -> list[Message]:
    for name in (name for name in ("train", "history") if name in parts):
        if rows := int(after_first(parts[name], parts["test"]).sum()):
            text = (
                f"In {name}, {{}} came after a test row of the same user. A model can then learn "
                "from that user's future, which it cannot in service. To measure what it would "
                "do there, split by time."
            )
            return [Message("train-later-than-test", text, source=name).counting(rows, "row")]
    return []


def _with_its_own_users(given: Mapping[str, Given]) -> Given:
    """Beside a history matrix of another height, the rows of train are other people."""
    train, history = given["train"], given.get("history")
    if history is None or not (issparse(train) and issparse(history)):
        return train
    if train.shape[0] == history.shape[0] or train.shape[1] != history.shape[1]:
        return train
    return File(train, users=[f"train row {row}" for row in range(train.shape[0])])


def _refuse_two_spellings(parts: Mapping[str, Pairs]) -> None:
    train, test = parts["train"], parts["test"]
    visible = "history" if "history" in parts else "train"
    refuse_respelt("user", "test", test.users.ids, visible, parts[visible].users.ids)
    refuse_respelt("item", "test", test.items.ids, "train", train.items.ids)
    if "history" in parts:
        seen = parts["history"].items.ids
        refuse_respelt("item", "history", seen, "train", train.items.ids)
        refuse_respelt("item", "test", test.items.ids, "history", union(seen, train.items.ids))
