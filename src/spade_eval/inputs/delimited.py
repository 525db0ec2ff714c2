"""Delimited text, read strictly: every row is returned, counted as skipped, or an error."""

import csv
import io
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from spade_eval.inputs.files import File, set_it
from spade_eval.inputs.unsupported_formats import other_form
from spade_eval.runtime.buffers import arrow_bytes
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.limits import MAX_LINE_LENGTH, require_memory, require_rows

SEPARATORS = ("\t", ";", ",", "|", " ")
HEADER_SEARCH_LINES = 50
BLOCK_LENGTH = 4 << 20
COLONS = "\x1f"  # Stands in for "::", as Arrow takes one character alone.
_FIELD_LIMIT = threading.RLock()


@dataclass(frozen=True)
class Text:
    path: Path
    open_bytes: Callable[[], AbstractContextManager[IO[bytes]]]
    encoding: str

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        with self.open_bytes() as stream:
            yield io.TextIOWrapper(stream, encoding=self.encoding, newline="")

    def line(self, stream: IO[str]) -> str:
        if len(line := stream.readline(MAX_LINE_LENGTH)) == MAX_LINE_LENGTH:
            raise InputError(f"{self.path} has a line past the limit of {len(line):,} characters")
        return line


@dataclass(frozen=True)
class TextFile:
    text: Text
    separator: str
    width: int
    header: list[str] | None
    lines_before_data: int
    quoting: str | None = None


def _marked(text: str, separator: str) -> str:
    return text.replace("::", COLONS) if separator == COLONS else text


def _cells(line: str, separator: str) -> list[str]:
    with _long_fields():
        return next(csv.reader([_marked(line, separator)], delimiter=separator), [])


@contextmanager
def _long_fields() -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is put back."""
    with _FIELD_LIMIT:
        usual = csv.field_size_limit(MAX_LINE_LENGTH)
        try:
            yield
        finally:
            csv.field_size_limit(usual)


def _has_colons(lines: list[str]) -> bool:
    """Whether `::` parts every line alike, and into more fields than a usual separator does."""
    counts = [{line.count(s) for line in lines} for s in ("::", *SEPARATORS[:-1])]
    colons, *others = (min(own) if len(own) == 1 else 0 for own in counts)
    return colons > max(others)


def inspect(
    text: Text,
    settings: File,
    roles_named: Callable[[list[str]], float],
    may_lack_header: bool,
    may_be_one_column: bool = False,
) -> TextFile:
    """Find the separator and the header: the first line that names most of the columns needed.

    `roles_named` gives the share of those columns that a line's cells name.
    """
    path, given = text.path, settings.separator
    with text.open() as stream:
        lines = [text.line(stream)[:BLOCK_LENGTH] for _ in range(HEADER_SEARCH_LINES)]
    lines[0] = lines[0].removeprefix("\ufeff")
    filled = [line for line in lines if line.strip("".join(SEPARATORS) + "\r\n")]
    if not filled:
        raise InputError(f"{path} is empty")
    if filled[0].count("\x00") > 1:
        raise UnicodeError  # UTF-16 without its mark is valid UTF-8, but is no text.
    if filled[0].lstrip().startswith(('{"', "[{")) or filled[0].strip() in ("{", "["):
        is_lines = filled[0].strip().endswith("}") and len(filled) > 1
        raise set_it(f"{path} looks like JSON. Say so", path, "format", "json" + "l" * is_lines)
    if may_be_one_column and not re.search(r"[\t;,|]|::", "".join(filled)):
        first = _cells(filled[0], "\t")
        if roles_named(first):
            return TextFile(text, "\t", 1, first, lines.index(filled[0]) + 1)
        if may_lack_header and len(filled[0].split()) == 1:
            return TextFile(text, "\t", 1, None, 0)
    if given == "::" or (given is None and _has_colons(filled)):
        given = COLONS
    separators = (given,) if given else SEPARATORS
    best, most = None, 0.99 if may_lack_header else 0.0
    for separator in separators:
        for number, line in enumerate(lines, 1):
            # Split at spaces, a title or a header with other names can look right too.
            if separator == " " != given and any(other in line for other in SEPARATORS[:-1]):
                continue
            cells = _cells(line, separator)
            if _filled(cells) > 1 and (share := roles_named(cells)) > most:
                # One value, such as `Movie`, may happen to be a usual name. The header is above.
                above = _cells(lines[number - 2], separator) if number > 1 else []
                is_row = _filled(above) == len(cells) and (len(cells) > 2 or cells[0].isdecimal())
                if is_row and sum(roles_named([cell]) > 0 for cell in cells) == 1:
                    continue
                best, most = TextFile(text, separator, len(cells), cells, number), share
            if most == 1:
                break
        if most == 1:
            break
    if best:
        best = _with_row_names(best, lines)
    else:
        separator = max(separators, key=lambda s: sum(len(_cells(own, s)) > 1 for own in filled))
        best = TextFile(text, separator, len(_cells(filled[0], separator)), None, 0)
        if not may_lack_header or best.width < 2:
            raise other_form(path, filled) or _no_table(best, filled, may_lack_header)
    return replace(best, quoting=settings.quoting)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _with_row_names(file: TextFile, lines: list[str]) -> TextFile:
    """R's write.table starts each row with a distinct name in quotes, which the header lacks."""
    own = [line for line in lines[file.lines_before_data - 1 :] if line.strip()]
    if len(own) < 2 or not all(line.startswith('"') for line in own):
        return file
    rows = [_cells(line, file.separator) for line in own[1:]]
    if len({row[0] for row in rows if len(row) == file.width + 1 and row[-1]}) < len(rows):
        return file
    return replace(file, width=file.width + 1, header=["", *(file.header or ())])


