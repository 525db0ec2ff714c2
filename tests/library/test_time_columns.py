"""A log's times are read in their true order, or an error asks, with a remedy that gives it."""

import re

import pandas as pd
import pytest

from spade_eval import File, InputError, Layout
from spade_eval.inputs.numbers import times
from spade_eval.inputs.reader import Inputs
from spade_eval.inputs.table import Request

MOMENTS = pd.to_datetime(["2023-11-01", "2024-01-25", "2023-01-11", "2024-07-04"])
SECONDS = [1698796800, 1706140800, 1673395200, 1720051200]


def log(**columns):
    return pd.DataFrame({"user": 1, "item": range(4)} | columns)


def read(rows, **settings):
    table = Inputs(Layout()).table(
        File(rows, **settings), "log", Request(("user", "item", "time"), ("relevance",))
    )
    return times(table, settings.get("time_format")).tolist()


@pytest.mark.parametrize("name", ["time", "timestamp", "date"])
@pytest.mark.parametrize("real", [SECONDS, MOMENTS, MOMENTS.strftime("%d %b %Y")])
def test_a_duration_beside_the_real_times_is_a_question(name, real):
    rows = log(**{name: [522, 3349, 17, 90]}, event_ts=real)
    with pytest.raises(InputError, match=f"'event_ts' and '{name}' could each be the time"):
        read(rows)
    assert read(rows, columns={"time": "event_ts"}) == SECONDS


def test_other_dates_beside_a_timestamp_are_no_question():
    others = dict.fromkeys(("date", "event_day", "released", "signup_ts"), MOMENTS[::-1])
    rows = log(
        timestamp=SECONDS, order_id=SECONDS[::-1], watched=[5, 1, 3, 9], key=b"\xff", **others
    )
    assert read(rows) == SECONDS
    with pytest.raises(InputError, match="'created_at' and 'timestamp'"):
        read(rows.assign(created_at=SECONDS[::-1]))
    assert read(rows.assign(created_at=SECONDS[::-1]), ignore_columns="created_at") == SECONDS


@pytest.mark.parametrize("odd", [SECONDS[0] * 1000, SECONDS[0] * 10**9, 20231101, 45231])
def test_numbers_on_two_scales_are_refused(odd):
    with pytest.raises(InputError, match="not on one scale"):
        read(log(timestamp=[odd, *SECONDS[1:]]))


@pytest.mark.parametrize(
    "numbers", [[1, 2, 30, 4000], [0, *SECONDS[1:]], [45231, 45316, 44937, 45477], SECONDS]
)
def test_steps_days_and_seconds_are_taken_as_they_are(numbers):
    assert read(log(timestamp=numbers)) == numbers


@pytest.mark.parametrize("spelling", ["%d%m%Y", "%m%d%Y", "%d%m%y", "%y%m%d", "%d%m%Y%H%M%S"])
@pytest.mark.parametrize("kind", [str, int, "{}.0".format])
def test_numbers_that_are_dates_in_another_order_are_a_question(spelling, kind):
    rows = log(date=[kind(text) for text in MOMENTS.strftime(spelling)])
    with pytest.raises(InputError, match="time_format") as error:
        read(rows)
    assert spelling in re.findall(r"[%\w]+", str(error.value))
    assert read(rows, time_format=spelling) == SECONDS


@pytest.mark.parametrize("zone", ["", "Z", " UTC", "+00:00", "+00", " +0000"])
def test_only_some_iso_times_have_fractions(zone):
    clocks = ["00:00:00.25", "00:00:00", "00:00:01.500000", "00:00:00"]
    texts = [f"{day:%Y-%m-%d} {clock}{zone}" for day, clock in zip(MOMENTS, clocks, strict=True)]
    expected = [SECONDS[0] + 0.25, SECONDS[1], SECONDS[2] + 1.5, SECONDS[3]]
    assert read(log(timestamp=texts)) == pytest.approx(expected, abs=1e-3, rel=0)


def test_a_time_without_a_zone_is_in_utc_whatever_stands_before_it():
    texts = [
        "2023-11-01T05:00:00+05:00",
        "2024-01-25T00:00:00",
        "2023-01-10 16:00-08:00",
        "2024-07-04",
    ]
    assert read(log(timestamp=texts)) == SECONDS
