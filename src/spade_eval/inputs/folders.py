"""A folder of parts that make one table, as Spark, Hive and pandas write them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from spade_eval.inputs.columns import ROW_NUMBERS, by_name, simplified
from spade_eval.inputs.table import Reading, UserTable
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.limits import require_rows
from spade_eval.runtime.messages import Message


def partition_of(part: Path, given: Path) -> dict[str, str]:
    """Columns that are kept in the names of folders below the given one, as in model=als/."""
    named = (folder.partition("=") for folder in part.relative_to(given).parent.parts)
    return {unquote(key): unquote(value) for key, is_named, value in named if is_named}


def require_same_columns(headers: Mapping[Path, Sequence[str]]) -> list[str]:
    """The columns that the parts share. pandas writes its index only into some parts."""
    first, *others = headers
    shared = set(headers[first])
    for part in others:
        if any(simplified(own) not in ROW_NUMBERS for own in shared ^ set(headers[part])):
            raise InputError(f"{part} and {first} have different columns, so are not one table")
        shared &= set(headers[part])
    return [name for name in dict.fromkeys(headers[first]) if name in shared]


def require_named_alike(folder: Path, parts: Sequence[Path]) -> None:
    """train.csv beside test.csv has the same columns, and is still another table."""
    stems = {re.sub(r"([0-9a-f]{8}[0-9a-f-]*|\d)+", "", part.name.lower()): part for part in parts}
    if len(stems) > 1:
        one, other = [part.name for part in stems.values()][:2]
        raise InputError(
            f"{folder} is a folder, so it must hold the numbered parts of one table alone, but has "
            f"{one} and {other}. Name one file"
        )


def stacked_parts(folder: Path, parts: Mapping[Path, UserTable], reading: Reading) -> UserTable:
    """The tables that were read from a folder's files, one below the other."""
    tables = [_with_partition(table, part, folder, reading) for part, table in parts.items()]
    first = tables[0]
    require_same_columns({part: own.header for part, own in zip(parts, tables, strict=True)})
    if reading.request.header_only:
        return first
    starts = np.cumsum([0, *map(len, tables)])
    require_rows(str(folder), starts[-1])

    def stacked(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
        pieces = [pa.table({"": column}) for column in columns]
        return pa.concat_tables(pieces, promote_options="permissive")[0]

    def locate(row: int) -> str:
        at = int(np.searchsorted(starts, row, "right")) - 1
        return f"{list(parts)[at].name}, {tables[at].locate(row - starts[at])}"

    others = [dict(table.others) for table in tables]
    joined = Message("parts-joined", "joined {}").counting(len(tables), "part")
    notes = dict.fromkeys(note for table in tables for note in table.notes)
    return replace(
        first,
        name=str(folder),
        columns={role: stacked([own.columns[role] for own in tables]) for role in first.columns},
        others=[
            (name, stacked([own[name] for own in others]))
            for name in others[0]
            if all(name in own for own in others)
        ],
        locate=locate,
        notes=[joined.prefixed(source=folder.name), *list(notes)[:10]],
        _coded={},
    )


def _with_partition(table: UserTable, part: Path, folder: Path, reading: Reading) -> UserTable:
    values = {k: v for k, v in partition_of(part, folder).items() if k not in table.header}
    if not values or reading.request.header_only:
        return table
    names, free = list(values), [r for r in reading.request.optional if r not in table.titles]
    chosen = {role: name for role, name in reading.chosen.items() if role in free}
    role_of = {names[i]: role for role, i in by_name(str(part), names, (), free, chosen).items()}
    for name, value in values.items():
        column = pa.chunked_array([pa.repeat(value, len(table))])
        table.header = [*table.header, name]
        if role := role_of.get(name):
            table.columns[role], table.titles[role] = column, name
        else:
            table.others.append((name, column))
            table.ignored = [*(table.ignored or ()), name]
    return table
