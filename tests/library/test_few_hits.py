"""Intervals where hits are few or heavy-tailed, on made-up users whose true values are known."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from support.results import scores

from spade_eval.analysis.change import changes
from spade_eval.analysis.curve import Curve
from spade_eval.analysis.lift import lift_table
from spade_eval.analysis.model_lift import model_lift_table
from spade_eval.analysis.per_user import PerUserValues
from spade_eval.analysis.resampling import Panel
from spade_eval.analysis.segments import segment_table
from spade_eval.analysis.summary import OWN_ORDER, About, Summary
from spade_eval.analysis.uncertainty import compare
from spade_eval.report.tables import legend

N_USERS = 400
PANEL = Panel([pa.array(f"{user:03}" for user in range(N_USERS))])
QUANTILES = (np.arange(100_000) + 0.5) / 100_000
DISTANCES = {
    "exponential": stats.expon(scale=0.05).ppf(QUANTILES),
    "lognormal": stats.lognorm(1.25, scale=0.02).ppf(QUANTILES),
    "Pareto": stats.pareto(2, scale=0.02).ppf(QUANTILES),
}


def drawn(rng, distances, hits, shape=N_USERS):
    return rng.choice(distances, shape) * (rng.random(shape) < hits / N_USERS)


def without_far_hits(distances, values, loss=0.1):
    """Without the farthest hits, which hold this share of the true mean."""
    return values * (values < distances[distances.cumsum() > (1 - loss) * distances.sum()][0])


def measured(ndcg=None, **spade):
    further = {} if ndcg is None else {"ndcg": [ndcg]}
    return PerUserValues(PANEL, {name: {"spade": [own]} | further for name, own in spade.items()})


def curve_of(spade):
    return Curve(
        "r", {}, np.arange(N_USERS), {OWN_ORDER: {"ndcg": 1.0 * (spade > 0), "spade": spade}}
    )


def change_of(old, new):
    return changes(measured(old=old, new=new), ["new"], "old", ["spade"])["new", "spade"]


@pytest.mark.parametrize("hits", [150, 300])
@pytest.mark.parametrize("tail", DISTANCES)
@pytest.mark.parametrize("replaced", [0, 0.08, 1])
def test_a_loss_of_a_tenth_in_the_far_hits_hardly_ever_passes_at_5_percent(tail, hits, replaced):
    """A share of the users gets other hits, with no further loss."""
    rng, shape = np.random.default_rng(hits), (300, N_USERS)
    old, other = (drawn(rng, DISTANCES[tail], hits, shape) for _ in "12")
    new = without_far_hits(DISTANCES[tail], np.where(rng.random(shape) < replaced, other, old))
    assert (
        np.mean([change_of(*pair).interval()[0] >= -0.05 for pair in zip(old, new, strict=True)])
        < 0.05
    )


def test_a_gain_in_far_hits_that_makes_up_for_a_loss_is_hardly_ever_called_a_loss():
    full = drawn(np.random.default_rng(0), DISTANCES["Pareto"], 150, (300, N_USERS))
    near = without_far_hits(DISTANCES["Pareto"], full)
    assert (
        np.mean([change_of(*pair).interval()[1] < 0 for pair in zip(near, 0.9 * full, strict=True)])
        < 0.05
    )


def test_the_same_holds_for_the_lift():
    lows = []
    for old in drawn(np.random.default_rng(0), DISTANCES["Pareto"], 150, (100, N_USERS)):
        both = measured(1.0 * (old > 0), old=old, new=without_far_hits(DISTANCES["Pareto"], old))
        [change] = changes(both, ["new"], "old", ["spade_lift"], [curve_of(old)]).values()
        lows.append(change.interval()[0])
    assert np.mean(np.array(lows) < -0.05) > 0.95


@pytest.mark.parametrize(("metric", "beyond"), [("spade", 1.6), ("ndcg", 1)])
def test_the_least_error_by_hand(metric, beyond):
    old = np.r_[0.8, np.full(N_USERS - 1, 0.1)]
    both = PerUserValues(PANEL, {name: {metric: [old]} for name in ("old", "new")})
    reach = stats.t.ppf(0.975, N_USERS - 1) * beyond / 40.7
    [change] = changes(both, ["new"], "old", [metric]).values()
    assert change.interval() == pytest.approx((-reach, reach))


@pytest.mark.parametrize("replaced", [0, 0.02, 1])
def test_the_p_value_is_5_percent_at_both_ends_of_the_interval(replaced):
    rng = np.random.default_rng(0)
    old, other = (drawn(rng, DISTANCES["lognormal"], 300) for _ in "12")
    new = np.where(rng.random(N_USERS) < replaced, other, old)
    change = change_of(old, without_far_hits(DISTANCES["lognormal"], new, 0.3))
    assert [change.p_value(-end) for end in change.interval()] == pytest.approx([0.05] * 2)


def test_a_change_counts_each_user_once_over_the_seeds():
    rng, users = np.random.default_rng(0), PANEL.users
    old = drawn(rng, DISTANCES["exponential"], 200)
    new = old * (rng.random(N_USERS) < 0.99)
    for parts in ([slice(None)] * 2, [slice(200), slice(200, None)]):
        values = {n: {"spade": [own[p] for p in parts]} for n, own in (("old", old), ("new", new))}
        by_seed = PerUserValues(Panel([users[p] for p in parts]), values)
        [change] = changes(by_seed, ["new"], "old", ["spade"]).values()
        assert change.row() == pytest.approx(change_of(old, new).row(), abs=0.001)


@pytest.mark.parametrize("hits", [1, 3, 10, 30, 80])
def test_the_interval_of_a_mean_seldom_misses(hits):
    """Each of 1,000 runs is one cutoff."""
    distances = DISTANCES["exponential"]
    values = drawn(np.random.default_rng(hits), distances, hits, (N_USERS, 1_000))
    table = compare({"a": [scores(range(N_USERS), spade=values)]}, [1]).metrics
    truth = distances.mean() * hits / N_USERS
    assert ((table.ci_low > truth) | (table.ci_high < truth)).mean() < 0.06
    assert list(table.ci_low.notna()) == list((values > 0).sum(axis=0) >= 5)
    # It is not simply too wide.
    assert (
        hits < 10 or (table.ci_high - table.ci_low).median() < 1.3 * 4 * truth * (2 / hits) ** 0.5
    )


def test_a_group_with_few_hits_has_values_but_no_intervals():
    spade = 0.1 * (np.arange(N_USERS) < 104)
    groups = {"many": np.arange(200), "four": np.arange(100, 200), "one user": np.array([0])}
    curves = [curve_of(spade)]
    table = segment_table(measured(spade, a=spade), curves, [groups], {"a": curves})
    assert len(table) == 12 and table.value.notna().all()
    assert list(table.ci_low.notna()) == list(table.group == "many")


def test_the_lift_of_lists_with_few_hits_seldom_misses():
    rng, distances = np.random.default_rng(0), DISTANCES["exponential"]
    curve, ndcg = curve_of(np.full(N_USERS, distances.mean())), np.full(N_USERS, 0.1)
    lists = {str(run): drawn(rng, distances, 8) for run in range(500)}
    table, truth = lift_table(measured(ndcg, **lists), [curve]), 8 / N_USERS
    assert ((table.ci_low > truth) | (table.ci_high < truth)).mean() < 0.06
    assert set(table.verdict) == {"below"} and 0 < table.ci_low.isna().mean() < 0.15


@pytest.mark.parametrize(("own", "theirs"), [(4, 50), (50, 4)])
def test_a_lead_that_rests_on_four_hits_has_no_verdict(own, theirs):
    spade, free = 9.0 * (np.arange(N_USERS) < own), 0.01 * (np.arange(N_USERS) < theirs)
    curves = [curve_of(free)]
    lift = lift_table(measured(0.1 * (free > 0), a=spade), curves)
    for table in (lift, model_lift_table(PANEL, curves, {"a": [curve_of(spade)]})):
        assert list(table.verdict) == [""] and table.ci_low.isna().all()


def test_a_table_says_why_an_interval_is_missing():
    def notes(hits):
        comparison = compare({"a": [scores(range(50), spade=np.arange(50) < hits)]}, [1])
        return legend(Summary(About("d", "D", 1), comparison, [], pd.DataFrame()), ["spade"])

    assert len(notes(4)) == len(notes(5)) + 1
