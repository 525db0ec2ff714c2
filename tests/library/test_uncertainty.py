from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.results import scores

from spade_eval.analysis import uncertainty
from spade_eval.analysis.uncertainty import compare, holm

RNG = np.random.default_rng(0)


def test_the_value_is_the_mean_of_the_seed_means():
    result = compare(
        {"a": [scores([1], x=[1]), scores([1, 2, 3, 4], x=[0, 0, 3 / 2, np.nan])]}, [7, 8]
    )
    assert result.metrics[["value", "n_users"]].to_numpy().tolist() == [[0.75, 3]]
    assert result.seeds[["seed", "value", "n_users"]].to_numpy().tolist() == [
        [7, 1, 1],
        [8, 0.5, 3],
    ]


def test_the_interval_agrees_with_scipy_and_is_seeded():
    values = RNG.exponential(size=600)
    first, second = (
        compare({"a": [scores(range(600), x=values)]}, [1]).estimate("a", "x", 1) for _ in "12"
    )
    expected = stats.bootstrap(
        [values], np.mean, method="percentile", random_state=RNG
    ).confidence_interval
    assert first == second
    assert (first.low, first.high) == pytest.approx(tuple(expected), abs=0.012)


def test_a_user_is_drawn_with_all_their_seeds():
    one = scores(range(300), x=RNG.random(300))
    alone = compare({"a": [one]}, [1]).estimate("a", "x", 1)
    assert compare({"a": [one] * 4}, [1, 2, 3, 4]).estimate("a", "x", 1) == pytest.approx(alone)


def test_paired_tests_equal_scipy_on_per_user_means():
    values = {
        name: RNG.normal(shift, 1, (2, 50)) for name, shift in (("a", 0), ("b", 0.6), ("c", 0.1))
    }
    runs = {
        name: [scores(range(50), x=v[0]), scores(range(25, 75), x=v[1])]
        for name, v in values.items()
    }
    means = {n: np.r_[v[0, :25], (v[0, 25:] + v[1, :25]) / 2, v[1, 25:]] for n, v in values.items()}
    result = compare(runs, [1, 2])
    for test in result.tests.itertuples():
        assert test.p_value == pytest.approx(
            stats.ttest_rel(means[test.algorithm], means[test.other]).pvalue
        )
    assert result.tests.p_holm.min() == pytest.approx(3 * result.tests.p_value.min())
    assert result.beats("b", "a", "x", 1)
    assert not result.beats("a", "b", "x", 1)


def test_a_seed_without_a_value_leaves_the_others():
    lacking = replace(scores([1], x=[0]), per_user={}, not_computed={"x": "no hit"})
    result = compare({"a": [lacking, scores([2], x=[3])], "b": [lacking] * 2}, [1, 2])
    assert (result.values("x", 1), result.not_computed) == ({"a": 3}, {"x": {"b": "no hit"}})


def test_equal_models_do_not_differ():
    one = scores(range(5), x=RNG.random(5))
    assert compare({"a": [one], "b": [one]}, [1]).tests.p_holm.tolist() == [1]


def test_holm_by_hand():
    adjusted = holm(np.array([[0.04], [np.nan], [0.01], [0.03], [0.9]])).ravel()
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.9])


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize("hit_rate", [0.9, 0.05, 0.002])
def test_the_analytic_interval_agrees_with_the_bootstrap(hit_rate, seeds, monkeypatch):
    rng = np.random.default_rng(1)
    ability, runs = rng.exponential(size=4000), []
    for _ in range(seeds):
        users = np.sort(rng.choice(4000, 3000, replace=False))
        values = ability[users] * (rng.random(3000) < hit_rate)
        runs.append(scores(users, all=values, hits=np.where(values > 0, values, np.nan)))
    monkeypatch.setattr(uncertainty, "RESAMPLES", 4000)
    resampled = compare({"a": runs}, range(seeds)).metrics
    monkeypatch.setattr(uncertainty, "MOST_USERS_TO_RESAMPLE", 0)
    analytic = compare({"a": runs}, range(seeds)).metrics
    ends = ["ci_low", "ci_high"]
    assert analytic.drop(columns=ends).equals(resampled.drop(columns=ends))
    gaps = (analytic[ends] - resampled[ends]).abs().max(axis=1)
    shares = gaps / (resampled.ci_high - resampled.ci_low)
    assert shares.max() < 0.06
    assert shares[0] > 0


def test_the_analytic_interval_stays_within_the_values(monkeypatch):
    monkeypatch.setattr(uncertainty, "MOST_USERS_TO_RESAMPLE", 0)
    result = compare(
        {"a": [scores(range(400), none=[0] * 400, one=[4] + [0] * 399, no=[np.nan] * 400)]}, [1]
    )
    assert result.estimate("a", "none", 1) == (0, 0, 0)
    assert result.estimate("a", "one", 1) == pytest.approx((0.01, 0, 0.03), abs=0.005)
