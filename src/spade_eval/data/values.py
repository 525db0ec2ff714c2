"""Numbers and times as people write them, refused where they could mean two things."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from spade_eval.data.table import Table

NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"
COULD_BE_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def _matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern))


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether a column is meant as numbers, judged by its first value."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return True
    return pa.types.is_boolean(column.type) or bool(_matches(_text(column[:1]), NUMBER).all())


def numbers(table: Table, column: pa.ChunkedArray, what: str) -> np.ndarray:
    """Finite float64 values; text may use a decimal comma."""
    if pa.types.is_nested(column.type):
        raise table.error(0, f"the {what} is a list, not a number; give each value its own row")
    if not (pa.types.is_primitive(column.type) and is_numeric(column)):
        column = _parse(table, _text(column), what)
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


def times(table: Table, time_format: str | None) -> np.ndarray:
    """The time column: numbers as they are, dates as seconds since 1970 in UTC."""
    column = table.columns["time"]
    if not time_format and not pa.types.is_temporal(column.type) and is_numeric(column):
        return numbers(table, column, "time")
    codes, texts = pd.factorize(_text(column).to_pandas())
    readings = [_seconds(texts, spelling) for spelling in _spellings(texts[0], time_format)]
    complete = [seconds for seconds in readings if not np.isnan(seconds).any()]
    advice = "Write dates as 2024-12-31, or set `time_format`, such as '%d/%m/%Y'"
    if not complete:
        bad = min((np.isnan(seconds) for seconds in readings), key=np.count_nonzero)
        table.refuse(bad[codes], f"{texts[bad][0]!r} is not a time like the others. {advice}")
    if (differs := complete[0] != complete[-1]).any():
        table.refuse(differs[codes], f"{texts[differs][0]!r} could be day or month first. {advice}")
    return complete[0][codes]


def _spellings(first: str, time_format: str | None) -> list[str]:
    if time_format:
        return [time_format]
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(first, dayfirst=order) for order in (False, True)]
    # Nobody writes year, day, month.
    plausible = [g for g in guesses if g and not (g.startswith("%Y") and g[3:5] == "%d")]
    return ["ISO8601", *plausible]


def _seconds(texts: pd.Index, spelling: str) -> np.ndarray:
    moments = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds())
