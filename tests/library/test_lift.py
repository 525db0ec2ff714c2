"""The reference curve and the lift, against their definition written out slowly."""

from dataclasses import replace
from itertools import combinations
from math import log2, sqrt
from statistics import fmean

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import build, generated

from spade_eval import InputError, SpadeOptions, evaluate
from spade_eval.analysis import curve, resampling
from spade_eval.analysis.assessment import Trial, inspect_split, summarise
from spade_eval.analysis.lift import curve_at, lift_table
from spade_eval.analysis.resampling import CURVE, MODELS, add_up, interval, resample
from spade_eval.analysis.summary import About
from spade_eval.core.lists import Lists
from spade_eval.core.objects import read_object, write_object
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.geometry import counted_on, full_planes

K = 3
METRICS = ["spade", "ndcg", "hit_rate"]


def literal_points(split, deep, options):
    distances = full_planes(counted_on(split, options), split.history, options).distance
    points = []
    for user, d in enumerate(distances):
        items, test = [i for i in deep[user, : 10 * K] if i >= 0], set(split.test[user].indices)
        z = {i: d[i] and d[i] / fmean(d[items]) for i in items}
        r = {i: place + 1 for place, i in enumerate(items)}
        orders = [
            sorted(items, key=lambda i: -(1 + s * z[i]) / sqrt(r[i]))
            for s in (0, 0.25, 0.5, 1, 2, 4, 8, 16, 64)
        ] + [sorted(items, key=lambda i: not d[i] > t) for t in (0, 0.025, 0.05, 0.1, 0.2)]
        ideal = sum(1 / log2(place + 2) for place in range(min(K, len(test))))
        hits = [{i: place for place, i in enumerate(o[:K]) if i in test} for o in orders]
        combine = fmean if options.aggregate == "mean" else sum
        points.append(
            [
                (sum(1 / log2(p + 2) for p in h.values()) / ideal, combine(d[list(h)]) if h else 0)
                for h in hits
            ]
        )
    return np.mean(points, axis=0)


def literal_curve(points, accuracy):
    accuracy = min(accuracy, max(x for x, _ in points))
    reachable = [y for x, y in points if x >= accuracy]
    for (x1, y1), (x2, y2) in combinations(sorted(map(tuple, points)), 2):
        if x1 < accuracy < x2:
            share = (accuracy - x1) / (x2 - x1)
            reachable.append((1 - share) * y1 + share * y2)
    return max(reachable)


def trial(lists, reference, options=None, seed=1):
    context = Context(generated.split(seed), options=options or SpadeOptions())
    inspection = inspect_split(context, lists, K, seed, None, reference=reference)
    scores = {name: score_lists(context, one, METRICS) for name, one in lists.items()}
    return Trial(seed, scores, inspection, [])


@pytest.mark.parametrize(
    "options", [SpadeOptions(), SpadeOptions(statistics="history", aggregate="sum")]
)
def test_curve_and_lift_follow_the_definition(options, monkeypatch):
    monkeypatch.setattr(curve, "BLOCK_PAIRS", 2_000)
    deep = generated.lists("ease", 40).items.copy()
    deep[::5, 7:] = -1
    lists = {name: generated.lists(name) for name in ("ease", "popularity", "random")}
    summary = summarise(About("d", "D", K), [trial(lists, Lists(deep), options)])
    points = literal_points(generated.split(), deep, options)
    found = summary.curve[["ndcg", "spade"]].to_numpy()
    np.testing.assert_allclose(found, points[np.argsort(points[:, 0].round(12), kind="stable")])
    for row in summary.lift.itertuples():
        ndcg, spade = (summary.comparison.values(m, K)[row.algorithm] for m in ("ndcg", "spade"))
        expected = ndcg, spade, spade / literal_curve(points, ndcg)
        assert (row.ndcg, row.spade, row.spade_lift) == pytest.approx(expected)
    assert summary.notes[-1] == "reference: 40 lists shorter than 30"


TENTHS = st.integers(0, 10).map(lambda n: n / 10)


@given(st.lists(st.tuples(TENTHS, TENTHS), min_size=1, max_size=6), TENTHS)
def test_the_curve_is_the_best_mixture_at_that_accuracy_or_more(points, accuracy):
    x, y = np.array(points).T[:, :, None]
    assert curve_at(x, y, np.array([accuracy]))[0] == pytest.approx(literal_curve(points, accuracy))


