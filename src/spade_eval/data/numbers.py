"""Numbers as people write them, refused where they could mean two things."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.data.table import Table

NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"
COULD_BE_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def trimmed_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def _matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern))


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether a column is meant as numbers, judged by its first value."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return True
    return pa.types.is_boolean(column.type) or bool(
        _matches(trimmed_text(column[:1]), NUMBER).all()
    )


def numbers(table: Table, column: pa.ChunkedArray, what: str) -> np.ndarray:
    """Finite float64 values; text may use a decimal comma."""
    if pa.types.is_nested(column.type):
        raise table.error(0, f"the {what} is a list, not a number; give each value its own row")
    if not (pa.types.is_primitive(column.type) and is_numeric(column)):
        column = _parse(table, trimmed_text(column), what)
    values: np.ndarray = column.cast(pa.float64(), safe=False).to_numpy()
    table.refuse(~np.isfinite(values), f"the {what} is missing, NaN or infinite")
    return values


def _parse(table: Table, text: pa.ChunkedArray, what: str) -> pa.ChunkedArray:
    if (bad := ~_matches(text, NUMBER)).any():
        value = text[int(bad.argmax())].as_py()
        table.refuse(
            bad,
            f"the {what} is {value[:40]!r}, which is not a plain number"
            if value
            else f"the {what} is missing",
        )
    if (comma := _matches(text, ",")).any():
        value = text[int(comma.argmax())].as_py()
        mixed = _matches(text, r"\.").any()
        if mixed or (_matches(text, COULD_BE_THOUSANDS)[comma].all() and not comma.all()):
            raise table.error(
                int(comma.argmax()),
                f"the comma in the {what} {value!r} could mark decimals or thousands; "
                "write all of them with a decimal point and no grouping",
            )
        text = pc.replace_substring(text, ",", ".")
    return text
