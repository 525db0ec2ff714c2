"""Numbers and times as people write them, refused where they could mean two things."""

import warnings
from contextlib import suppress
from datetime import datetime
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from spade_eval.core.dates import compact_dates, date_spellings, seconds_of, two_scales
from spade_eval.inputs.columns import set_it
from spade_eval.inputs.table import UserTable
from spade_eval.runtime.errors import InputError

SHORT_YEARS = [
    *(mark.join(order) for mark in "/.-" for order in (("%m", "%d", "%y"), ("%d", "%m", "%y"))),
    *("%y-%m-%d", "%d-%b-%y", "%d %b %y"),
]
CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def _number(group: str, decimal: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} \x{{a0}}\x{{202f}}]\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


WITH_POINT, WITH_COMMA = _number(",", "."), _number(".", ",")
NUMBER = f"{WITH_POINT}|{WITH_COMMA}"


def trimmed_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(
            f"a column holds {column.type}, which is neither text nor numbers"
        ) from None


def _matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern))


def is_plain(column: pa.ChunkedArray) -> bool:
    """Whether a column holds single values of a kind that can be written as text."""
    kind = column.type
    return not (
        isinstance(kind, pa.BaseExtensionType) or pa.types.is_nested(kind) or pa.types.is_null(kind)
    )


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether a column is meant as numbers, judged by its first value."""
    if not is_plain(column) or pa.types.is_temporal(column.type):
        return False
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return True
    return pa.types.is_boolean(column.type) or bool(
        _matches(trimmed_text(column[:1]), NUMBER).all()
    )


def numbers(
    table: UserTable, column: pa.ChunkedArray, what: str, minus_infinity: bool = False
) -> np.ndarray:
    """Finite float64 values, or -inf where allowed. Text may use a decimal comma."""
    if pa.types.is_nested(column.type):
        raise table.error(0, f"the {what} is a list, not a number; give each value its own row")
    masked = None
    if not (pa.types.is_primitive(column.type) and is_numeric(column)):
        text = pc.replace_substring(trimmed_text(column), "\N{MINUS SIGN}", "-")
        if minus_infinity and (flags := _matches(text, r"(?i)^-(inf|infinity|∞)$")).any():
            masked = flags
            # Stand in with another row's value, which leaves the column's spelling as it is.
            text = pc.if_else(masked, "0" if flags.all() else text[int(flags.argmin())], text)
        column = _parse(table, text, what)
    values: np.ndarray = column.cast(pa.float64(), safe=False).to_numpy()
    if masked is not None:
        values = np.where(masked, -np.inf, values)
    usable = values < np.inf if minus_infinity else np.isfinite(values)
    table.refuse(~usable, f"the {what} is missing, NaN or infinite")
    return values


def _parse(table: UserTable, text: pa.ChunkedArray, what: str) -> pa.ChunkedArray:
    if _matches(text, r"^-?\d+(\.\d+)?([eE][+-]?\d+)?$").all():
        point = np.asarray(pc.match_substring(text, "."))
        # Beside 950, 1.200 may be the greater. Where all have a point, it marks decimals.
        if point.any() and not point.all() and _matches(text, WITH_COMMA).all():
            raise _two_readings(table, text, point, "point", what)
        return text
    with_point, with_comma = _matches(text, WITH_POINT), _matches(text, WITH_COMMA)
    if (bad := ~(with_point | with_comma)).any():
        value = text[int(bad.argmax())].as_py()
        found = f"{value[:40]!r}, which is not a plain number" if value else "missing"
        table.refuse(bad, f"the {what} is {found}")
    comma = _matches(text, ",")
    # A column in which every value has a comma, such as 4,125 and 3,500, holds decimals.
    if with_comma.all() and (comma.all() or not with_point.all()):
        return pc.replace_substring(pc.replace_substring_regex(text, r"[.\pZ]", ""), ",", ".")
    if with_point.all() and not (with_comma.all() and comma.any()):
        return pc.replace_substring_regex(text, r"[,\pZ]", "")
    raise _two_readings(table, text, comma, "comma", what)


def _two_readings(
    table: UserTable, text: pa.ChunkedArray, marked: np.ndarray, mark: str, what: str
) -> InputError:
    row = int(marked.argmax())
    return table.error(
        row,
        f"the {mark} in the {what} {text[row].as_py()!r} could mark decimals or thousands; write "
        "all of them with a decimal point (950.0) and no grouping",
    )


def times(table: UserTable, time_format: str | None) -> np.ndarray:
    """The time column: numbers as they are, dates as seconds since 1970 in UTC."""
    column = table.columns["time"]
    if pa.types.is_timestamp(column.type) and not column.null_count:
        return (column.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if not time_format and not pa.types.is_temporal(column.type) and is_numeric(column):
        values = numbers(table, column, "time")
        if (dates := compact_dates(values)) is not None:
            return dates
        if spellings := date_spellings(values):
            problem = f"{table.name}: times such as {values[0]:.0f} may be dates. Say how they are"
            problem += f" written ({' or '.join(spellings)})"
            raise set_it(problem, table.name, "time_format", "FORMAT")
        if scales := two_scales(values):
            problem = "the times {:.0f} and {:.0f} are not on one scale. Write all in one unit"
            raise table.error(int((values == scales[0]).argmax()), problem.format(*scales))
        return values
    codes, texts = pd.factorize(trimmed_text(column).to_pandas())
    readings = [seconds_of(texts, spelling) for spelling in _spellings(texts[0], time_format)]
    complete = [seconds for seconds in readings if not np.isnan(seconds).any()]
    if not complete:
        bad = min((np.isnan(seconds) for seconds in readings), key=np.count_nonzero)
        table.refuse(
            bad[codes],
            f"{texts[bad][0]!r} is not a time like the others. Write dates as 2024-12-31, or set "
            "`time_format`, such as '%d/%m/%Y'",
        )
    if (differs := np.ptp(complete, axis=0) > 0).any():
        table.refuse(
            differs[codes],
            f"{texts[differs][0]!r} could be day or month first. Write dates as 2024-12-31, or set "
            "`time_format`, such as '%d/%m/%Y' ('%y' for a year of two digits)",
        )
    return complete[0][codes]


def _spellings(first: str, time_format: str | None) -> list[str]:
    if time_format:
        return [time_format]
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(first, dayfirst=order) for order in (False, True)]
    # Nobody writes year, day, month.
    plausible = [g for g in guesses if g and not (g.startswith("%Y") and g[3:5] == "%d")]
    for date, clock in product(SHORT_YEARS, CLOCKS):
        with suppress(ValueError):
            datetime.strptime(first, date + clock)
            plausible.append(date + clock)
    # "May" is both a short and a full name.
    return ["ISO8601", *plausible, *(g.replace("%B", "%b") for g in plausible if "%B" in g)]
