"""Delimited text, read strictly: every row is returned, counted as skipped, or an error."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from spade_eval.errors import InputError
from spade_eval.inputs.files import File, set_it
from spade_eval.limits import require_rows

SEPARATORS = ("\t", ";", ",", "|", " ")
HEADER_SEARCH_LINES = 50
MAX_LINE_BYTES = 4 << 20
COLONS = "\x1f"  # Stands in for "::", as Arrow takes one character alone.


@dataclass(frozen=True)
class Text:
    path: Path
    open_bytes: Callable[[], IO[bytes]]
    encoding: str

    def open(self) -> IO[str]:
        return io.TextIOWrapper(self.open_bytes(), encoding=self.encoding, newline="")


@dataclass(frozen=True)
class TextFile:
    text: Text
    separator: str
    width: int
    header: list[str] | None
    lines_before_data: int
    quoting: str = "double"


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])


def _has_colons(lines: list[str]) -> bool:
    """Whether `::` parts every line alike, and into more fields than a usual separator does."""
    counts = [{line.count(s) for line in lines} for s in ("::", *SEPARATORS[:-1])]
    colons, *others = (min(own) if len(own) == 1 else 0 for own in counts)
    return colons > max(others)


def inspect(
    text: Text, settings: File, roles_named: Callable[[list[str]], float], may_lack_header: bool
) -> TextFile:
    """Find the separator and the header: the first line that names most of the columns needed.

    `roles_named` gives the share of those columns that a line's cells name.
    """
    path, given = text.path, settings.separator
    with text.open() as stream:
        lines = [stream.readline(MAX_LINE_BYTES) for _ in range(HEADER_SEARCH_LINES)]
    lines[0] = lines[0].removeprefix("\ufeff")
    filled = [line for line in lines if line.strip("".join(SEPARATORS) + "\r\n")]
    if not filled:
        raise InputError(f"{path} is empty")
    if filled[0].count("\x00") > 1:
        raise UnicodeError  # UTF-16 without its mark is valid UTF-8, but is no text.
    if given == "::" or (given is None and _has_colons(filled)):
        with text.open() as stream:
            content = stream.read().replace("::", COLONS).encode()
        text = Text(path, lambda: io.BytesIO(content), "utf-8")
        return inspect(text, replace(settings, separator=COLONS), roles_named, may_lack_header)
    separators = (given,) if given else SEPARATORS
    best, most = None, 0.99 if may_lack_header else 0.0
    for separator in separators:
        for number, line in enumerate(lines, 1):
            cells = _cells(line, separator)
            # Split at spaces, a title or a header with other names can look right too.
            if separator == " " != given and any(other in line for other in SEPARATORS[:-1]):
                continue
            if (
                sum(bool(cell.strip()) for cell in cells) > 1
                and (share := roles_named(cells)) > most
            ):
                best, most = TextFile(text, separator, len(cells), cells, number), share
        if most == 1:
            break
    if filled[0].lstrip().startswith(('{"', "[{")) or filled[0].strip() in ("{", "["):
        is_lines = filled[0].strip().endswith("}") and len(filled) > 1
        raise set_it(f"{path} looks like JSON. Say so", path, "format", "json" + "l" * is_lines)
    if not best:
        separator = max(separators, key=lambda s: sum(len(_cells(own, s)) > 1 for own in filled))
        best = TextFile(text, separator, len(_cells(filled[0], separator)), None, 0)
        if not may_lack_header or best.width < 2:
            raise _no_table(best, filled[0], may_lack_header)
    if settings.quoting:
        best = replace(best, quoting=settings.quoting)
    return _with_quotes_checked(best, may_be_unquoted=not settings.quoting)


def _no_table(file: TextFile, first: str, may_lack_header: bool) -> InputError:
    path, start = file.text.path, repr(first.strip().replace(COLONS, "::")[:80])
    if may_lack_header:
        problem = f"{path}: no tab, semicolon, comma, bar or space in {start}. "
    else:
        problem = (
            f"{path}: found no header with the columns needed; it starts {start}. Name the columns "
            "(--user-column, --item-column; `columns` in a config), or say that there is no header "
            "(--no-header; `header: false`). "
        )
    if " Q0 " in first or "\tQ0\t" in first:
        return set_it(f"{path} looks like a TREC run. Say so", path, "format", "trec")
    if file.separator in " \t":
        return set_it(
            f"{problem}If each line is a user and their items, say so", path, "format", "adjacency"
        )
    return set_it(f"{problem}Another separator can be named", path, "separator", "CHARACTER")


def _with_quotes_checked(file: TextFile, may_be_unquoted: bool) -> TextFile:
    """Arrow drops a misplaced quote, or lets it swallow the rows that follow."""
    edge = f"\\x{ord(file.separator):02x}\r\n"
    unusual = rf'(^|[{edge}])"([^"\r\n]|"")*("[^"{edge}]|[\r\n]|$)|\\"'
    with file.text.open() as text:
        chunks = iter(lambda: text.read(MAX_LINE_BYTES) + text.readline(MAX_LINE_BYTES), "")
        if not any('"' in c and pc.match_substring_regex(c, unusual).as_py() for c in chunks):
            return file
    try:
        deque(_records(file), maxlen=0)
    except InputError:
        if not may_be_unquoted or file.separator not in ("\t", COLONS):
            raise
        # Many such files know no quoting: there, a quote is a letter like any other.
        return replace(file, quoting="none")
    return file


def _records(file: TextFile) -> Iterator[int]:
    """The first line of each data row. A slow, strict pass that explains what Arrow refused."""
    with file.text.open() as text:
        lines = islice(text, file.lines_before_data, None)
        reader = csv.reader(
            lines,
            delimiter=file.separator,
            strict=True,
            quoting=csv.QUOTE_NONE if file.quoting == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if file.quoting == "backslash" else None,
        )
        line = file.lines_before_data + 1
        try:
            for cells in reader:
                if _swallows_rows(file, cells):
                    raise csv.Error("it joins lines that each look like a row")
                if (
                    "".join(cells).strip()
                    and [cells[0].removeprefix("\ufeff"), *cells[1:]] != file.header
                ):
                    if len(cells) != file.width:
                        raise _uneven(file, line, cells)
                    yield line
                line = file.lines_before_data + reader.line_num + 1
        except csv.Error as error:
            raise set_it(
                f"{file.text.path}, line {line}: a double quote is not closed properly ({error}). "
                'Mend it or, if quotes are plain letters there (`none`) or written as \\", say so',
                file.text.path,
                "quoting",
                "backslash",
            ) from None


def _uneven(file: TextFile, line: int, cells: list[str]) -> InputError:
    path, separator = file.text.path, file.separator.replace(COLONS, "::")
    problem = (
        f"{path}, line {line}: {len(cells)} fields where {file.width} are expected: "
        f"{separator.join(cells)[:80]!r}. A value that holds {separator!r} needs double quotes"
    )
    if file.header is None:
        problem += ". If each line is a user and their items, say so"
        if separator in " \t":
            return set_it(problem, path, "format", "adjacency")
        return set_it(f"{problem}, and name the separator too,", path, "format", "adjacency")
    return InputError(problem)


def _swallows_rows(file: TextFile, cells: list[str]) -> bool:
    lines = re.split(r"[\r\n]+", file.separator.join(cells))
    return len(lines) > 1 and all(line.count(file.separator) == file.width - 1 for line in lines)


def line_of(file: TextFile, row: int) -> int:
    return next(islice(_records(file), row, None))


def _is_filler(batch: pa.RecordBatch, header: list[str] | None) -> pa.Array:
    """Rows that are blank, or repeat the header as in files that were joined."""
    blank = repeated = pa.scalar(True)
    for position, column in enumerate(batch.columns):
        blank = pc.and_(blank, pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))
        if header:
            names = pa.array([header[position], f"\ufeff{header[position]}"])
            repeated = pc.and_(repeated, pc.is_in(column, names))
    return pc.or_(blank, repeated) if header else blank


def read_columns(file: TextFile, wanted: Sequence[int]) -> tuple[list[pa.ChunkedArray], int]:
    """The wanted columns as text, and the number of blank or repeated header rows skipped."""
    names = [str(position) for position in range(file.width)]
    skipped = rows = 0
    batches = []

    def skip_if_blank(row: pa.csv.InvalidRow) -> str:
        nonlocal skipped
        skipped += 1
        return "error" if row.text.replace(file.separator, "").strip() else "skip"

    try:
        with file.text.open_bytes() as stream:
            for batch in pa.csv.open_csv(
                stream,
                pa.csv.ReadOptions(
                    column_names=names,
                    skip_rows=file.lines_before_data,
                    encoding=file.text.encoding,
                    block_size=MAX_LINE_BYTES,
                    use_threads=False,
                ),
                pa.csv.ParseOptions(
                    delimiter=file.separator,
                    quote_char=False if file.quoting == "none" else '"',
                    escape_char="\\" if file.quoting == "backslash" else False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=skip_if_blank,
                ),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                kept = batch.select(wanted).filter(pc.invert(_is_filler(batch, file.header)))
                skipped += len(batch) - len(kept)
                rows += len(kept)
                require_rows(str(file.text.path), rows)
                batches.append(kept)
    except pa.ArrowInvalid as error:
        if sum(1 for _ in _records(file)):
            raise InputError(f"{file.text.path} cannot be read as a table: {error}") from None
    columns = [
        pa.chunked_array([batch.column(position) for batch in batches], pa.string())
        for position in range(len(wanted))
    ]
    if file.header and any(name != name.strip() for name in file.header):
        # A header typed as `user, item` shows that spaces belong to the separator.
        trimmed = (pc.utf8_trim_whitespace(column) for column in columns)
        columns = [pc.replace_substring_regex(column, '^"(.*)"$', r"\1") for column in trimmed]
    return columns, skipped
