"""Numbers as people write them, refused where they could mean two things."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.inputs.table import Table


def _number(group: str, decimal: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} \x{{a0}}\x{{202f}}]\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


WITH_POINT, WITH_COMMA = _number(",", "."), _number(".", ",")
NUMBER = f"{WITH_POINT}|{WITH_COMMA}"


def trimmed_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def _matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern))


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether a column is meant as numbers, judged by its first value."""
    if pa.types.is_nested(column.type):
        return False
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
    if _matches(text, r"^-?\d+(\.\d+)?([eE][+-]?\d+)?$").all():
        return text
    with_point, with_comma = _matches(text, WITH_POINT), _matches(text, WITH_COMMA)
    if (bad := ~(with_point | with_comma)).any():
        value = text[int(bad.argmax())].as_py()
        problem = f"{value[:40]!r}, which is not a plain number" if value else "missing"
        table.refuse(bad, f"the {what} is {problem}")
    comma = _matches(text, ",")
    # A column in which every value has a comma, such as 4,125 and 3,500, holds decimals.
    if with_comma.all() and (comma.all() or not with_point.all()):
        return pc.replace_substring(pc.replace_substring_regex(text, r"[.\pZ]", ""), ",", ".")
    if with_point.all() and not (with_comma.all() and comma.any()):
        return pc.replace_substring_regex(text, r"[,\pZ]", "")
    raise table.error(
        int(comma.argmax()),
        f"the comma in the {what} {text[int(comma.argmax())].as_py()!r} could mark decimals or "
        "thousands; write all of them with a decimal point and no grouping",
    )
