"""The Parquet files in which stages meet. They carry the user's own ids."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from spade_eval.core.ids import Coded, encode, positions
from spade_eval.core.lists import HeadTailHits, Lists, lists_table
from spade_eval.core.masks import Masks
from spade_eval.core.objects import read_object
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import Split, build_split, with_masks
from spade_eval.core.times import dated
from spade_eval.records.atomic import PathLike, replacing
from spade_eval.runtime.messages import restore_message, tag_messages
from spade_eval.runtime.parallel import blocks

ROW_GROUP = 1 << 20
_DETAILS_KEY = b"spade_eval"


def write_tables(path: PathLike, tables: Iterable[pa.Table], details: object = None) -> None:
    """Stream tables of one schema into a file. `details` is stored with it as JSON."""
    remaining = iter(tables)
    first = next(remaining)
    with replacing(path) as partial, pq.ParquetWriter(partial, first.schema) as writer:
        writer.write_table(first)
        for table in remaining:
            writer.write_table(table)
        writer.add_key_value_metadata({_DETAILS_KEY: json.dumps(tag_messages(details or {}))})


def read_table(path: PathLike, columns: list[str] | None = None) -> pa.Table:
    # Unlike pq.read_table, this takes no columns from folder names such as `user=9`.
    with pq.ParquetFile(path) as file:
        return file.read(columns)


def read_tables(path: PathLike, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """The file in the parts in which it was written."""
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group, columns).replace_schema_metadata()


def read_details(path: PathLike) -> Any:
    return json.loads(pq.read_metadata(path).metadata[_DETAILS_KEY], object_hook=restore_message)


def pair_tables(pairs: Pairs, **columns: str | np.ndarray | None) -> Iterator[pa.Table]:
    """Each further column is one text for all rows, or their values. None leaves it out."""
    for rows in blocks(len(pairs), ROW_GROUP) or [slice(0, 0)]:
        users = pairs.users.ids.take(pairs.users.codes[rows])
        table = {"user": users, "item": pairs.items.ids.take(pairs.items.codes[rows])}
        for name, own in columns.items():
            if own is not None:
                table[name] = pa.repeat(own, len(users)) if isinstance(own, str) else own[rows]
        yield pa.table(table)


def timed_tables(pairs: Pairs, counted: bool = False) -> Iterator[pa.Table]:
    """With the column `time` and, if asked, `count`, where the pairs have these."""
    return pair_tables(pairs, time=pairs.times, count=pairs.counts if counted else None)


def write_times(path: PathLike, train: Pairs, history: Pairs) -> None:
    """A row for each occurrence of a pair, with its time: train, then any history that differs.

    There are no rows if the split has neither times nor repeated pairs.
    """
    if train.times is None and train.counts is None and history.counts is None:
        train = history = train.select(np.arange(0))
    train, history = train.occurrences(), history.occurrences()
    tested = train.select(train.users.within(history.users.ids) >= 0)
    if pa.concat_tables(timed_tables(tested)) == pa.concat_tables(timed_tables(history)):
        write_tables(path, timed_tables(train))
    else:
        write_tables(path, chain(*map(timed_tables, (train, history))), {"history": len(train)})


def _with_times(path: PathLike, train: Pairs, history: Pairs) -> tuple[Pairs, Pairs]:
    log = replace(read_pairs(path), times=_read_values(path, "time"))
    if not len(log):
        return train, history
    start = read_details(path).get("history")  # None if both have all the rows
    own = log.select(slice(start)), log.select(slice(start, None))
    return dated(train, own[0]), dated(history, own[1])


def _read_values(path: PathLike, column: str) -> np.ndarray | None:
    is_there = column in pq.read_schema(path).names
    return read_table(path, [column])[0].to_numpy() if is_there else None


def _read_ids(path: PathLike, column: str) -> Coded:
    with pq.ParquetFile(path, read_dictionary=[column], pre_buffer=False) as file:
        return encode(file.read([column], use_threads=False)[column])


def read_pairs(path: PathLike) -> Pairs:
    counts = _read_values(path, "count")
    return Pairs(_read_ids(path, "user"), _read_ids(path, "item"), counts=counts)


def read_split(paths: Mapping[str, Any]) -> Split:
    """From the files under train, history, test and any `times`, `masks` and `item_table`."""
    train, history, test = (read_pairs(paths[part]) for part in ("train", "history", "test"))
    if "times" in paths:
        train, history = _with_times(paths["times"], train, history)
    split = build_split(train, history, test, read_details(paths["test"]).get("repeats", False))
    if paths.get("item_table"):
        split = replace(split, described=read_items(paths["item_table"]))
    masks = [read_object(path) for path in paths.get("masks", ())]
    return with_masks(split, reduce(Masks.plus, masks)) if masks else split


def write_lists(path: PathLike, lists: Lists, split: Split, **details: object) -> None:
    ends = lists.ends and asdict(lists.ends)
    about = {"depth": lists.items.shape[1], "notes": lists.notes, "ends": ends, **details}
    write_tables(path, [lists_table(lists, split)], about)


def read_lists(path: PathLike, split: Split) -> Lists:
    """Lists as `write_lists` stored them for this split. They need no repair."""
    pairs, details = read_pairs(path), read_details(path)
    table = read_table(path, [n for n in pq.read_schema(path).names if n in ("rank", "score")])
    unknown = pairs.items.ids.filter(positions(pairs.items.ids, split.items) < 0)
    cells = pairs.users.within(split.users), table["rank"].to_numpy() - 1
    items, scores = np.full((len(split.users), details["depth"]), -1, np.int32), None
    items[cells] = pairs.items.within(pa.concat_arrays([split.items, unknown]))
    if "score" in table.column_names:
        scores = np.full(items.shape, -np.inf)
        scores[cells] = table["score"].to_numpy()
    ends = HeadTailHits(**details["ends"]) if details.get("ends") else None
    return Lists(items, scores, unknown, details["notes"], ends)


def read_items(path: PathLike) -> pa.Table | None:
    items = read_table(path)
    return items if len(items) else None