def _no_table(file: TextFile, lines: list[str], may_lack_header: bool) -> InputError:
    path, start = file.text.path, repr(lines[0].strip()[:80])
    if may_lack_header:
        problem = f"{path}: no tab, semicolon, comma, bar or space in {start}. "
    else:
        problem = (
            f"{path}: found no header with the columns needed; it starts {start}. Name the columns "
            "(--user-column, --item-column; `columns` in a config), or say that there is no header "
            "(--no-header; `header: false`). "
        )
    if file.separator in " \t" and max(len(line.split()) for line in lines) > 2:
        return set_it(
            f"{problem}If each line is a user and their items, say so", path, "format", "adjacency"
        )
    return set_it(f"{problem}Another separator can be named", path, "separator", "CHARACTER")


def _strict_rows(file: TextFile, lines: Iterable[str]) -> Any:
    return csv.reader(
        (_marked(line, file.separator) for line in lines),
        delimiter=file.separator,
        strict=True,
        quoting=csv.QUOTE_NONE if file.quoting == "none" else csv.QUOTE_MINIMAL,
        escapechar="\\" if file.quoting == "backslash" else None,
    )


def _check_quotes(file: TextFile, cells: list[str]) -> None:
    lines = re.split(r"[\r\n]+", file.separator.join(cells))
    if len(lines) > 1 and all(line.count(file.separator) == file.width - 1 for line in lines):
        raise csv.Error("it joins lines that each look like a row")


def line_of(file: TextFile, row: int | None) -> int:
    """The line where a row starts. A slow, strict pass, which also explains what Arrow refused."""
    with file.text.open() as text, _long_fields():
        reader = _strict_rows(file, islice(text, file.lines_before_data, None))
        line, rows = file.lines_before_data + 1, 0
        try:
            for cells in reader:
                _check_quotes(file, cells)
                if (
                    "".join(cells).strip()
                    and [cells[0].removeprefix("\ufeff"), *cells[1:]] != file.header
                ):
                    if len(cells) != file.width:
                        raise _uneven(file, line, cells)
                    if rows == row:
                        break
                    rows += 1
                line = file.lines_before_data + reader.line_num + 1
        except csv.Error as error:
            problem = (
                f"{file.text.path}, line {line}: a double quote is not closed properly ({error}). "
                'Mend it or, if quotes are plain letters there (`none`) or written as \\", say so'
            )
            raise set_it(problem, file.text.path, "quoting", "backslash") from None
    return line


def _uneven(file: TextFile, line: int, cells: list[str]) -> InputError:
    path, separator = file.text.path, file.separator.replace(COLONS, "::")
    problem = (
        f"{path}, line {line}: {len(cells)} fields where {file.width} are expected: "
        f"{separator.join(cells)[:80]!r}. "
    )
    if file.header is None:
        with file.text.open() as text:
            lines = [own for own in islice(text, HEADER_SEARCH_LINES) if own.strip()]
        if form := other_form(path, lines):
            return form
    if any(re.fullmatch(r"\s*[\[{][^\]}]*", cell) for cell in cells):
        return InputError(
            f"{problem}A list in brackets holds {separator!r}, which also separates the fields. "
            "Write the list as a|b, or save the table with tabs between its fields"
        )
    if len(cells) < file.width and file.header:
        return InputError(f"{problem}Complete the row, or remove it")
    problem += f"A value that holds {separator!r} needs double quotes"
    if file.header is None:
        also = "" if separator in " \t" else ", and name the separator too,"
        problem += f". If each line is a user and their items, say so{also}"
        return set_it(problem, path, "format", "adjacency")
    if line == file.lines_before_data + 1:
        problem += ", and the header must name every column, that of R's row names too"
    return InputError(problem)


