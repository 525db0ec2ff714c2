"""The Parquet files in which stages meet. They carry the user's own ids."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spade_eval.atomic import PathLike, replacing
from spade_eval.data.columns import Layout
from spade_eval.data.pairs import Pairs
from spade_eval.data.split import Split, build_split
from spade_eval.data.table import Request, load_table
from spade_eval.parallel import blocks

ROW_GROUP = 1 << 20
PAIR_COLUMNS = Request(("user", "item"))
_DETAILS_KEY = b"spade_eval"


def write_tables(path: PathLike, tables: Iterable[pa.Table], details: object = None) -> None:
    """Stream tables of one schema into a file. `details` is stored with it as JSON."""
    remaining = iter(tables)
    first = next(remaining)
    with replacing(path) as partial, pq.ParquetWriter(partial, first.schema) as writer:
        writer.write_table(first)
        for table in remaining:
            writer.write_table(table)
        writer.add_key_value_metadata({_DETAILS_KEY: json.dumps(details or {})})


def read_table(path: PathLike, columns: list[str] | None = None) -> pa.Table:
    # Unlike pq.read_table, this takes no columns from folder names such as `user=9`.
    with pq.ParquetFile(path) as file:
        return file.read(columns)


def read_details(path: PathLike) -> Any:
    return json.loads(pq.read_metadata(path).metadata[_DETAILS_KEY])


def pair_tables(pairs: Pairs, **constants: str) -> Iterator[pa.Table]:
    for rows in blocks(len(pairs), ROW_GROUP) or [slice(0, 0)]:
        users = pairs.users.ids.take(pairs.users.codes[rows])
        items = pairs.items.ids.take(pairs.items.codes[rows])
        extra = {name: pa.repeat(value, len(users)) for name, value in constants.items()}
        yield pa.table({"user": users, "item": items, **extra})


def read_pairs(path: PathLike) -> Pairs:
    return load_table(path, "pairs", PAIR_COLUMNS, Layout()).pairs()


def read_split(paths: Mapping[str, PathLike]) -> Split:
    """Read the files under the keys train, history and test."""
    return build_split(*(read_pairs(paths[part]) for part in ("train", "history", "test")))
