"""A user's table, from a file or a data frame, with errors that point at a line."""

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spade_eval.core.ids import Coded, as_text, encode, positions
from spade_eval.core.pairs import Pairs
from spade_eval.errors import InputError, counted, examples
from spade_eval.inputs import delimited
from spade_eval.inputs.columns import Layout, by_name, by_position, matching
from spade_eval.inputs.files import Given
from spade_eval.limits import MAX_FILE_BYTES, require_rows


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
            columns={role: column.filter(rows) for role, column in self.columns.items()},
            others=[(name, column.filter(rows)) for name, column in self.others],
            locate=lambda row: locate(int(np.flatnonzero(rows)[row])),
            notes=self.notes + ([note.format(counted(dropped, "row"))] if note else []),
        )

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
            twins = padded.filter(positions(pc.utf8_trim_whitespace(padded), coded.ids) >= 0)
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

    def chosen(self, layout: Layout) -> dict[str, str]:
        roles = (*self.required, *self.optional)
        return {role: name for role, name in layout.columns.items() if role in roles}

    def positions(self, roles: dict[str, int], width: int) -> list[int]:
        return list(range(width)) if self.with_others else sorted(set(roles.values()))


def load_table(source: Given, name: str, request: Request, layout: Layout) -> UserTable:
    """Read the requested roles. `name` stands for a data frame in messages."""
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source, name, request, layout)
    path = Path(source).expanduser()
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}; give a CSV, TSV or Parquet file as {name}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES // 10**9} GB, the limit")
    try:
        with delimited.open_bytes(path) as file:
            magic = file.read(4)
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise InputError(f"{path} is a workbook or a zip archive; save its table as CSV")
        return (_from_parquet if magic == b"PAR1" else _from_text)(path, request, layout)
    except UnicodeError:
        raise InputError(
            f"{path} is not {layout.encoding} text. Save it as UTF-8, or name its encoding "
            "(--encoding; `encoding` in a config), such as cp1252 or utf-16"
        ) from None
    except (OSError, EOFError, LookupError, zlib.error, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _assemble(
    name: str,
    header: list[str],
    roles: dict[str, int],
    read: dict[int, pa.ChunkedArray],
    chosen: Mapping[str, str],
) -> UserTable:
    others = [(header[i], column) for i, column in read.items() if i not in roles.values()]
    columns = {role: read[position] for role, position in roles.items()}
    titles = {role: header[position] for role, position in roles.items()}
    return UserTable(name, columns, others, header, lambda row: f"row {row + 1}", titles, chosen)


def _from_text(path: Path, request: Request, layout: Layout) -> UserTable:
    chosen = request.chosen(layout)

    def roles_named(cells: list[str]) -> float:
        # Column numbers are for files without a header, where a cell may well hold "1".
        names = {role: n for role, n in chosen.items() if layout.header or not n.isdecimal()}
        found = [bool(matching(cells, role, names)) for role in request.required]
        return sum(found) / len(found)

    file = delimited.inspect(path, layout.encoding, roles_named, not layout.header)
    if file.header:
        roles = by_name(str(path), file.header, request.required, request.optional, chosen)
    else:
        roles = by_position(str(path), file.width, request.required, request.optional, chosen)
    wanted = request.positions(roles, file.width)
    unnamed = [] if file.header else [i for i in range(file.width) if i not in wanted]
    wanted += unnamed[:1]  # It may mark negatives.
    columns, skipped = delimited.read_columns(file, wanted)
    header = file.header or [str(position + 1) for position in range(file.width)]
    table = _assemble(str(path), header, roles, dict(zip(wanted, columns, strict=True)), chosen)
    table.locate, table.is_text = lambda row: f"line {delimited.line_of(file, row)}", True
    table.has_header = bool(file.header)
    if unnamed:
        ignored = f"column{'s' * (len(unnamed) > 1)} {examples((i + 1 for i in unnamed), 30)}"
        table.notes.append(f"{path.name}: ignored {ignored} of {file.width}")
    if file.lines_before_data > 1:
        above = counted(file.lines_before_data - 1, "line")
        table.notes.append(f"{path.name}: skipped {above} above the header")
    if skipped:
        table.notes.append(
            f"{path.name}: skipped {counted(skipped, 'blank or repeated header row')}"
        )
    return table


def _from_parquet(path: Path, request: Request, layout: Layout) -> UserTable:
    with delimited.open_bytes(path) as stream:
        metadata = pq.read_metadata(stream)
        require_rows(str(path), metadata.num_rows)
        header = metadata.schema.to_arrow_schema().names
        chosen = request.chosen(layout)
        roles = by_name(str(path), header, request.required, request.optional, chosen)
        ids = [header[roles[role]] for role in ("user", "item") if role in roles]
        file = pq.ParquetFile(stream, metadata=metadata, read_dictionary=ids, pre_buffer=False)
        wanted = request.positions(roles, len(header))
        read = {i: file.read([header[i]], use_threads=False).column(0) for i in wanted}
    return _assemble(str(path), header, roles, read, chosen)


def _from_frame(frame: Any, name: str, request: Request, layout: Layout) -> UserTable:
    if hasattr(frame, "reset_index"):
        levels = [
            n for n in frame.index.names if n is not None and n not in getattr(frame, "columns", [])
        ]
        frame = frame.reset_index(levels) if levels else frame
    if not hasattr(frame, "columns"):
        raise InputError(f"{name} must be a data frame or a path, not a {type(frame).__name__}")
    keys = list(getattr(frame, "column_names", frame.columns))
    header = [str(key) for key in keys]
    require_rows(name, len(frame))
    chosen = request.chosen(layout)
    roles = by_name(name, header, request.required, request.optional, chosen)
    read = {i: _to_arrow(frame[keys[i]]) for i in request.positions(roles, len(header))}
    return _assemble(name, header, roles, read, chosen)


def _to_arrow(series: Any) -> pa.ChunkedArray:
    if hasattr(series, "to_arrow"):
        series = series.to_arrow()
    if not isinstance(series, pa.Array | pa.ChunkedArray):
        try:
            series = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            # A column of Python objects that mixes 7 and "7".
            series = pa.array([_cell_text(cell) for cell in series], pa.string())
    return series if isinstance(series, pa.ChunkedArray) else pa.chunked_array([series])


def _cell_text(cell: object) -> str | None:
    if isinstance(cell, int):
        return str(cell)
    value = pa.array([cell], from_pandas=True)
    return None if value.null_count else str(as_text(value)[0].as_py())
