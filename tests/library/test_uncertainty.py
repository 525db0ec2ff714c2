from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from support.results import scores

from spade_eval.analysis.paired import holm, mean_of, paired_test
from spade_eval.analysis.resampling import Panel
from spade_eval.analysis.uncertainty import compare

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


def test_with_one_seed_or_the_same_seed_again_the_test_is_scipys():
    shifts = {"a": 0, "b": 0.9, "c": 0.1}
    values = {name: RNG.normal(shift, 1, 50) for name, shift in shifts.items()}
    for seeds in (1, 3):
        runs = {name: [scores(range(50), x=own)] * seeds for name, own in values.items()}
        result = compare(runs, range(seeds))
        for test in result.tests.itertuples():
            expected = stats.ttest_rel(values[test.algorithm], values[test.other]).pvalue
            assert test.p_value == pytest.approx(expected)
        assert result.tests.p_holm.min() == pytest.approx(3 * result.tests.p_value.min())
        assert result.beats("b", "a", "x", 1) and not result.beats("a", "b", "x", 1)


def test_the_tested_difference_is_that_of_the_printed_values():
    runs = {
        "a": [scores([1], x=[4]), scores([1, 2, 3], x=[0, 0, np.nan])],
        "b": [scores([1], x=[0]), scores([1, 2, 3], x=[3, 3, 0])],
    }
    result = compare(runs, [1, 2])
    assert (result.values("x", 1), list(result.tests.difference)) == ({"a": 2, "b": 1}, [1])


@pytest.mark.parametrize(
    ("n_seeds", "gap", "least", "most"),
    [(2, 0, 0.03, 0.06), (3, 0, 0.03, 0.06), (5, 0, 0.03, 0.06), (5, 0.02, 0.95, 1)],
)
def test_the_spread_between_fits_names_no_winner(n_seeds, gap, least, most):
    """Each of 4,000 runs is one cutoff. The fits vary far more than the mean of 120 users does."""
    rng = np.random.default_rng(0)
    panel = Panel([pa.array(map(str, rng.permutation(600)[:120])) for _ in range(n_seeds)])

    def mean(centre):
        fits = rng.normal(centre, 0.005, (n_seeds, 4_000))
        return mean_of(panel, [rng.normal(fit, 0.005, (120, 4_000)) for fit in fits])

    test = paired_test(mean(gap), mean(0))
    assert least <= (test.p_value < 0.05).mean() <= most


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


@pytest.mark.parametrize("n_users", [500, 30_000])
def test_intervals_match_the_standard_error_and_other_users_narrow_them(n_users):
    values = np.random.default_rng(1).exponential(size=n_users)
    once, others = (scores(range(first, first + n_users), x=values) for first in (0, n_users))
    width = 2 * 1.96 * values.std() / n_users**0.5
    for seeds, expected in (([once], width), ([once, others], width / 2**0.5)):
        _, low, high = compare({"a": seeds}, range(len(seeds))).estimate("a", "x", 1)
        assert high - low == pytest.approx(expected, rel=0.1)


def test_rare_hits_among_many_users_get_the_exact_binomial_interval():
    hits = np.arange(30_000) % 2_500 == 0
    result = compare({"a": [scores(range(30_000), x=hits, no=[np.nan] * 30_000)]}, [1])
    expected = tuple(stats.binomtest(12, 30_000).proportion_ci())
    assert result.estimate("a", "x", 1)[1:] == pytest.approx(expected, abs=1.2 / 30_000)
    assert result.estimate("a", "no", 1) is None
