"""The reference curve and the lift."""

from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import build, generated
from support.curves import K, lifted, literal_curve, literal_points, trial
from support.messages import said

from spade_eval import InputError, SpadeOptions, evaluate
from spade_eval.analysis.assessment import summarise
from spade_eval.analysis.curve import Curve
from spade_eval.analysis.lift import curve_at, lift_samples, lift_table
from spade_eval.analysis.per_user import joined
from spade_eval.analysis.summary import About
from spade_eval.core.objects import read_object, write_object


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
    curve = Curve("r", {}, np.arange(n_users), {"p": {"ndcg": noise, "spade": free * noise}})
    [row] = lift_table(measured, [curve]).itertuples()
    assert (row.spade_lift, row.verdict) == (pytest.approx(lift, nan_ok=True), verdict)
    assert row.matched == (accuracy == 1)
    # The curve moves with the users drawn, so a fixed ratio has no spread.
    ends = [lift if n_users >= 30 and own else np.nan] * 2
    assert [row.ci_low, row.ci_high] == pytest.approx(ends, nan_ok=True)


def test_the_steep_end_of_the_curve_puts_no_lists_on_it():
    """In many resamples these lists are the most accurate, and meet only the last point's SPADE."""
    rng, users = np.random.default_rng(0), pa.array(map(str, range(500)))
    ndcg, noise = rng.random(500), rng.normal(0, 0.1, 500)
    own = {"ndcg": ndcg, "spade": 0.4 * ndcg}
    planned = {"ndcg": ndcg + noise - noise.mean() + 0.001, "spade": ndcg}
    curve = Curve("r", {}, np.arange(500), {"own order": own, "price 8": planned})
    other = {"ndcg": ndcg, "spade": 0.5 * ndcg}
    table = lift_table(joined([users], [{"reference": own, "other": other}]), [curve])
    assert list(table.spade_lift) == pytest.approx([0.4, 0.5])
    assert list(table.ci_high) == pytest.approx([1, 1.25])
    assert (list(table.verdict), list(table.matched)) == (["below", ""], [True, False])


def test_a_resample_without_any_hit_is_no_tie():
    users, hit = pa.array(map(str, range(100))), 1.0 * (np.arange(100) < 2)
    curve = Curve("r", {}, np.arange(100), {"p": {"ndcg": hit, "spade": hit}})
    measured = joined([users], [{"m": {"ndcg": hit / 2, "spade": hit / 4}}])
    lifts = lift_samples(measured, [curve])["m"]
    assert set(lifts[~np.isnan(lifts)]) == {0.25} and np.isnan(lifts).any()


def test_bestsellers_for_new_users_leave_the_lift_as_it_is():
    frames, lists = generated.frames(), generated.recs("ease", k=K)["ease"]
    new = pd.DataFrame({"user": [f"new {n}" for n in range(100)], "item": "1"})
    frames["test"] = pd.concat([frames["test"], new])
    recs = {"plain": lists, "served": pd.concat([lists, new.assign(rank=1, score=1.0)])}
    result = evaluate(**frames, recs=recs, k=K, metrics=["spade"])
    assert result.value("served", "ndcg") > 2 * result.value("plain", "ndcg")
    expected = lifted({"m": lists}).value("m", "spade_lift")
    assert list(result.lift.spade_lift) == pytest.approx([expected] * 2)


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


def test_seeds_are_joined_on_the_metrics_that_all_of_them_have():
    first, second = {"ndcg": np.ones(1), "serendipity": np.ones(1)}, {"ndcg": np.zeros(1)}
    both = joined([pa.array(["u"])] * 2, [{"m": first}, {"m": second}])
    assert list(both.values["m"]) == ["ndcg"]
    assert both.mean("m", "ndcg").value == 0.5
