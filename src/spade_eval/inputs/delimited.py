"""Delimited text, read strictly: every row is returned, counted as skipped, or an error."""

import csv
import gzip
import io
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, cast

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from spade_eval.errors import InputError
from spade_eval.limits import require_rows

SEPARATORS = ("\t", ";", ",", "|", " ")
HEADER_SEARCH_LINES = 50
MAX_LINE_BYTES = 4 << 20


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    separator: str
    width: int
    header: list[str] | None
    lines_before_data: int
    quoted: bool = True


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_gzip else path.open("rb")


def _open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(open_bytes(path), encoding=encoding, newline="")


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])


def inspect(
    path: Path, encoding: str, roles_named: Callable[[list[str]], float], may_lack_header: bool
) -> TextFile:
    """Find the separator and the header: the first line that names most of the columns needed.

    `roles_named` gives the share of those columns that a line's cells name.
    """
    with _open_text(path, encoding) as file:
        lines = [file.readline(MAX_LINE_BYTES) for _ in range(HEADER_SEARCH_LINES)]
    lines[0] = lines[0].removeprefix("\ufeff")
    filled = [line for line in lines if line.strip("".join(SEPARATORS) + "\r\n")]
    if not filled:
        raise InputError(f"{path} is empty")
    best, most = None, 0.99 if may_lack_header else 0.0
    for separator in SEPARATORS:
        for number, line in enumerate(lines, 1):
            cells = _cells(line, separator)
            # Split at spaces, a title or a header with other names can look right too.
            if separator == " " and any(other in line for other in SEPARATORS[:-1]):
                continue
            if (
                sum(bool(cell.strip()) for cell in cells) > 1
                and (share := roles_named(cells)) > most
            ):
                best, most = TextFile(path, encoding, separator, len(cells), cells, number), share
        if most == 1:
            break
    if best:
        return _with_quotes_checked(best)
    if not may_lack_header:
        raise InputError(
            f"{path}: found no header with the columns needed; it starts "
            f"{filled[0].strip()[:80]!r}. "
            "Name the columns (--user-column, --item-column; `columns` in a config), "
            "or say that there is no header (--no-header; `header: false`)"
        )
    separator = max(SEPARATORS, key=lambda s: sum(len(_cells(line, s)) > 1 for line in filled))
    if (width := len(_cells(filled[0], separator))) < 2:
        raise InputError(f"{path}: no tab, semicolon, comma, bar or space in {filled[0][:80]!r}")
    return _with_quotes_checked(TextFile(path, encoding, separator, width, None, 0))


def _with_quotes_checked(file: TextFile) -> TextFile:
    """Arrow drops a misplaced quote, or lets it swallow the rows that follow."""
    edge = file.separator + "\r\n"
    unusual = rf'(^|[{edge}])"([^"\r\n]|"")*("[^"{edge}]|[\r\n]|$)'
    with _open_text(file.path, file.encoding) as text:
        chunks = iter(lambda: text.read(MAX_LINE_BYTES) + text.readline(MAX_LINE_BYTES), "")
        if not any('"' in c and pc.match_substring_regex(c, unusual).as_py() for c in chunks):
            return file
    try:
        deque(_records(file), maxlen=0)
    except InputError:
        if file.separator != "\t":
            raise
        # Many TSV files know no quoting: there, a quote is a letter like any other.
        return replace(file, quoted=False)
    return file


def _records(file: TextFile) -> Iterator[int]:
    """The first line of each data row. A slow, strict pass that explains what Arrow refused."""
    with _open_text(file.path, file.encoding) as text:
        lines = islice(text, file.lines_before_data, None)
        reader = csv.reader(
            lines,
            delimiter=file.separator,
            strict=True,
            quoting=csv.QUOTE_MINIMAL if file.quoted else csv.QUOTE_NONE,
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
                        raise InputError(
                            f"{file.path}, line {line}: {len(cells)} fields where {file.width} are "
                            f"expected: {file.separator.join(cells)[:80]!r}. "
                            f"A value that holds {file.separator!r} needs double quotes"
                        )
                    yield line
                line = file.lines_before_data + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{file.path}, line {line}: a double quote is not closed properly ({error})"
            ) from None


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
        with open_bytes(file.path) as stream:
            for batch in pa.csv.open_csv(
                stream,
                pa.csv.ReadOptions(
                    column_names=names,
                    skip_rows=file.lines_before_data,
                    encoding=file.encoding,
                    block_size=MAX_LINE_BYTES,
                    use_threads=False,
                ),
                pa.csv.ParseOptions(
                    delimiter=file.separator,
                    quote_char='"' if file.quoted else False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=skip_if_blank,
                ),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                kept = batch.select(wanted).filter(pc.invert(_is_filler(batch, file.header)))
                skipped += len(batch) - len(kept)
                rows += len(kept)
                require_rows(str(file.path), rows)
                batches.append(kept)
    except pa.ArrowInvalid as error:
        if sum(1 for _ in _records(file)):
            raise InputError(f"{file.path} cannot be read as a table: {error}") from None
    columns = [
        pa.chunked_array([batch.column(position) for batch in batches], pa.string())
        for position in range(len(wanted))
    ]
    if file.header and any(name != name.strip() for name in file.header):
        # A header typed as `user, item` shows that spaces belong to the separator.
        trimmed = (pc.utf8_trim_whitespace(column) for column in columns)
        columns = [pc.replace_substring_regex(column, '^"(.*)"$', r"\1") for column in trimmed]
    return columns, skipped
