"""A user's table with its columns by role, and errors that point at a line."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.ids import Coded, as_saved, encode, positions
from spade_eval.core.pairs import Pairs
from spade_eval.core.settings import ABSENT
from spade_eval.inputs.column_words import AMOUNT, EVENTS, speaks_of
from spade_eval.inputs.columns import ROW_NUMBERS, Layout, by_name, is_ignored, matching, simplified
from spade_eval.inputs.files import File
from spade_eval.inputs.unsupported_formats import refuse_column_for_each_rank
from spade_eval.runtime.errors import InputError, counted, examples
from spade_eval.runtime.limits import require_rows
from spade_eval.runtime.messages import Message

SAMPLE_ROWS = 2_000
MOST_EVENTS = 20
"""A column of more words than this, such as titles, does not say what happened."""


@dataclass
class UserTable:
    name: str
    columns: dict[str, pa.ChunkedArray]
    """By role. Columns without a role, if they were asked for, are in `others`."""
    others: list[tuple[str, pa.ChunkedArray]]
    header: list[str]
    locate: Callable[[int], str]
    titles: dict[str, str]
    """By role, what the file calls the column."""
    chosen: Mapping[str, str]
    """By role, the column that the user asked for."""
    is_text: bool = False
    has_header: bool = True
    by_title: bool = False
    """Whether the items were found by their titles, so that unknown ones are no mix-up."""
    numbered_rows: int | None = None
    """How many rows a matrix has, if their numbers stand in for user ids."""
    notes: list[Message] = field(default_factory=list)
    ignored: list[str] | None = None
    """The columns without a role, or None where the format leaves no choice."""
    samples: Mapping[str, pa.ChunkedArray] = field(default_factory=dict)
    """In a log or a split, the first values of each column that is `unexplained`."""
    _coded: dict[str, Coded] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def account(self, name: str = "") -> list[Message]:
        """The notes, after one that says which column played which role."""
        if self.ignored is None:
            return self.notes

        def shown(title: str) -> str:
            is_number = not self.has_header and title.isdecimal()
            return f"column {title}" if is_number else title.strip()[:40] or "a column with no name"

        note = ", ".join(f"{role} = {shown(title)}" for role, title in self.titles.items())
        if self.ignored:
            note += f"; ignored {', '.join(map(shown, self.ignored[:12]))}"
            note += f" and {len(self.ignored) - 12:,} more" * (len(self.ignored) > 12)
        roles = Message("columns-read", note, columns=self.titles, ignored=self.ignored)
        return [roles.prefixed(source=name) if name else roles, *self.notes]

    @property
    def unexplained(self) -> list[str]:
        """The columns without a role, but for those that the user said to ignore."""
        return [title for title in self.ignored or () if not is_ignored(title, self.chosen)]

    def to_ignore(self, title: str) -> tuple[str, str]:
        """The setting and its value that ignore one more column."""
        titles = [own for own in self.header if is_ignored(own, self.chosen)] + [title]
        return "ignore_columns", ",".join(own.replace(",", " ").strip() for own in titles)

    def ignore(self, role: str) -> None:
        del self.columns[role]
        title = self.titles.pop(role)
        self.ignored = None if self.ignored is None else [*self.ignored, title]

    def keep(self, rows: np.ndarray, note: Message | None = None) -> "UserTable":
        """Only the flagged rows. In `note`, {} stands for the count of the others."""
        dropped, locate = len(rows) - int(rows.sum()), self.locate
        if not dropped:
            return self
        return replace(
            self,
            columns={role: column.filter(pa.array(rows)) for role, column in self.columns.items()},
            others=[(name, column.filter(pa.array(rows))) for name, column in self.others],
            locate=lambda row: locate(int(np.flatnonzero(rows)[row])),
            notes=self.notes + ([note.counting(dropped, "row")] if note else []),
            _coded={role: coded.select(rows) for role, coded in self._coded.items()},
        )

    def take(self, rows: np.ndarray, roles: Iterable[str]) -> "UserTable":
        """The given rows, each as often as it is given, with only these roles."""
        return replace(
            self,
            columns={role: self.columns[role].take(rows) for role in roles},
            others=[(name, column.take(rows)) for name, column in self.others],
            locate=lambda row: self.locate(int(rows[row])),
            _coded={},
        )

    def blank(self, role: str) -> np.ndarray:
        """Flags for the rows that have no value."""
        column = self.columns[role]
        missing = np.asarray(pc.is_null(column, nan_is_null=True))
        if pa.types.is_primitive(column.type) or pa.types.is_nested(column.type):
            return missing
        text = pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
        return missing | np.asarray(pc.equal(text, ""))

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.locate(int(row))}: {problem}")

    def refuse(self, rows: pa.ChunkedArray | np.ndarray, problem: str) -> None:
        """Raise an error about the first of the flagged rows, if there is one."""
        flags = np.asarray(rows)
        if total := int(flags.sum()):
            more = f" (and in {counted(total - 1, 'more row')})" if total > 1 else ""
            raise self.error(int(flags.argmax()), problem + more)

    def coded(self, role: str) -> Coded:
        """A column's values as they are written. It is encoded only once."""
        if role not in self._coded:
            column = self.columns[role]
            if pa.types.is_nested(column.type):
                raise self.error(0, f"the {role} is a list or a record, where one id is expected")
            if column.null_count or pa.types.is_floating(column.type):
                self.refuse(pc.is_null(column, nan_is_null=True), f"the {role} id is missing")
            with self._usable(role):
                self._coded[role] = encode(column)
        return self._coded[role]

    @contextmanager
    def _usable(self, role: str) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, InputError, OverflowError) as error:
            raise InputError(
                f"{self.name}: the {role} column holds no usable ids: {error}"
            ) from None

    def ids(self, role: str) -> Coded:
        coded = self.coded(role)
        if pa.types.is_integer(self.columns[role].type):
            return coded
        if role in ("user", "item"):
            with self._usable(role):
                coded = Coded(coded.codes, as_saved(coded.ids))
        trimmed = pc.utf8_trim_whitespace(coded.ids)
        blank = np.asarray(pc.equal(trimmed, ""))
        if blank.any():
            self.refuse(blank[coded.codes], f"the {role} id is missing")
        if self.is_text:
            broken = np.asarray(pc.match_substring_regex(coded.ids, r"[\r\n]"))
            if broken.any():
                self.refuse(broken[coded.codes], f"a stray quote joins lines in the {role} id")
            padded = coded.ids.filter(pc.not_equal(coded.ids, trimmed))
            twins = padded.filter(
                pa.array(positions(pc.utf8_trim_whitespace(padded), coded.ids) >= 0)
            )
            if len(twins):
                raise InputError(
                    f"{self.name}: the {role} ids {examples(twins[:4].to_pylist())} also occur "
                    "without the spaces around them. Remove the spaces or, if these are different "
                    "ids, use Parquet"
                )
        return coded

    def pairs(self) -> Pairs:
        return Pairs(self.ids("user"), self.ids("item"))


