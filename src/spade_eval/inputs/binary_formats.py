"""Tables in Parquet files and folders, Feather files and workbooks."""

import io
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from spade_eval.errors import InputError, examples, unknown_name
from spade_eval.inputs.compression import open_bytes
from spade_eval.inputs.delimited import Text
from spade_eval.inputs.files import File, files_behind, set_it
from spade_eval.inputs.in_memory import from_object
from spade_eval.inputs.table import Reading, UserTable
from spade_eval.inputs.text_formats import from_csv
from spade_eval.limits import require_rows


def from_parquet(path: Path, reading: Reading) -> UserTable:
    if (path / "_delta_log").exists() or not (parts := files_behind(path)):
        raise InputError(f"{path} is a folder, but not one of plain Parquet parts; name a file")
    footers = {part: _footer(part, path) for part in parts}
    require_rows(str(path), sum(footer.num_rows for footer in footers.values()))
    headers = [
        [*footer.schema.to_arrow_schema().names, *_partition(part, path)]
        for part, footer in footers.items()
    ]
    for part, header in zip(parts, headers, strict=True):
        if set(header) != set(headers[0]):
            raise InputError(f"{part} and {parts[0]} have different columns, so are not one table")
    header = list(dict.fromkeys(headers[0]))
    roles = reading.roles(header)
    ids = [header[roles[role]] for role in ("user", "item") if role in roles]

    def piece(part: Path, name: str) -> pa.Table:
        if name in (constants := _partition(part, path)):
            return pa.table({name: pa.repeat(constants[name], footers[part].num_rows)})
        with open_bytes(part) as stream:
            file = pq.ParquetFile(
                stream, metadata=footers[part], read_dictionary=flat_ids, pre_buffer=False
            )
            return file.read([name], use_threads=False)

    flat_ids = [name for name in ids if name in [c.path for c in footers[parts[0]].schema]]
    read = {
        i: pa.concat_tables([piece(p, header[i]) for p in parts], promote_options="permissive")[0]
        for i in reading.request.positions(roles, len(header))
    }
    return reading.assemble(header, roles, read)


def _footer(part: Path, given: Path) -> pq.FileMetaData:
    with open_bytes(part) as stream:
        if part != given and stream.read(4) != b"PAR1":
            raise InputError(
                f"{given} is a folder, so it must hold Parquet parts alone, and {part.name} is "
                "none. Name one file, or save the table as Parquet"
            )
        return pq.read_metadata(stream)


def _partition(part: Path, given: Path) -> dict[str, str]:
    """Columns that are kept in the names of folders below the given one, as in model=als/."""
    named = (folder.partition("=") for folder in part.relative_to(given).parent.parts)
    return {unquote(key): unquote(value) for key, is_named, value in named if is_named}


def from_feather(path: Path, reading: Reading) -> UserTable:
    with open_bytes(path) as stream:
        return from_object(pa.ipc.open_file(stream).read_all(), reading)


def from_workbook(path: Path, reading: Reading) -> UserTable:
    """A sheet is read as the CSV file that it would make, so the same repairs apply."""
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except (ValueError, SyntaxError) as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    filled = [name for name, cells in sheets.items() if len(cells)] or list(sheets)[:1]
    if (name := reading.file.sheet) is None and len(filled) > 1:
        raise set_it(
            f"{path} has the sheets {examples(filled, 9)}. Pick one", path, "sheet", "NAME"
        )
    if (name := filled[0] if name is None else str(name)) not in sheets:
        raise InputError(f"{path}: {unknown_name('sheet', name, sheets)}")
    content = sheets[name].map(_cell_text).to_csv(index=False, header=False).encode()
    as_csv = File(path, separator=",", columns=reading.file.columns)
    return from_csv(Text(path, lambda: io.BytesIO(content), "utf-8"), replace(reading, file=as_csv))


def _cell_text(cell: object) -> str:
    # As text, 4.125 could be read as thousands.
    has_three_decimals = isinstance(cell, float) and str(cell)[-4:-3] == "."
    return f"{cell}0" if has_three_decimals else str(cell)
