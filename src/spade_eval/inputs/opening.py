"""From any source to a table: the choice of reader, and the errors that all files share."""

import lzma
import zipfile
import zlib
from functools import partial
from pathlib import Path

import pyarrow as pa

from spade_eval.errors import InputError, unknown_name
from spade_eval.inputs import binary_formats, text_formats
from spade_eval.inputs.columns import ABSENT, Layout, simplified
from spade_eval.inputs.compression import open_bytes, suffix_of
from spade_eval.inputs.delimited import Text
from spade_eval.inputs.files import FORMAT_OF_SUFFIX, Given, as_file, paths_among, set_it
from spade_eval.inputs.in_memory import from_object
from spade_eval.inputs.nested import spread_lists
from spade_eval.inputs.table import Reading, Request, UserTable
from spade_eval.limits import MAX_FILE_BYTES

TEXT_READERS = {
    "csv": text_formats.from_csv,
    "json": text_formats.from_json,
    "jsonl": text_formats.from_json_lines,
    "trec": text_formats.from_trec,
    "adjacency": text_formats.from_adjacency,
}
BINARY_READERS = {
    "parquet": binary_formats.from_parquet,
    "feather": binary_formats.from_feather,
    "xlsx": binary_formats.from_workbook,
}
DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def load_table(source: Given, name: str, request: Request, shared: Layout) -> UserTable:
    """Read the requested roles, with one item a row. `name` stands for an object in messages."""
    file, paths = as_file(source), paths_among(source)
    reading = Reading(str(paths[0]) if paths else name, request, file, file.layout(shared))
    table = _from_path(paths[0], reading) if paths else from_object(file.source, reading)
    if {"user", "item"} <= {*table.columns} and not request.header_only:
        table = spread_lists(table, reading)
    present = {ABSENT, *map(simplified, table.header)}
    for role, column in file.columns.items():
        if role in reading.chosen and simplified(column) not in present:
            raise InputError(
                f"{table.name}: {unknown_name(f'{role} column', column, table.header)}"
            )
    return table


def _from_path(path: Path, reading: Reading) -> UserTable:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES // 10**9} GB, the limit")
    encoding = reading.layout.encoding
    try:
        kind = reading.file.format or _format_of(path)
        if kind in BINARY_READERS:
            return BINARY_READERS[kind](path, reading)
        return TEXT_READERS[kind](Text(path, partial(open_bytes, path), encoding), reading)
    except UnicodeError:
        raise set_it(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding, such as "
            "cp1252 or utf-16: for all files with --encoding, or for this one",
            path,
            "encoding",
            "cp1252",
        ) from None
    except (*DAMAGED, LookupError, NotImplementedError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _format_of(path: Path) -> str:
    if path.is_dir():
        return "parquet"
    if path.suffix.lower() == ".xlsx":
        return "xlsx"
    with open_bytes(path) as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is a workbook in Excel's old format; save it as .xlsx or CSV")
    return "parquet" if start == b"PAR1" else FORMAT_OF_SUFFIX.get(suffix_of(path), "csv")