@dataclass(frozen=True)
class Request:
    required: Sequence[str]
    optional: Sequence[str] = ()
    with_others: bool = False
    header_only: bool = False
    may_be_one_column: bool = False

    @property
    def is_lists(self) -> bool:
        return "rank" in self.optional


@dataclass(frozen=True)
class Reading:
    """What is wanted from one source, and what the user said about it."""

    name: str
    request: Request
    file: File
    layout: Layout
    samples: dict[str, pa.ChunkedArray] = field(default_factory=dict)
    """What `positions` saw of the columns without a role."""

    @property
    def chosen(self) -> dict[str, str]:
        return self.layout.chosen((*self.request.required, *self.request.optional))

    def roles(self, header: Sequence[str]) -> dict[str, int]:
        if self.request.is_lists and not matching(header, "item", self.chosen):
            refuse_column_for_each_rank(self.name, header)
        return by_name(self.name, header, self.request.required, self.request.optional, self.chosen)

    def names_fields(self, header: Sequence[str]) -> bool:
        """Whether a column is named as a field inside another, such as `input.userId`."""
        inside = (name for name in self.chosen.values() if name not in header)
        return any(name.startswith(f"{outer}.") for name in inside for outer in header)

    def positions(
        self, header: Sequence[str], roles: dict[str, int], head: Callable[[int], pa.ChunkedArray]
    ) -> list[int]:
        """The columns to read. `head` gives a column's first SAMPLE_ROWS values.

        Where no column says which rows count, those that might are read too, to be asked about.
        """
        if self.request.header_only:
            return []
        wanted = set(roles.values())
        spare = [i for i, own in enumerate(header) if not is_ignored(own, self.chosen)]
        if self.request.with_others:
            return sorted({*wanted, *spare})
        if "relevance" not in self.request.optional:
            return sorted(wanted)
        is_settled = "relevance" in self.chosen and (
            "relevance" in roles or self.file.columns.get("relevance") == ABSENT
        )
        known = {i for role in ("time", "rating", "title") for i in matching(header, role, {})}
        for i in (i for i in spare if i not in wanted and simplified(header[i]) not in ROW_NUMBERS):
            with suppress(pa.ArrowException, InputError):
                sample = self.samples[header[i]] = head(i)
                may_count = _has_few_values(sample) or speaks_of(f"{AMOUNT}|{EVENTS}", header[i])
                if may_count and not is_settled and i not in known:
                    wanted.add(i)
        return sorted(wanted)

    def assemble(
        self, header: list[str], roles: dict[str, int], read: dict[int, pa.ChunkedArray]
    ) -> UserTable:
        others = [(header[i], column) for i, column in read.items() if i not in roles.values()]
        columns = {role: read[position] for role, position in roles.items() if position in read}
        titles = {role: header[position] for role, position in roles.items()}
        for role, title in titles.items():
            if is_ignored(title, self.chosen):
                raise InputError(f"{self.name}: {title!r} is the {role}, so it cannot be ignored")
        table = UserTable(
            self.name, columns, others, header, lambda row: f"row {row + 1}", titles, self.chosen
        )
        table.samples = self.samples
        table.ignored = [name for i, name in enumerate(header) if i not in roles.values()]
        return table

    def fixed(self, columns: Mapping[str, pa.Array | pa.ChunkedArray]) -> UserTable:
        """A table whose format settles the roles, whatever the shared layout calls them."""
        header, arrays = list(columns), pa.table(columns).columns
        require_rows(self.name, len(arrays[0]))
        absent = {role: name for role, name in self.layout.columns.items() if name == ABSENT}
        own = replace(self, layout=replace(self.layout, columns=absent | dict(self.file.columns)))
        roles = own.roles(header)
        table = own.assemble(header, roles, {i: arrays[i] for i in roles.values()})
        return replace(table, ignored=None)


def _has_few_values(head: pa.ChunkedArray) -> bool:
    """Whether a column could hold events, flags or quantities."""
    distinct = head.unique().cast(pa.string()).drop_null()
    are_whole = pc.all(pc.match_substring_regex(distinct, r"^\s*(-?\d+(\.0)?)?\s*$")).as_py()
    return len(distinct) <= (10 * MOST_EVENTS if are_whole else MOST_EVENTS)
