"""A user's own log, in one file."""

from collections.abc import Iterator

import pyarrow as pa

from spade_eval.core.store import ROW_GROUP, pair_tables
from spade_eval.datasets.formats.source import Source
from spade_eval.inputs import feedback
from spade_eval.inputs.numbers import numbers
from spade_eval.inputs.reader import Inputs, layout_from, require_rows_in
from spade_eval.inputs.table import Request
from spade_eval.inputs.times import times


def interactions(source: Source) -> Iterator[pa.Table]:
    settings = source.settings
    inputs = Inputs(layout_from(settings))
    needed = {"rating": settings["needs_rating"], "time": settings["needs_time"]}
    roles = ("user", "item", *(role for role in needed if needed[role]))
    optional = [role for role in feedback.FEEDBACK_ROLES if role not in roles]
    table = inputs.table(settings["path"], "path", Request(roles, optional))
    inputs.check((*roles, *optional))
    table, extra = feedback.without_negatives(require_rows_in(table), "the log"), {}
    if needed["rating"]:
        extra["rating"] = numbers(table, table.columns["rating"], "rating")
    else:
        table = feedback.without_threshold(table, "the log")
    if needed["time"]:
        extra["time"] = times(table, inputs.layout.time_format)
    source.notes.extend(table.notes)
    for number, part in enumerate(pair_tables(table.pairs())):
        for name, values in extra.items():
            part = part.append_column(name, [values[number * ROW_GROUP :][: len(part)]])
        yield part


def items(source: Source) -> pa.Table | None:
    inputs = Inputs(layout_from(source.settings), source.notes)
    return inputs.items(source.settings["features"], source.settings["titles"])
