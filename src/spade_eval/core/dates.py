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


def date_spellings(values: np.ndarray) -> list[str]:
    """The spellings by which nearly all of these numbers are dates, as 24072024 or 240724 is."""
    sample = np.unique(values[:: len(values) // 1000 + 1])
    if len(sample) < 2 or (sample % 1).any() or not 10_100 <= np.median(sample) < 1e14:
        return []
    texts = pd.Index([f"{value:.0f}" for value in sample])
    dates = ("%d%m%Y", "%m%d%Y", "%d%m%y", "%m%d%y", "%y%m%d")
    spellings = [*dates, *(date + clock for date in dates[:2] for clock in ("%H%M", "%H%M%S"))]
    return [own for own in spellings if (abs(seconds_of(texts, own)) < 4e9).mean() >= 0.9]


def two_scales(values: np.ndarray) -> tuple[float, float] | None:
    """Neighbours of which the greater is a date, and ten times the other, as milliseconds are."""
    if values.max() <= max(10 * values.min(), 3e8):
        return None
    steps = np.unique(values[values > 0])
    gaps = np.flatnonzero((steps[1:] > 10 * steps[:-1]) & (steps[1:] > 3e8))
    return (steps[gaps[0]], steps[gaps[0] + 1]) if len(gaps) else None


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
    """NaN for a text that is not spelt so."""
    if re.fullmatch(r"(%[YymdHMS]){3,}", spelling):
        # As a number, 01112023 has lost its first 0, and would be read as 11 January.
        width = len(spelling) + 2 * spelling.count("%Y")
        texts = texts.str.removesuffix(".0")
        texts = texts.where(texts.str.len() >= width - 1, "").str.zfill(width)
    if spelling != "ISO8601":
        return _parsed(texts, spelling)
    texts = texts.str.replace(r" ?(UTC|GMT)$", "", regex=True)
    # Read together, a time without a zone would get that of the one before it in pandas 2.2.
    zoned = np.asarray(texts.str.contains(r"\d[T ]\d.*[Z+-]"), bool)
    seconds = np.empty(len(texts))
    for rows in (zoned, ~zoned):
        seconds[rows] = _parsed(texts[rows], spelling)
    return seconds


def _parsed(texts: pd.Index, spelling: str) -> np.ndarray:
    try:
        moments = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"`time_format` {spelling!r} cannot be used: {error}") from None
    return (moments.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
