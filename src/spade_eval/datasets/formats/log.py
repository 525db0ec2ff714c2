"""A user's own log: one CSV, TSV or Parquet file."""

from collections.abc import Iterator

import pyarrow as pa

from spade_eval.core.store import ROW_GROUP, pair_tables
from spade_eval.datasets.formats.source import Source
from spade_eval.errors import InputError
from spade_eval.inputs.numbers import numbers
from spade_eval.inputs.reader import Inputs, layout_from
from spade_eval.inputs.table import Request
from spade_eval.inputs.times import times


def interactions(source: Source) -> Iterator[pa.Table]:
    settings = source.settings
    inputs = Inputs(layout_from(settings))
    needed = {"rating": settings["needs_rating"], "time": settings["needs_time"]}
    roles = ("user", "item", *(role for role in needed if needed[role]))
    table = inputs.table(settings["path"], "path", Request(roles))
    inputs.check(roles)
    pairs, extra = table.pairs(), {}
    if not len(pairs):
        raise InputError(f"{table.name} has no rows")
    if needed["rating"]:
        extra["rating"] = numbers(table, table.columns["rating"], "rating")
    else:
        table.notes.append("no `threshold` is set, so every row counts as a positive")
    if needed["time"]:
        extra["time"] = times(table, inputs.layout.time_format)
    source.notes.extend(table.notes)
    for number, part in enumerate(pair_tables(pairs)):
        for name, values in extra.items():
            part = part.append_column(name, [values[number * ROW_GROUP :][: len(part)]])
        yield part


def items(source: Source) -> pa.Table | None:
    inputs = Inputs(layout_from(source.settings), source.notes)
    found = inputs.items(source.settings["features"], source.settings["titles"])
    inputs.check(("labels", "title"))
    return found
