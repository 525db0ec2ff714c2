"""Rows without a user or an item, which a log and a split drop alike."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.inputs.table import UserTable
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.messages import Message

ALWAYS = ("", "\\N")
AMONG_USERS = ("NA", "NULL", "NaN", "N/A", "#N/A", "<NA>")
AMONG_NUMBERS = r"(?i)^(|-|\?|\\N|null|nan|none|#?n/?a|<na>)$"


def is_marker(ids: pa.Array, role: str) -> np.ndarray:
    """Which of a column's distinct values stand for no id. An item may well be called NA."""
    text = pc.utf8_trim_whitespace(ids)
    sure = np.asarray(pc.is_in(text, pa.array(ALWAYS + AMONG_USERS * (role == "user"))))
    short = np.asarray(pc.less(pc.binary_length(text), 5))
    possible = short.copy()
    possible[short] = np.asarray(pc.match_substring_regex(text.filter(short), AMONG_NUMBERS))
    if (possible & ~sure).any():
        others = text.filter(~possible)
        if pc.all(pc.match_substring_regex(others, r"^-?[\d.]+$")).as_py():
            return possible
    return sure


def without_missing_ids(table: UserTable, name: str) -> UserTable:
    for role in ("user", "item"):
        if role not in table.columns or not len(table):
            continue
        column, whose = table.columns[role], f"{'an' if role == 'item' else 'a'} {role} id"
        note = Message("missing-ids-dropped", f"dropped {{}} without {whose}", column=role)
        note = note.prefixed(source=name)
        if column.null_count or pa.types.is_floating(column.type):
            table = table.keep(~np.asarray(pc.is_null(column, nan_is_null=True)), note)
        if len(table) and not pa.types.is_primitive(column.type):
            coded = table.coded(role)
            if (marked := is_marker(coded.ids, role)).any():
                marks = [own for own in coded.ids.filter(marked).to_pylist() if own.strip()]
                shown = f" ({examples(marks)})".replace("\\\\", "\\") if marks else ""
                table = table.keep(~marked[coded.codes], note.reworded(note + shown))
        if not len(table):
            raise InputError(f"{table.name}: no row has {whose}")
    return table
