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


def seconds_of(texts: pd.Index, spelling: str) -> np.ndarray:
    try:
        moments = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"`time_format` {spelling!r} cannot be used: {error}") from None
    return (moments.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
