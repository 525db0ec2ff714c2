"""A user's own log, in one file."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.core.pairs import Pairs
from spade_eval.core.store import pair_tables
from spade_eval.datasets.formats.source import Source
from spade_eval.inputs import feedback
from spade_eval.inputs.feedback import without_missing_ids
from spade_eval.inputs.files import as_file
from spade_eval.inputs.numbers import numbers, times
from spade_eval.inputs.reader import Inputs, layout_from, require_rows_in
from spade_eval.inputs.table import Request
from spade_eval.runtime.messages import Message

ENOUGH_STEPS = 20
"""Fewer steps from one item to the next may all go up by chance."""


def interactions(source: Source) -> Iterator[pa.Table]:
    settings, name = source.settings, "the log"
    inputs, file = Inputs(layout_from(settings)), as_file(settings["path"])
    by_order = settings.get("by_order", False)
    needed = {"rating": settings["needs_rating"], "time": settings["needs_time"] and not by_order}
    roles = ("user", "item", *(role for role in needed if needed[role]))
    optional = [role for role in feedback.FEEDBACK_ROLES if role not in roles]
    table = require_rows_in(inputs.table(file, "path", Request(roles, optional)))
    inputs.check((*roles, *optional))
    table, extra = inputs.without_negatives(without_missing_ids(table, name), file, name), {}
    inputs.check_events()
    if needed["rating"]:
        extra["rating"] = numbers(table, table.columns["rating"], "rating")
    else:
        table = feedback.without_threshold(table, name)
    feedback.note_grades(table, name)
    if needed["time"]:
        extra["time"] = times(table, file.layout(inputs.layout).time_format)
    elif by_order:
        extra["time"] = np.arange(len(table), dtype=float)
        table.titles["time"] = "the order of the rows"
        source.warnings.extend(_sorted_by_id(table.pairs()))
    source.notes.extend(table.account(name))
    yield from pair_tables(table.pairs(), **extra)


def _sorted_by_id(pairs: Pairs) -> list[Message]:
    """A warning if nearly all users' items go up, or down, as text or as numbers."""
    order, ids = np.argsort(pairs.users.codes, kind="stable"), pairs.items.ids.to_pylist()
    is_same_user = np.diff(pairs.users.codes[order]) == 0
    for keys in (np.argsort(np.argsort(ids)), pd.to_numeric(ids, errors="coerce")):
        steps = np.diff(keys.astype(float)[pairs.items.codes[order]])[is_same_user]
        steps = steps[steps != 0]
        if len(steps) >= ENOUGH_STEPS and max((steps > 0).mean(), (steps < 0).mean()) >= 0.99:
            text = (
                "The log is said to be `ordered`, but each user's rows are sorted by item id. The "
                "test item is then the last by id, and probably not the latest. Give the log a "
                "time column and leave out `ordered`, or use `split: users`."
            )
            return [Message("log-sorted-by-id", text)]
    return []


def items(source: Source) -> pa.Table | None:
    inputs = Inputs(layout_from(source.settings), source.notes)
    return inputs.items(source.settings["features"], source.settings["titles"])
