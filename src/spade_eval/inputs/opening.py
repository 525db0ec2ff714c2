"""From any source to a table: the choice of reader, and the errors that all files share."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

import pyarrow as pa

from spade_eval.core.settings import ABSENT
from spade_eval.inputs import binary_formats, folders, text_formats, unsupported_formats
from spade_eval.inputs.columns import Layout, set_it, simplified
from spade_eval.inputs.compression import inner_name, open_bytes
from spade_eval.inputs.delimited import Text
from spade_eval.inputs.extra_columns import refuse_other_times
from spade_eval.inputs.files import FORMAT_OF_SUFFIX, Given, as_file, files_behind, paths_among
from spade_eval.inputs.in_memory import from_object
from spade_eval.inputs.nested import spread_lists
from spade_eval.inputs.table import Reading, Request, UserTable
from spade_eval.runtime.errors import InputError, unknown_name
from spade_eval.runtime.limits import require_bytes

TEXT_READERS = {
    "csv": text_formats.from_csv,
    "json": text_formats.from_json,
    "jsonl": text_formats.from_json_lines,
    "trec": text_formats.from_trec,
    "adjacency": text_formats.from_adjacency,
    "citeulike": text_formats.from_counted_lines,
}
BINARY_READERS = {
    "parquet": binary_formats.from_parquet,
    "feather": binary_formats.from_feather,
    "xlsx": binary_formats.from_workbook,
    "npy": binary_formats.from_array,
}
FORMAT_OF_START = {b"PAR1": "parquet", b"ARROW1": "feather", b"\x93NUMPY": "npy"}
DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def load_table(source: Given, name: str, request: Request, shared: Layout) -> UserTable:
    """Read the requested roles, with one item a row. `name` stands for an object in messages."""
    file, paths = as_file(source), paths_among(source)
    reading = Reading(str(paths[0]) if paths else name, request, file, file.layout(shared))
    table = _from_path(paths[0], reading) if paths else from_object(file.source, reading)
    if {"user", "item"} <= {*table.columns} and not request.header_only:
        if request.is_lists:
            item = table.titles["item"]
            names = [item, *table.unexplained] * table.has_header
            unsupported_formats.refuse_column_for_each_rank(table.name, names, item)
        table = spread_lists(table, reading)
        refuse_other_times(table)
    present = {ABSENT, *map(simplified, table.header)}
    for role, column in file.chosen(reading.chosen).items():
        if simplified(column) not in present:
            kind = f"{role.split()[0]} column"
            raise InputError(f"{table.name}: {unknown_name(kind, column, table.header)}")
    return table


def _from_path(path: Path, reading: Reading) -> UserTable:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}")
    with _reporting(path, reading):
        if path.is_dir():
            return _from_folder(path, reading)
        require_bytes(str(path), path.stat().st_size)
        return _read(path, reading.file.format or _format_of(path), reading)


def _read(path: Path, kind: str, reading: Reading) -> UserTable:
    if kind in BINARY_READERS:
        return BINARY_READERS[kind](path, reading)
    text = Text(path, partial(open_bytes, path), reading.layout.encoding or "utf-8")
    return TEXT_READERS[kind](text, reading)


def _from_folder(folder: Path, reading: Reading) -> UserTable:
    if (folder / "_delta_log").exists():
        raise InputError(f"{folder} is a Delta table. Export its current rows as plain Parquet")
    parts = files_behind(folder)
    require_bytes(str(folder), sum(part.stat().st_size for part in parts))
    starts = {part: _start_of(part) for part in parts}
    if not (filled := [part for part in parts if starts[part].strip()]):
        raise InputError(f"{folder} is a folder without a table in it; name a file")
    if all(start.startswith(b"PAR1") for start in starts.values()):
        return _read(folder, "parquet", reading)
    folders.require_named_alike(folder, parts)
    kind = reading.file.format or _format_of(filled[0])
    if kind == "npy":
        raise InputError(f"{folder} holds arrays, each of which numbers its rows. Join them first")
    if kind == "json" and not reading.file.format and filled[0].name.startswith("part-"):
        kind = "jsonl"  # as Spark writes JSON
    tables = {}
    for part in filled:
        with _reporting(part, reading):
            tables[part] = _read(part, kind, replace(reading, name=str(part)))
    return folders.stacked_parts(folder, tables, reading)


@contextmanager
def _reporting(path: Path, reading: Reading) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        problem = (
            f"{path} is not {reading.layout.encoding or 'utf-8'} text. Save it as UTF-8, or name "
            "its encoding, such as cp1252 or utf-16: for all files with --encoding, or for this "
            "one"
        )
        raise set_it(problem, reading.name, "encoding", "cp1252") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in the free memory; sample its users") from None
    except (*DAMAGED, LookupError, NotImplementedError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _start_of(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read(8192)


def _format_of(path: Path) -> str:
    if path.suffix.lower() == ".xlsx":
        return "xlsx"
    unsupported_formats.refuse_suffix(path, path.suffix.lower())
    start, name = _start_of(path), inner_name(path)
    for mark, kind in FORMAT_OF_START.items():
        if start.startswith(mark):
            return kind
    unsupported_formats.refuse_start(path, start)
    if name.endswith((".json.out", ".jsonl.out")):  # as AWS names the output of a batch job
        return "jsonl"
    return FORMAT_OF_SUFFIX.get(PurePosixPath(name).suffix.lstrip("."), "csv")
