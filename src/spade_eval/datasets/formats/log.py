"""A user's own log, in one file."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.store import ROW_GROUP, pair_tables
from spade_eval.datasets.formats.source import Source
from spade_eval.inputs import feedback
from spade_eval.inputs.files import as_file
from spade_eval.inputs.numbers import numbers, trimmed_text
from spade_eval.inputs.reader import Inputs, layout_from, require_rows_in
from spade_eval.inputs.table import Request, UserTable
from spade_eval.inputs.times import times

NO_VALUE = r"(?i)^(null|nan|none|n/?a|<na>|\\N)$"


def interactions(source: Source) -> Iterator[pa.Table]:
    settings = source.settings
    inputs = Inputs(layout_from(settings))
    needed = {"rating": settings["needs_rating"], "time": settings["needs_time"]}
    roles = ("user", "item", *(role for role in needed if needed[role]))
    optional = [role for role in feedback.FEEDBACK_ROLES if role not in roles]
    table = inputs.table(settings["path"], "path", Request(roles, optional))
    inputs.check((*roles, *optional))
    table = require_rows_in(_without_guests(require_rows_in(table)))
    table, extra = feedback.without_negatives(table, "the log"), {}
    if needed["rating"]:
        extra["rating"] = numbers(table, table.columns["rating"], "rating")
    else:
        table = feedback.without_threshold(table, "the log")
    if needed["time"]:
        extra["time"] = times(table, as_file(settings["path"]).layout(inputs.layout).time_format)
    source.notes.extend(table.notes)
    for number, part in enumerate(pair_tables(table.pairs())):
        for name, values in extra.items():
            part = part.append_column(name, [values[number * ROW_GROUP :][: len(part)]])
        yield part


def _without_guests(table: UserTable) -> UserTable:
    guests, users = table.blank("user"), table.columns["user"]
    if table.is_text:
        # Among numbers, NULL is how a database writes no id. Among names, it may be one.
        ids = trimmed_text(pa.chunked_array([users.unique()]))
        words = ids.filter(pc.invert(pc.match_substring_regex(ids, r"^[\d.]*$")))
        if 0 < len(words) < len(ids) and pc.all(pc.match_substring_regex(words, NO_VALUE)).as_py():
            guests = guests | np.asarray(pc.is_in(trimmed_text(users), words.combine_chunks()))
    return table.keep(~guests, "the log: dropped {} without a user id")


def items(source: Source) -> pa.Table | None:
    inputs = Inputs(layout_from(source.settings), source.notes)
    return inputs.items(source.settings["features"], source.settings["titles"])
