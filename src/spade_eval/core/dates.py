"""Dates as seconds since 1970, in UTC."""

import re

import numpy as np
import pandas as pd

from spade_eval.runtime.errors import InputError


def compact_dates(values: np.ndarray) -> np.ndarray | None:
    """Seconds since 1970, if every number is a date such as 20240105 or 20240105231500."""
    for scale, spelling in ((1, "%Y%m%d"), (10**6, "%Y%m%d%H%M%S")):
        if values.min() >= 19000101 * scale and values.max() < 21000101 * scale:
            distinct, codes = np.unique(values, return_inverse=True)
            seconds = seconds_of(pd.Index(distinct.astype(np.int64).astype(str)), spelling)
            if not np.isnan(seconds).any() and not (distinct % 1).any():
                return seconds[codes]
    return None


def ticks_per_second(time: float) -> int:
    """A time past the year 5000 is taken for milliseconds, or a finer unit."""
    return 1 if time <= 1e11 else 1000 * ticks_per_second(time / 1000)


def time_text(time: float) -> str:
    """A date, unless the number is so small that it rather counts steps or days.

    >>> [time_text(time) for time in (1320236400, 1320236400_000, 17)]
    ['2011-11-02 12:20:00 UTC', '2011-11-02 12:20:00 UTC', 'time 17']
    """
    if time < 1e8:
        return f"time {time:.0f}"
    return f"{np.datetime64(int(time / ticks_per_second(time)), 's')} UTC".replace("T", " ", 1)


def seconds_of(texts: pd.Index, spelling: str) -> np.ndarray:
    try:
        moments = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"`time_format` {spelling!r} cannot be used: {error}") from None
    return (moments.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
