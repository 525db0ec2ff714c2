"""A user's table with its columns by role, and errors that point at a line."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.ids import Coded, encode, positions
from spade_eval.core.pairs import Pairs
from spade_eval.errors import InputError, counted, examples
from spade_eval.inputs.columns import ABSENT, Layout, by_name
from spade_eval.inputs.files import File
from spade_eval.limits import require_rows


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
    numbered_rows: int | None = None
    """How many rows a matrix has, if their numbers stand in for user ids."""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def keep(self, rows: np.ndarray, note: str | None = None) -> "UserTable":
        """Only the flagged rows. In `note`, {} stands for the count of the others."""
        dropped, locate = len(rows) - int(rows.sum()), self.locate
        if not dropped:
            return self
        return replace(
            self,
            columns={role: column.filter(pa.array(rows)) for role, column in self.columns.items()},
            others=[(name, column.filter(pa.array(rows))) for name, column in self.others],
            locate=lambda row: locate(int(np.flatnonzero(rows)[row])),
            notes=self.notes + ([note.format(counted(dropped, "row"))] if note else []),
        )

    def take(self, rows: np.ndarray, roles: Iterable[str]) -> "UserTable":
        """The given rows, each as often as it is given, with only these roles."""
        columns = {role: self.columns[role].take(rows) for role in roles}
        return replace(self, columns=columns, others=[], locate=lambda r: self.locate(int(rows[r])))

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

    def ids(self, role: str) -> Coded:
        column = self.columns[role]
        if pa.types.is_nested(column.type):
            raise self.error(0, f"the {role} is a list or a record, where one id is expected")
        if column.null_count or not pa.types.is_integer(column.type):
            self.refuse(pc.is_null(column, nan_is_null=True), f"the {role} id is missing")
        try:
            coded = encode(column)
        except (pa.ArrowException, InputError, OverflowError) as error:
            raise InputError(
                f"{self.name}: the {role} column holds no usable ids: {error}"
            ) from None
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

    @property
    def is_lists(self) -> bool:
        return "rank" in self.optional

    def positions(self, roles: dict[str, int], width: int) -> list[int]:
        """The columns to read."""
        if self.header_only:
            return []
        return list(range(width)) if self.with_others else sorted(set(roles.values()))


@dataclass(frozen=True)
class Reading:
    """What is wanted from one source, and what the user said about it."""

    name: str
    request: Request
    file: File
    layout: Layout

    @property
    def chosen(self) -> dict[str, str]:
        roles = (*self.request.required, *self.request.optional)
        return {role: name for role, name in self.layout.columns.items() if role in roles}

    def roles(self, header: Sequence[str]) -> dict[str, int]:
        return by_name(self.name, header, self.request.required, self.request.optional, self.chosen)

    def assemble(
        self, header: list[str], roles: dict[str, int], read: dict[int, pa.ChunkedArray]
    ) -> UserTable:
        others = [(header[i], column) for i, column in read.items() if i not in roles.values()]
        columns = {role: read[position] for role, position in roles.items() if position in read}
        titles = {role: header[position] for role, position in roles.items()}
        return UserTable(
            self.name, columns, others, header, lambda row: f"row {row + 1}", titles, self.chosen
        )

    def fixed(self, columns: Mapping[str, pa.Array | pa.ChunkedArray]) -> UserTable:
        """A table whose format settles the roles, whatever the shared layout calls them."""
        header, arrays = list(columns), pa.table(columns).columns
        require_rows(self.name, len(arrays[0]))
        absent = {role: name for role, name in self.layout.columns.items() if name == ABSENT}
        own = replace(self, layout=Layout(absent | dict(self.file.columns)))
        roles = own.roles(header)
        return own.assemble(header, roles, {i: arrays[i] for i in roles.values()})