def test_seeds_are_averaged_and_survive_the_trip_between_jobs(tmp_path):
    trials = []
    for seed in (1, 2):
        deep = generated.lists("ease", 30, seed)
        one = trial({"ease": deep.top(K)}, deep, seed=seed)
        write_object(tmp_path / "one.zip", one.inspection)
        trials.append(replace(one, inspection=read_object(tmp_path / "one.zip")))
    write_object(tmp_path / "summary.zip", summarise(About("d", "D", K), trials))
    summary = read_object(tmp_path / "summary.zip")
    [row] = summary.lift.itertuples()
    assert row.spade == pytest.approx(fmean(t.scores["ease"].at(K)["spade"] for t in trials))
    # The reference is a point of its own curve in every resample.
    assert row.ci_high <= 1


def totals_of(measured, n_users, first=0):
    users = pa.array([str(user) for user in range(first, first + n_users)])
    return add_up(users, np.ones(n_users), measured, [np.arange(n_users)])


@pytest.mark.parametrize("n_users", [500, 30_000])
def test_intervals_match_the_standard_error_and_a_repeated_user_adds_nothing(n_users):
    values = np.random.default_rng(1).exponential(size=n_users)
    once = totals_of([(MODELS, "m", {"ndcg": values})], n_users)
    others = totals_of([(MODELS, "m", {"ndcg": values})], n_users, first=n_users)
    assert len(once[0].keys) <= resampling.LOTS
    width = 2 * 1.96 * values.std() / sqrt(n_users)
    for seeds, expected in ((once, width), (once * 2, width), (once + others, width / sqrt(2))):
        low, high = interval(resample(seeds)["ndcg"][MODELS]["m"])
        assert high - low == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    ("own", "free", "n_users", "lift", "verdict"),
    [
        (2, 1, 100, 2, "above"),
        (1, 1, 100, 1, "on"),
        (0, 1, 100, 0, "below"),
        (2, 1, 5, 2, ""),
        (2, 0, 100, np.nan, ""),
    ],
)
def test_verdicts(own, free, n_users, lift, verdict):
    noise = np.random.default_rng(0).random(n_users)
    measured = [
        (kind, "m", {"ndcg": noise, "spade": times * noise})
        for kind, times in ((MODELS, own), (CURVE, free))
    ]
    totals = totals_of(measured, n_users)
    [row] = lift_table(totals, resample(totals)).itertuples()
    assert (row.spade_lift, row.verdict) == (pytest.approx(lift, nan_ok=True), verdict)
    # The curve moves with the users drawn, so a fixed ratio has no spread.
    assert [row.ci_low, row.ci_high] == pytest.approx(
        [lift if verdict else np.nan] * 2, nan_ok=True
    )


def lifted(recs, **options):
    return evaluate(**generated.frames(), recs=recs, k=K, metrics=["spade"], **options)


def test_the_reference_is_a_model_a_name_or_lists():
    recs = generated.recs("ease", "popularity", k=K)
    deep = generated.recs("ease", k=10 * K)["ease"]
    expected = lifted(recs).value("popularity", "spade_lift")
    assert 0 < expected < 1
    for reference in ("ease", "mine", deep):
        result = lifted(recs | {"mine": deep}, reference=reference)
        assert result.value("popularity", "spade_lift") == expected
        assert result.metrics.k.max() == K
    assert lifted(recs, reference="userknn").value("popularity", "spade_lift") != expected
    with pytest.raises(InputError, match=r"needs the reference's top 30 .* 200 of its 200"):
        lifted(recs, reference=recs["ease"])


def test_nothing_is_fitted_that_is_not_needed(monkeypatch):
    recs = generated.recs("ease", k=K)
    monkeypatch.setattr("spade_eval.models.unasked.UNASKED_SIDE", 100)
    assert not lifted(recs, reference="ease").lift.empty
    monkeypatch.setattr("spade_eval.models.base.Model.fit", None)
    large = lifted(recs, checks=False)
    assert large.lift.empty and "--reference ease" in large.findings[0]
    assert lifted(recs, lift=False, checks=False).lift.empty


def test_there_is_no_lift_past_k_100():
    result = build.score({"v": "bc"}, {"v": "acb"}, history={"v": "e"}, k=101, table_k=101)
    assert "spade_lift was not computed, as it is defined up to K = 100" in result.notes
