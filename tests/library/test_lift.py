"""The reference curve and the lift."""

from dataclasses import replace
from itertools import combinations
from statistics import fmean

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import build, generated
from support.messages import said

from spade_eval import InputError, SpadeOptions, evaluate
from spade_eval.analysis.assessment import SeedResult, summarise
from spade_eval.analysis.curve import Curve
from spade_eval.analysis.lift import curve_at, lift_table
from spade_eval.analysis.per_user import joined
from spade_eval.analysis.planner import PRICES, choose_top_k, describe, fit_hit_model
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.analysis.summary import About
from spade_eval.core.ndcg import ideal_dcg
from spade_eval.core.objects import read_object, write_object
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.geometry import Geometry, counted_on, full_planes
from spade_eval.models.reference import reference_from

K = 3
METRICS = ["spade", "ndcg", "hit_rate"]


def literal_points(split, deep, options):
    """The planner's lists on dense planes, scored as any other lists are."""
    planes = full_planes(counted_on(split, options), split.history, options)
    hits = np.take_along_axis(split.test.toarray() > 0, deep.items, 1)
    y, distance = (
        np.take_along_axis(m, deep.items, 1) for m in (planes.similarity, planes.distance)
    )
    placed = Geometry(planes.popularity[deep.items], y, distance)
    candidates = describe(deep, placed, split.history.getnnz(axis=1))
    chances = fit_hit_model(candidates, hits).chances(candidates)
    unit = distance[hits].mean() / ideal_dcg(split.test.getnnz(axis=1), K)
    summed, context = options.aggregate == "sum", Context(split, options=options)
    lists = [deep.at(choose_top_k(chances, distance, price * unit, K, summed)) for price in PRICES]
    values = [score_lists(context, own, METRICS).at(K) for own in (deep, *lists)]
    return np.array([(own["ndcg"], own["spade"]) for own in values])


def literal_curve(points, accuracy):
    accuracy = min(accuracy, max(x for x, _ in points))
    reachable = [y for x, y in points if x >= accuracy]
    for (x1, y1), (x2, y2) in combinations(sorted(map(tuple, points)), 2):
        if x1 < accuracy < x2:
            share = (accuracy - x1) / (x2 - x1)
            reachable.append((1 - share) * y1 + share * y2)
    return max(reachable)


def trial(lists, deep, options=None, seed=1):
    context = Context(generated.split(seed), options=options or SpadeOptions())
    scorer = SplitScorer(context, K, lambda: reference_from("ease", deep, context.split, K))
    diagnostics = scorer.diagnose(lists, METRICS)
    return SeedResult(
        seed, {n: scorer.scores(one, METRICS) for n, one in lists.items()}, diagnostics, []
    )


@pytest.mark.parametrize(
    "options", [SpadeOptions(), SpadeOptions(statistics="history", aggregate="sum")]
)
def test_curve_and_lift_follow_the_definition(options):
    deep = generated.lists("ease", 40)
    lists = {name: generated.lists(name) for name in ("ease", "popularity", "random")}
    summary = summarise(About("d", "D", K), [trial(lists, deep, options)])
    points = literal_points(generated.split(), deep, options)
    found = summary.curve[["ndcg", "spade"]].to_numpy()
    np.testing.assert_allclose(found, points[np.argsort(points[:, 0].round(12), kind="stable")])
    for row in summary.lift.itertuples():
        ndcg, spade = (summary.comparison.values(m, K)[row.algorithm] for m in ("ndcg", "spade"))
        expected = ndcg, spade, spade / literal_curve(points, ndcg)
        assert (row.ndcg, row.spade, row.spade_lift) == pytest.approx(expected)


TENTHS = st.integers(0, 10).map(lambda n: n / 10)


@given(st.lists(st.tuples(TENTHS, TENTHS), min_size=1, max_size=6), TENTHS)
def test_the_curve_is_the_best_mixture_at_that_accuracy_or_more(points, accuracy):
    x, y = np.array(points).T[:, :, None]
    assert curve_at(x, y, np.array([accuracy]))[0] == pytest.approx(literal_curve(points, accuracy))


