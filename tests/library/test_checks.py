"""Broken experiments get a warning, and sound ones do not."""

from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import build, generated
from support.messages import list_warnings, said
from support.results import comparison

from spade_eval import SpadeOptions, evaluate
from spade_eval.analysis.checks import Evidence, run_checks
from spade_eval.analysis.hits import expected_at_random, find_hits, values_of
from spade_eval.analysis.per_user import joined
from spade_eval.analysis.scorer import Diagnostics
from spade_eval.analysis.summary import About
from spade_eval.core.lists import Lists
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.models.ranking import top_k

METRICS = ["spade", "ndcg", "hit_rate"]
SPLIT = generated.split()


def checked(**extra):
    recs = generated.recs("ease", "popularity", "random") | extra
    return evaluate(**generated.frames(), recs=recs, k=10, metrics=METRICS, lift=False)


def among(candidates, k=10):
    """Popularity's lists, when it ranks only some items for each user."""
    scores = np.where(candidates, SPLIT.item_counts, -np.inf)
    return generated.frame_of(Lists(top_k(scores, SPLIT.history, k)[0]))


def sampled(negatives):
    draws = np.random.default_rng(0).random(SPLIT.test.shape) - SPLIT.test.toarray()
    return draws < negatives / len(SPLIT.items)


def shifted():
    lists = generated.recs("ease")["ease"]
    return lists.assign(item=(lists.item.astype(int) - 3).astype(str))


@pytest.mark.parametrize(
    ("broken", "code"),
    [
        (lambda: among(sampled(0)), "only-test-items"),
        (lambda: among(sampled(2)), "short-lists-hold-all-test-items"),
        (lambda: among(sampled(30)), "sampled-candidates"),
        (shifted, "wrong-item-ids"),
    ],
)
def test_broken_lists_are_named_and_never_the_best(broken, code):
    result = checked(mine=broken())
    assert list(result.summary.checks.suspects) == ["mine"]
    assert list_warnings(result) == [(code, "mine")]
    assert repr(result).startswith("Warning: ")
    assert result.summary.winner("ndcg") == "ease"
    assert "mine" not in " ".join(result.findings)


@pytest.mark.parametrize("k", [1, 10])
def test_leaked_lists_do_not_pass_the_gate(k):
    recs = generated.recs("ease") | {"mine": among(sampled(0))}
    result = evaluate(**generated.frames(), recs=recs, k=k, metrics=METRICS, gate="ease")
    assert (result.passed, result.gate.worse.any()) == (False, False)
    assert list(said(result, "gate-inconclusive")[0]["warnings"]) == ["mine"]


def test_two_users_are_enough_to_see_that_only_test_pairs_were_scored():
    test, history = {"v": "bc", "w": "cd"}, {"v": "e", "w": "a"}
    assert said(build.score(test, test, history=history), "only-test-items")[0]["share"] == 1
    assert not build.score(test, {"v": "ba", "w": "cd"}, history=history).warnings


def test_honest_models_are_not_suspected_and_the_baselines_stay_out_of_the_metrics():
    result = checked(**generated.recs("userknn"), short=generated.recs("ease", k=2)["ease"])
    assert not result.summary.checks.suspects
    own = result.summary.checks.baselines.query("algorithm == 'popularity'")
    for row in own.itertuples():
        expected = result.summary.comparison.estimate("popularity", row.metric, 10)
        assert (row.value, row.ci_low, row.ci_high) == pytest.approx(expected)
    alone = build.score({"v": "bc"}, {"v": "acb"}, history={"v": "e"})
    assert set(alone.metrics.algorithm) == {"m"}


@pytest.mark.parametrize(
    ("spade", "warns", "separates", "below"),
    [
        ({"a": 0.06, "b": 0.01, "c": 0.03}, False, True, ["b"]),
        ({"a": 0.031}, True, False, []),
        ({"a": 0.035, "b": 0.01}, True, False, ["b"]),
        ({"a": 0.035}, False, False, []),
    ],
)
def test_whether_spade_separates_the_baselines(spade, warns, separates, below):
    rng, n = np.random.default_rng(0), 400

    def around(ndcg, spade):
        noise = rng.normal(0, 0.06, n)
        return {"ndcg": np.full(n, ndcg), "spade": spade + noise - noise.mean()}

    users = [pa.array(map(str, range(n)))]
    models = joined(users, [{name: around(0.3, value) for name, value in spade.items()}])
    baselines = joined(users, [{"popularity": around(0.1, 0.03), "random": around(0, -0.01)}])
    table = comparison({"spade": spade})
    checks = run_checks(Evidence(About("d", "D", 10), table, models, baselines), [Diagnostics()])
    assert (bool(checks.spade_warning), not checks.unseparated) == (warns, separates)
    assert [name for own in checks.shortfalls for name in own.models] == below
    assert checks.level_with_popularity == ["c"] * ("c" in spade)


def test_a_model_below_popularity_is_said_to_be_so():
    lists = generated.recs("popularity")["popularity"]
    recs = {"partial": lists[lists.user.astype(int) % 4 > 0]}
    found = evaluate(**generated.frames(), recs=recs, k=10, metrics=["ndcg"])
    [finding] = said(found, "against-baselines")
    assert finding["below"] == [{"metric": "ndcg", "baseline": "popularity", "models": ["partial"]}]


@pytest.mark.parametrize("aggregate", ["mean", "sum"])
@pytest.mark.parametrize("k", [1, 3, 7])
def test_random_is_the_mean_over_every_possible_list(aggregate, k):
    split = build.split(build.EXAMPLE, {"v": "e"}, {"v": "bc"})
    context = Context(split, options=SpadeOptions(aggregate=aggregate))
    every = [
        score_lists(context, Lists(np.array([[*order, -1, -1]])), METRICS).at(k)
        for order in permutations([0, 1, 2, 3, 5])
    ]
    for metric, [value] in expected_at_random(context, k).items():
        assert value == pytest.approx(np.mean([one[metric] for one in every]))


def test_values_from_hits_are_the_metrics():
    context, lists = Context(SPLIT), generated.lists("ease")
    scores = score_lists(context, lists, METRICS).per_user
    for metric, values in values_of(context, find_hits(SPLIT, lists, 4), 4).items():
        np.testing.assert_allclose(values, scores[metric][:, 3])


def test_a_model_that_passes_over_the_rare_items_of_similar_users_is_not_taken_for_sampled():
    # All users have item 0, and ten rare ones. Items 1 and 2 are bestsellers.
    rng, users = np.random.default_rng(0), np.arange(300)
    pairs = [(u, 0) for u in users] + [(u, 3 + 10 * u + i) for u in users for i in range(10)]
    pairs += [(u, item) for u in users for item in (1, 2) if rng.random() < 0.6]
    log = pd.DataFrame(pairs, columns=["user", "item"])
    held_out = log.item.isin([1, 2]) & (log.user < 100)
    recs = {"mine": pd.DataFrame({"user": users[:100], "items": [[1, 2]] * 100})}
    result = evaluate(train=log[~held_out], test=log[held_out], recs=recs, k=2, metrics=["ndcg"])
    assert not list_warnings(result)
