"""Several cutoffs: each window on its own, and all of them together."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp
from support.project import Project, unchecked_files

from spade_eval import evaluate, split_log
from spade_eval.core.objects import read_object

DATES = ["2024-02-05", "2024-02-12"]
rng, ITEMS = np.random.default_rng(0), [f"i{n}" for n in range(60)]
LOG = pd.DataFrame(
    {
        "user": rng.choice([f"u{n}" for n in range(120)], 2500),
        "item": rng.choice(ITEMS, 2500, p=np.arange(60, 0, -1) / 1830),
        "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(46, size=2500), "D"),
    }
)
SHOP = {"path": "log.csv", "split": "time", "cutoff": DATES, "horizon": "7d"}
CONFIG = {
    "data": {"shop": SHOP},
    "lists": {"old": "old-{cutoff}.csv", "new": "new-{cutoff}.csv"},
    "algorithms": ["old", "new"],
    "gate": "old",
    "gate_on": ["ndcg"],
    "seeds": [1],
    "max_k": 10,
    "metrics": ["spade"],
    "primitive": "category",
    "lift": False,
    "checks": False,
}


def lists_for(parts, n_known):
    """A few of each user's test items, and then any that they have not had."""
    seen, rows = parts["history"].groupby("user").item.agg(set), []
    for user, own in parts["test"].groupby("user").item:
        rest = [item for item in parts["train"].item.unique() if item not in {*seen[user], *own}]
        ranked = [*own[:n_known], *rest][:10]
        rows += [(user, item, rank) for rank, item in enumerate(ranked, 1)]
    return pd.DataFrame(rows, columns=["user", "item", "rank"])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The new lists gain much in the first window, and lose in the second."""
    project, alone = Project(tmp_path_factory.mktemp("backtest"), CONFIG), {}
    LOG.to_csv(project.folder / "log.csv", index=False)
    for date, known in zip(DATES, ({"old": 1, "new": 9}, {"old": 2, "new": 1}), strict=True):
        end = pd.Timestamp(date) + pd.Timedelta("7D")
        parts = split_log(LOG[LOG.time < end], split="time", cutoff=date)
        recs = {name: lists_for(parts, n) for name, n in known.items()}
        for name, lists in recs.items():
            lists.to_csv(project.folder / f"{name}-{date}.csv", index=False)
        options = {key: CONFIG[key] for key in ("gate", "gate_on", "metrics", "lift", "checks")}
        alone[date] = evaluate(**parts, recs=recs, k=10, **options)
    project.run(cores=1)
    return project, alone


def test_each_window_is_as_it_would_be_alone(run):
    project, alone = run
    trend = project.table("trend").set_index(["cutoff", "algorithm", "metric"])
    for date, result in alone.items():
        expected = result.metrics.query("k == 10").set_index(["algorithm", "metric"])
        for column in ("value", "ci_low", "ci_high"):
            assert trend.loc[date][column].to_dict() == pytest.approx(
                expected[column].to_dict(), nan_ok=True
            )
        tests = project.table("window_tests").query("cutoff == @date")
        assert list(tests.p_holm) == pytest.approx(list(result.tests.p_holm), nan_ok=True)
    assert list(trend.until.unique()) == ["2024-02-12", "2024-02-16"]
    assert list(project.table("window_gate").verdict) == ["pass", "fail"]


def test_together_a_user_counts_once(run):
    project, alone = run
    gaps = []
    for result in alone.values():
        wide = result.per_user.query("k == 10").pivot(index="user", columns="algorithm")["ndcg"]
        gaps.append(wide.old - wide.new)
    mean = np.mean([own.mean() for own in gaps])
    influence = pd.concat([(own - own.mean()) / len(own) / 2 for own in gaps]).groupby("user").sum()
    found = project.table("tests").query("k == 10 and metric == 'ndcg'").iloc[0]
    assert found.n_users == len(influence) < sum(map(len, gaps))
    assert found.difference == pytest.approx(mean)
    assert found.p_value == pytest.approx(ttest_1samp(mean + influence * len(influence), 0).pvalue)


def test_a_good_window_does_not_hide_a_bad_one(run):
    project, _ = run
    gate = project.table("gate").iloc[0]
    assert (gate.verdict, gate.passed) == ("pass", False)
    assert list(project.table("gate_groups").query("fails").group) == ["window 2024-02-12"]


def test_the_outputs_speak_of_windows_and_of_the_one_that_is_cut_short(run):
    project, _ = run
    (partial,) = project.table("messages").query("code == 'partial-window'").itertuples()
    assert (partial.kind, "57% of the window from 2024-02-12" in partial.text) == ("warning", True)
    for name in ("table.md", "methods.md", "findings.txt"):
        assert "seed" not in (project.results / "tables" / name).read_text()
    assert list(project.table("seeds").cutoff.unique()) == DATES
    assert (project.results / "figures/shop/trend.png").exists()
    assert all(path.match("*.origins.json") for path in unchecked_files(project))


def test_a_further_cutoff_redoes_only_what_it_changes(run):
    project, _ = run

    def redone(**changes):
        jobs = project.planned(data={"shop": SHOP | changes})
        assert "Intervals and tests for shop" in jobs
        return {date for date in DATES for job in jobs if date in job}

    assert redone(cutoff=["2024-01-29", *DATES]) == set()
    assert redone(horizon="6d") == set(DATES)


def test_a_warning_in_one_window_keeps_the_gate_from_passing_on_all(tmp_path):
    LOG.to_csv(tmp_path / "log.csv", index=False)
    for date in DATES:
        end = pd.Timestamp(date) + pd.Timedelta("7D")
        parts = split_log(LOG[LOG.time < end], split="time", cutoff=date)
        lists_for(parts, 1).to_csv(tmp_path / f"old-{date}.csv", index=False)
        leaked = parts["test"][["user", "item"]].assign(score=1)
        new = leaked if date == DATES[1] else lists_for(parts, 1)
        new.to_csv(tmp_path / f"new-{date}.csv", index=False)
    Project(tmp_path, CONFIG).run("results/shop/summary.zip", checks=True)
    summary = read_object(tmp_path / "results/shop/summary.zip")
    assert summary.windows[DATES[0]].gate.verdict == "pass"
    decision = summary.gate.decisions["new"]
    assert (decision.measured, decision.verdict) == ("pass", "inconclusive")
    assert "only-test-items" in decision.warnings["new"]
