"""Times as people write them, refused where they could mean two things."""

import warnings
from contextlib import suppress
from datetime import datetime
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from spade_eval.core.dates import compact_dates, seconds_of
from spade_eval.inputs.numbers import is_numeric, numbers, trimmed_text
from spade_eval.inputs.table import UserTable

SHORT_YEARS = [
    *(mark.join(order) for mark in "/.-" for order in (("%m", "%d", "%y"), ("%d", "%m", "%y"))),
    *("%y-%m-%d", "%d-%b-%y", "%d %b %y"),
]
CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def times(table: UserTable, time_format: str | None) -> np.ndarray:
    """The time column: numbers as they are, dates as seconds since 1970 in UTC."""
    column = table.columns["time"]
    if not time_format and not pa.types.is_temporal(column.type) and is_numeric(column):
        values = numbers(table, column, "time")
        dates = compact_dates(values)
        return values if dates is None else dates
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