def test_seeds_are_averaged_and_survive_the_trip_between_jobs(tmp_path):
    results = []
    for seed in (1, 2):
        deep = generated.lists("ease", 30, seed)
        one = trial({"ease": deep.top(K)}, deep, seed=seed)
        write_object(tmp_path / "one.zip", one.diagnostics)
        results.append(replace(one, diagnostics=read_object(tmp_path / "one.zip")))
    write_object(tmp_path / "summary.zip", summarise(About("d", "D", K), results))
    summary = read_object(tmp_path / "summary.zip")
    [row] = summary.lift.itertuples()
    assert row.spade == pytest.approx(fmean(t.scores["ease"].at(K)["spade"] for t in results))
    # The reference is a point of its own curve in every resample.
    assert row.ci_high <= 1


@pytest.mark.parametrize(
    ("accuracy", "own", "free", "n_users", "lift", "verdict"),
    [
        (1, 2, 1, 100, 2, "above"),
        (1, 1, 1, 100, 1, "on"),
        (1, 1.05, 1, 100, 1.05, "on"),
        (1, 0, 1, 100, 0, "below"),
        (1, 2, 1, 5, 2, ""),
        (1, 2, 0, 100, np.nan, ""),
        (1.2, 2, 1, 100, 2, "ahead on both"),
        (1.2, 0.5, 1, 100, 0.5, ""),
    ],
)
def test_verdicts(accuracy, own, free, n_users, lift, verdict):
    noise, users = np.random.default_rng(0).random(n_users), pa.array(map(str, range(n_users)))
    measured = joined([users], [{"m": {"ndcg": accuracy * noise, "spade": own * noise}}])
    curve = Curve("r", {}, np.arange(n_users), {"p": {"ndcg": noise, "spade": free * noise}}, [])
    [row] = lift_table(measured, [curve]).itertuples()
    assert (row.spade_lift, row.verdict) == (pytest.approx(lift, nan_ok=True), verdict)
    assert row.matched == (accuracy == 1)
    # The curve moves with the users drawn, so a fixed ratio has no spread.
    ends = [lift if n_users >= 30 else np.nan] * 2
    assert [row.ci_low, row.ci_high] == pytest.approx(ends, nan_ok=True)


def test_bestsellers_for_new_users_leave_the_lift_as_it_is():
    frames, lists = generated.frames(), generated.recs("ease", k=K)["ease"]
    new = pd.DataFrame({"user": [f"new {n}" for n in range(100)], "item": "1"})
    frames["test"] = pd.concat([frames["test"], new])
    recs = {"plain": lists, "served": pd.concat([lists, new.assign(rank=1, score=1.0)])}
    result = evaluate(**frames, recs=recs, k=K, metrics=["spade"])
    assert result.value("served", "ndcg") > 2 * result.value("plain", "ndcg")
    expected = lifted({"m": lists}).value("m", "spade_lift")
    assert list(result.lift.spade_lift) == pytest.approx([expected] * 2)


def lifted(recs, **options):
    return evaluate(**generated.frames(), recs=recs, k=K, metrics=["spade"], **options)


def test_the_reference_is_a_model_a_name_or_lists():
    recs = generated.recs("ease", "popularity", k=K)
    deep = generated.recs("ease", k=30 * K)["ease"]
    expected = lifted(recs, reference="ease").value("popularity", "spade_lift")
    assert 0 < expected < 1
    for reference in ("mine", deep):
        result = lifted(recs | {"mine": deep}, reference=reference)
        assert result.value("popularity", "spade_lift") == expected
        assert result.metrics.k.max() == K
    assert lifted(recs, reference="itemknn_tuned").value("popularity", "spade_lift") != expected
    with pytest.raises(InputError, match=r"needs the reference's top 30 .* 200 of its 200"):
        lifted(recs, reference=recs["ease"])


def test_a_short_reference_list_goes_on_with_popular_items():
    recs, deep = generated.recs("ease", k=K), generated.recs("popularity", k=30 * K)["popularity"]
    deep = deep.drop(columns="score")
    cut = deep[(deep["rank"] < 3) | (deep.user > deep.user.iloc[40 * 30 * K - 1])]
    whole, short = lifted(recs, reference=deep), lifted(recs, reference=cut)
    assert short.lift.equals(whole.lift)
    assert said(short, "reference-lists-filled") == [{"lists": 40}]


def test_there_is_no_lift_past_k_100():
    result = build.score({"v": "bc"}, {"v": "acb"}, history={"v": "e"}, k=101, table_k=101)
    assert {"metric": "spade_lift"} in said(result, "not-computed")