def _blocks(file: TextFile) -> Iterator[str]:
    """The text below the header, in runs of whole rows."""
    edge = f"\\x{ord(file.separator):02x}\r\n"
    # Arrow drops a misplaced quote, or lets it swallow the rows that follow.
    unusual = rf'(^|[{edge}])"([^"\r\n]|"")*("[^"{edge}]|[\r\n]|$)|\\"'
    with file.text.open() as text:
        for _ in range(file.lines_before_data):
            text.readline()
        while block := text.read(BLOCK_LENGTH) + file.text.line(text):
            block = _marked(block, file.separator)
            has_quotes = file.quoting != "none" and '"' in block
            if has_quotes and pc.match_substring_regex(block, unusual).as_py():
                block += _rest_of_last_row(file, block, text)
            yield block


def _rest_of_last_row(file: TextFile, block: str, text: IO[str]) -> str:
    """Check a block's quotes. A quoted line break may carry its last row on into `text`."""
    lines, rest = io.StringIO(block.removeprefix("\ufeff"), newline="").readlines(), []

    def further() -> Iterator[str]:
        while line := file.text.line(text):
            rest.append(line)
            yield line

    reader = _strict_rows(file, chain(lines, further()))
    with _long_fields():
        while reader.line_num < len(lines):
            _check_quotes(file, next(reader))
    return _marked("".join(rest), file.separator)


def _parsed(file: TextFile, block: str) -> pa.Table:
    names, content = [str(position) for position in range(file.width)], block.encode()
    return pa.csv.read_csv(
        arrow_bytes([content]),
        pa.csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
        pa.csv.ParseOptions(
            delimiter=file.separator,
            quote_char=False if file.quoting == "none" else '"',
            escape_char="\\" if file.quoting == "backslash" else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _rows_in(file: TextFile, block: str) -> pa.Table:
    try:
        return _parsed(file, block)
    except pa.ArrowInvalid:
        # Arrow takes an empty line, but not a blank one with too few or too many fields.
        blank = rf"(?<![^\r\n])(?:[^\S\r\n]|{re.escape(file.separator)})+(\r\n?|\n|\Z)"
        return _parsed(file, re.sub(blank, "\r\n", block))


def _is_filler(rows: pa.Table, header: list[str] | None) -> pa.ChunkedArray:
    """Rows that are blank, or repeat the header as in files that were joined."""
    blank = repeated = pa.scalar(True)
    for position, column in enumerate(rows.columns):
        blank = pc.and_(blank, pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))
        if header:
            names = pa.array([header[position], f"\ufeff{header[position]}"])
            repeated = pc.and_(repeated, pc.is_in(column, names))
        if not (pc.any(blank).as_py() or (header and pc.any(repeated).as_py())):
            break
    return pc.or_(blank, repeated) if header else blank


@dataclass(frozen=True)
class ReadRows:
    file: TextFile
    columns: dict[int, pa.ChunkedArray]
    """As text, by position."""
    skipped: int
    """How many rows were blank, or repeated the header."""


def read_rows(file: TextFile, choose: Callable[[pa.Table], Sequence[int]]) -> ReadRows:
    """`choose` is shown the first rows, and gives the columns to keep."""
    try:
        return _read(file, choose)
    except (csv.Error, pa.ArrowInvalid) as error:
        if isinstance(error, csv.Error) and not file.quoting and file.separator in ("\t", COLONS):
            # Many such files know no quoting: there, a quote is a letter like any other.
            return read_rows(replace(file, quoting="none"), choose)
        line_of(file, None)
        raise InputError(f"{file.text.path} cannot be read as a table: {error}") from None


def _read(file: TextFile, choose: Callable[[pa.Table], Sequence[int]]) -> ReadRows:
    name, blocks = str(file.text.path), (_rows_in(file, block) for block in _blocks(file))
    if (first := next(blocks, None)) is None:
        first = _parsed(file, "\n")[:0]
    wanted, parts = choose(first), []
    skipped = rows = size = 0
    for block in chain([first], blocks):
        kept, is_filler = block.select(wanted), _is_filler(block, file.header)
        parts.append(kept.filter(pc.invert(is_filler)) if pc.any(is_filler).as_py() else kept)
        skipped += len(block) - len(parts[-1])
        rows, size = rows + len(parts[-1]), size + parts[-1].nbytes
        require_rows(name, rows)
        require_memory(size // 2, f"To read on, {name}", "Sample its users")
    columns = pa.concat_tables(parts).columns
    if file.header and any(own != own.strip() for own in file.header):
        # A header typed as `user, item` shows that spaces belong to the separator.
        trimmed = (pc.utf8_trim_whitespace(column) for column in columns)
        columns = [pc.replace_substring_regex(column, '^"(.*)"$', r"\1") for column in trimmed]
    return ReadRows(file, dict(zip(wanted, columns, strict=True)), skipped)
