"""The window of a split by time: its test rows are from the cutoff on, and before its end."""

import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from spade_eval.core.dates import compact_dates, ticks_per_second, time_text
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.messages import Message

Moment = float | str
"""A date as text, or a number on the scale of the time column."""
UNITS = {"h": "hours", "d": "days", "w": "weeks", "mo": "months"}
HORIZON = re.compile(rf"([1-9]\d{{0,3}}) ?({'|'.join(UNITS)})")
EARLIEST_DATE, DAY = 1e8, 86_400
"""Smaller times count steps or days."""
WHOLE_WINDOW = 0.95
"""A log need not reach the very end of a window: its last night may be quiet."""


def seconds_at(date: str) -> float:
    moment = datetime.fromisoformat(date)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def name_of(cutoff: Moment) -> str:
    """As it stands in a path, where Windows takes no colon.

    >>> [name_of(one) for one in ("2024-01-31", "2024-01-31T12:30:00", 20240131.0)]
    ['2024-01-31', '2024-01-31T1230', '20240131']
    """
    if not isinstance(cutoff, str):
        return np.format_float_positional(cutoff, trim="-")
    text = datetime.fromtimestamp(seconds_at(cutoff), UTC).isoformat().removesuffix("+00:00")
    return text.removesuffix("T00:00:00").removesuffix(":00").replace(":", "")


def date_text(time: float) -> str:
    if time < EARLIEST_DATE:
        return f"time {time:.10g}"
    return time_text(time).removesuffix(" 00:00:00 UTC")


def cutoff_time(times: np.ndarray, cutoff: Moment | None, train_share: float) -> float:
    """The cutoff on the scale of `times`; by default `train_share` of the rows lie before it."""
    if cutoff is None:
        return float(np.quantile(times, train_share, method="higher"))
    if isinstance(cutoff, str):
        return seconds_at(cutoff) * ticks_per_second(times.max())
    as_date = compact_dates(np.array([cutoff]))
    is_inside = times.min() <= cutoff <= times.max()
    return cutoff if is_inside or as_date is None else float(as_date[0])


def end_time(start: float, horizon: float | str) -> float:
    """A bare number is refused for dates, where it would be taken for seconds."""
    match = HORIZON.fullmatch(str(horizon))
    if bool(match) != (start >= EARLIEST_DATE):
        kind, example = ("no dates", "a number, as 7") if match else ("dates", "a unit, as 7d")
        raise InputError(f"the log's times are {kind}, so give `horizon` {example}")
    if match is None:
        return start + float(horizon)
    ticks = ticks_per_second(start)
    moment = pd.Timestamp(start // ticks, unit="s")
    length = moment + pd.DateOffset(**{UNITS[match[2]]: int(match[1])}) - moment
    return start + length.total_seconds() * ticks


def log_end(times: np.ndarray) -> float:
    """A log that counts in whole days or steps covers all of its last one."""
    last = float(times.max())
    step = DAY * ticks_per_second(last) if last >= EARLIEST_DATE else 1
    return last if (times % step).any() else last + step


def partly_covered(start: float, end: float, until: float) -> list[Message]:
    """A warning, if the log ends at `until`, well before the window does."""
    if (share := (until - start) / (end - start)) >= WHOLE_WINDOW:
        return []
    text = (
        f"The log ends at {date_text(until)}, and so covers only {share:.0%} of the window from "
        f"{date_text(start)} to {date_text(end)}. Its users have fewer test items than in a whole "
        "window, so compare the models within it, and not its values with those of another."
    )
    return [Message("partial-window", text, cutoff=date_text(start), share=share)]
