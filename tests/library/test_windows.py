"""Windows of a split by time, and logs that have only an order."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from scipy.stats import ttest_rel

from spade_eval import File, InputError, split_log
from spade_eval.analysis.paired import mean_of, paired_test
from spade_eval.analysis.resampling import Panel
from spade_eval.cli.main import main
from spade_eval.workflow.algorithms import gate_terms
from spade_eval.workflow.config import load_config
from spade_eval.workflow.plan import Plan

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
DAYS = pd.date_range("2024-01-01", "2024-03-10")
# Each day has an item of its own, named for it.
LOG = pd.DataFrame({"user": "u", "item": DAYS.strftime("d%m%d"), "time": DAYS})
SECONDS = (DAYS - pd.Timestamp(0)) // pd.Timedelta("1s")
DATES = ["2024-02-01", "2024-02-08", "2024-03-01"]


def days_in_test(log=LOG, **settings):
    items = sorted(split_log(log, split="time", core=1, **settings)["test"].item)
    return items[0], items[-1], len(items)


def plan(lists=None, **settings):
    data = {"shop": {"path": "log.csv", "split": "time"} | settings}
    outside = {"lists": {"mine": lists}, "algorithms": ["mine"]} if lists else {}
    return Plan(load_config({"data": data} | outside))


@pytest.mark.parametrize("times", [DAYS, SECONDS, SECONDS * 1000])
@pytest.mark.parametrize(
    ("horizon", "last", "n"),
    [("7d", "d0207", 7), ("2w", "d0214", 14), ("36h", "d0202", 2), ("1mo", "d0229", 29)],
)
def test_a_horizon_ends_the_test(times, horizon, last, n):
    found = days_in_test(LOG.assign(time=times), cutoff="2024-02-01", horizon=horizon)
    assert found == ("d0201", last, n)


def test_times_that_are_no_dates_take_a_number():
    steps = LOG.assign(time=range(len(LOG)))
    assert days_in_test(steps, cutoff=31, horizon=3) == ("d0201", "d0203", 3)
    with pytest.raises(InputError, match="no dates"):
        days_in_test(steps, cutoff=31, horizon="3d")
    with pytest.raises(InputError, match="a unit"):
        days_in_test(cutoff="2024-02-01", horizon=3)


def test_a_window_that_outlasts_the_log_is_said_to():
    assert days_in_test(cutoff="2024-03-04", horizon="7d") == ("d0304", "d0310", 7)
    with pytest.warns(UserWarning, match="30% of the window from 2024-03-08 to 2024-03-18"):
        days_in_test(cutoff=int(SECONDS[-3]), horizon="10d")


def test_errors_name_dates():
    with pytest.raises(InputError, match="from 2024-02-01 to 2024-02-08 is empty"):
        days_in_test(LOG[DAYS.month != 2], cutoff=int(SECONDS[31]), horizon="7d")
    for cutoff in ("2023-01-01", "2025-01-01"):
        with pytest.raises(
            InputError, match=f"{cutoff}: the log runs from 2024-01-01 to 2024-03-10"
        ):
            days_in_test(cutoff=cutoff, horizon="7d")
    with pytest.raises(InputError, match="one split"):
        days_in_test(cutoff=DATES)


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"cutoff": [*DATES, "2024-02-01T00:00"]}, "2024-02-01 is given twice"),
        ({"cutoff": ["2024-02-01", 17]}, "only numbers"),
        ({"cutoff": []}, "one or more"),
        ({"cutoff": ["2024-02-01", "May"]}, "'May' is no date"),
        ({"cutoff": "nan"}, "is no date"),
        ({"horizon": "7m"}, "no length of time"),
        ({"horizon": 0}, "no length of time"),
        ({"horizon": "7d", "split": "users"}, "no effect"),
        ({"cutoff": DATES, "lists": "{seed}.csv"}, "put {cutoff} in the path"),
        ({"lists": "{cutoff}.csv"}, "has no `cutoff`"),
        ({"cutoff": DATES, "path": "{cutoff}.csv"}, "serves all cutoffs"),
    ],
)
def test_the_config_refuses(settings, error):
    with pytest.raises(InputError, match=error):
        plan(**settings)


@pytest.mark.parametrize("cutoff", [DATES[::-1], ",".join(DATES)])
def test_without_a_horizon_a_window_ends_at_the_next_cutoff(cutoff):
    own = plan("{dataset}/{cutoff}/{seed}.csv", cutoff=cutoff, catalogue="{cutoff}.csv")
    windows = own.windows("shop")
    assert windows == [f"shop/cutoff-{date}" for date in DATES]
    assert [own.filtering(name)["until"] for name in windows] == [*DATES[1:], None]
    assert own.outside_lists(windows[1], "3", "mine")["path"] == "shop/2024-02-08/3.csv"
    assert own.own_file(windows[2], "catalogue")["path"] == "2024-03-01.csv"


@pytest.mark.parametrize("cutoff", [DATES[0], DATES[:1]])
def test_one_cutoff_keeps_the_folder_of_its_data_set(cutoff):
    own = plan("{cutoff}.csv", cutoff=cutoff)
    assert own.windows("shop") == ["shop"]
    assert own.outside_lists("shop", "1", "mine")["path"] == "2024-02-01.csv"


def test_windows_are_no_independent_draws():
    rng, users = np.random.default_rng(0), pa.array(map(str, range(200)))
    ours, theirs = rng.random((2, 3, 200))
    ours[0] += 0.3
    means = [mean_of(Panel([users] * 3), list(own)) for own in (ours, theirs)]
    expected = ttest_rel(ours.mean(axis=0), theirs.mean(axis=0)).pvalue
    assert paired_test(*means, n_windows=3).p_value == pytest.approx(expected)
    assert paired_test(*means).p_value > 0.05 > expected


def test_built_in_models_are_judged_where_the_user_has_no_other():
    config = {"algorithms": ["ease", "popularity", "random"], "gate": "popularity"}
    assert gate_terms(load_config(config))["candidates"] == ["ease"]
    config |= {"algorithms": ["ease", "popularity", "mine"], "lists": {"mine": "mine.csv"}}
    assert gate_terms(load_config(config))["candidates"] == ["mine"]


def in_order(items):
    log = pd.DataFrame([(user, item) for item in items for user in "abcdefgh"])
    log = File(log.set_axis(["user", "item"], axis=1), ordered=True)
    return set(split_log(log, split="leave-last-out", core=1)["test"].item)


def test_a_log_in_order_needs_no_times():
    assert in_order([8, 11, 9, 12, 10]) == {"10"}


@pytest.mark.parametrize("items", [[8, 9, 10, 11], [10, 11, 8, 9], [11, 10, 9, 8], list("wxyz")])
def test_a_log_that_is_sorted_by_item_is_not_in_order(items):
    with pytest.warns(UserWarning, match="sorted by item id"):
        assert in_order(items) == {str(items[-1])}


def test_run_takes_cutoffs_and_a_horizon(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("spade_eval.cli.launch.supervise", lambda *_, **__: 0)
    LOG.to_csv("log.csv", index=False)
    cutoffs = ["--cutoff", ",".join(DATES[:2]), "--cutoff", DATES[2]]
    assert main(["run", "--data", "log.csv", *cutoffs, "--horizon", "7d", "--repeats"]) == 0
    config = load_config(yaml.safe_load(capsys.readouterr().out.partition("\n\n")[2]))
    data = config.data["log"]
    assert (config.seeds, data.split, data.cutoff, data.horizon) == ([1], "time", DATES, "7d")
    assert data.repeats
