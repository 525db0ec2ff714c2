"""Tables in Parquet and Arrow files, saved arrays and workbooks."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from spade_eval.inputs.compression import open_bytes, open_for_arrow
from spade_eval.inputs.delimited import Text
from spade_eval.inputs.files import File, files_behind, set_it
from spade_eval.inputs.folders import partition_of, require_same_columns
from spade_eval.inputs.in_memory import from_object, without_views
from spade_eval.inputs.table import SAMPLE_ROWS, Reading, UserTable
from spade_eval.inputs.text_formats import from_csv
from spade_eval.runtime.errors import InputError, examples, unknown_name
from spade_eval.runtime.limits import MAX_SHEET_CELLS, require_bytes, require_memory, require_rows

EXACT_IN_EXCEL = 10**15


def from_parquet(path: Path, reading: Reading) -> UserTable:
    """One file, or a folder of them."""
    footers = {part: _footer(part) for part in files_behind(path)}
    require_rows(str(path), sum(footer.num_rows for footer in footers.values()))
    header = require_same_columns(
        {
            part: [*footer.schema.to_arrow_schema().names, *partition_of(part, path)]
            for part, footer in footers.items()
        }
    )
    first = max(footers, key=lambda part: footers[part].num_rows > 0)

    def piece(part: Path, names: list[str], coded: list[str], head: bool = False) -> pa.Table:
        constants = partition_of(part, path)
        stored = [name for name in names if name not in constants]
        with open_for_arrow(part) as stream:
            file = pq.ParquetFile(stream, read_dictionary=coded, pre_buffer=False)
            if head:
                batches = file.iter_batches(SAMPLE_ROWS, columns=stored, use_threads=False)
                read = next(batches, file.schema_arrow.empty_table())
            else:
                read = file.read(stored, use_threads=False)
        return pa.table(
            {
                name: without_views(read[name])
                if name in stored
                else pa.repeat(constants[name], footers[part].num_rows)
                for name in names
            }
        )

    def whole(name: str, repeats: bool = False) -> pa.ChunkedArray:
        coded = [name] if repeats and name in [c.path for c in footers[first].schema] else []
        pieces = [piece(part, [name], coded) for part in footers]
        return pa.concat_tables(pieces, promote_options="permissive")[0]

    if reading.names_fields(header):
        return from_object(pa.table({name: whole(name) for name in header}), reading)
    roles = reading.roles(header)
    wanted = reading.positions(header, roles, lambda i: piece(first, [header[i]], [], True)[0])
    ids = roles.get("user"), roles.get("item")
    spare = [] if reading.request.with_others else set(wanted) - set(roles.values())
    read = {i: whole(header[i], repeats=i in (*ids, *spare)) for i in wanted}
    return reading.assemble(header, roles, read)


def _footer(part: Path) -> pq.FileMetaData:
    with open_for_arrow(part) as stream:
        return pq.read_metadata(stream)


def from_feather(path: Path, reading: Reading) -> UserTable:
    """An Arrow file, or an Arrow stream."""
    with open_for_arrow(path) as stream:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        table = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(stream).read_all()
    return from_object(table, reading)


def from_array(path: Path, reading: Reading) -> UserTable:
    if not reading.request.is_lists:
        raise InputError(
            f"{path} is a saved array, which is read only as lists, with a row for each user. "
            "Save this table as CSV or Parquet"
        )
    try:
        with open_bytes(path) as stream:
            array = np.lib.format.read_array(stream, allow_pickle=False)
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(
            f"{path} cannot be read ({error}). It must hold numbers or text; Python objects are "
            "never loaded"
        ) from None
    return from_object(array, reading)


def from_workbook(path: Path, reading: Reading) -> UserTable:
    """A sheet is read as the CSV file that it would make, so the same repairs apply."""
    import openpyxl  # Slow to import, and seldom needed.

    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    require_bytes(f"{path}, when unpacked,", size)
    require_memory(size, f"Reading {path}", "Save it as CSV")
    try:
        with (
            path.open("rb") as stream,
            closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book,
        ):
            rows = list(_rows(path, _chosen_sheet(path, book, reading.file.sheet)))
    except InputError:
        raise
    except (ValueError, SyntaxError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    while rows and not rows[-1]:
        rows.pop()
    width, text = max(map(len, rows), default=0), io.StringIO()
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    content = text.getvalue().encode()
    own = reading.file
    as_csv = File(path, separator=",", columns=own.columns, item_separator=own.item_separator)
    return from_csv(Text(path, lambda: io.BytesIO(content), "utf-8"), replace(reading, file=as_csv))


def _chosen_sheet(path: Path, book: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is None:
        filled = [own for own, sheet in sheets.items() if any(_rows(path, sheet))]
        if len(filled) > 1:
            raise set_it(
                f"{path} has the sheets {examples(filled, 9)}. Pick one", path, "sheet", "NAME"
            )
        name = (filled or list(sheets))[0]
    if name not in sheets:
        raise InputError(f"{path}: {unknown_name('sheet', name, sheets)}")
    return sheets[name]


def _rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    """Each row as text, up to its last value."""
    sheet.reset_dimensions()  # Some programs state a wrong size.
    width = cells = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        own = [_cell_text(cell) for cell in row]
        while own and not own[-1]:
            own.pop()
        width, cells = max(width, len(own)), cells + max(len(row), 1)
        if max(cells, number * width * bool(own)) > MAX_SHEET_CELLS:
            raise InputError(
                f"{path}: the sheet {sheet.title!r} reaches row {number:,} and column "
                f"{max(width, len(row)):,}, past the limit of {MAX_SHEET_CELLS:,} cells. Delete "
                "the cells that lie outside the table"
            )
        yield own


def _cell_text(cell: object) -> str:
    if not isinstance(cell, int | float) or isinstance(cell, bool):
        return "" if cell is None else str(cell)
    if not abs(cell) < EXACT_IN_EXCEL:
        return f"{cell:.16e}"  # Still a time or a score, but no id.
    if cell == int(cell):
        return str(int(cell))
    # As text, 4.125 could be read as thousands.
    return f"{cell}0" if str(cell)[-4:-3] == "." else str(cell)
