from dataclasses import replace
from math import sqrt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score
from support import build, literal
from support.messages import said
from support.project import ROOT

from spade_eval import File, InputError, SpadeOptions, evaluate, set_report
from spade_eval.metrics import registry, spread
from spade_eval.metrics.registry import METRICS

K = 4
VECTORS = st.dictionaries(
    st.sampled_from("abcdefghi"), st.tuples(*[st.integers(-1, 2)] * 3), min_size=5
)


def tables(train, history, test, lists):
    return {
        "train": build.frame(train),
        "history": build.frame(history),
        "test": build.frame(test),
    }, build.ranked(lists)


@given(build.worlds(), VECTORS, st.sampled_from([0, 2, 7]))
def test_every_metric_equals_its_literal_formula(world, vectors, top_score):
    train, history, test, lists = world
    catalogue, counts = literal.catalogue_of(train, history, test), literal.Counts(train)
    vectors[catalogue[0]] = (1, 0, 2)
    split, recs = tables(*world)
    features = pd.DataFrame(
        [(i, *v) for i, v in vectors.items()], columns=["item", "d1", "d2", "d3"]
    )
    recs = recs.assign(score=top_score - recs["rank"])
    features = File(features, columns={"embedding": "2-"})
    scores = evaluate(**split, recs={"m": recs}, features=features, k=K).scores["m"]
    for row, user in enumerate(sorted(test)):
        scored = {item: top_score - rank for rank, item in enumerate(lists[user], 1)}
        for k in range(1, K + 1):
            expected = literal.user_metrics(
                counts, catalogue, history[user], test[user], scored, k, vectors, SpadeOptions()
            )
            found = {
                m: scores.per_user[m][row, k - 1] if m in scores.per_user else np.nan
                for m in expected
            }
            assert found == pytest.approx(expected, abs=1e-8, nan_ok=True)
    assert set(scores.per_user) <= set(expected)


@settings(max_examples=25)
@given(build.worlds(), st.integers(0, 100))
def test_inequalities_hold_and_row_order_has_no_effect(world, seed):
    split, recs = tables(*world)
    result = evaluate(**split, recs={"m": recs}, k=K)
    values = result.per_user
    assert (values.serendipity <= values.unexpectedness).all()
    assert (values.serendipity <= values.precision).all()
    spade = values.reindex(columns=["spade"]).spade.fillna(0)
    assert spade.between(0, sqrt(2) * values.hit_rate + 1e-12).all()
    shuffled = {name: table.sample(frac=1, random_state=seed) for name, table in split.items()}
    other = evaluate(**shuffled, recs={"m": recs.sample(frac=1, random_state=seed)}, k=K)
    pd.testing.assert_frame_equal(other.per_user, values, check_exact=True)
    pd.testing.assert_frame_equal(other.metrics, result.metrics, check_exact=True)


def test_ndcg_equals_scikit_learn():
    result = build.score({"v": "bdf"}, {"v": "abcdef"}, k=6)
    for k in range(1, 7):
        expected = ndcg_score([[0, 1, 0, 1, 0, 1]], [[6, 5, 4, 3, 2, 1]], k=k)
        assert result.value("m", "ndcg", k) == pytest.approx(expected)


def test_coverage_and_gini_by_hand_and_without_an_interval():
    result = build.score({"v": "a", "w": "b"}, {"v": "ab", "w": "ac"}, k=2)
    assert result.value("m", "coverage", 1) == 1 / 6
    # Counts 0, 0, 0, 1, 1, 2 with weights -5, -3, -1, 1, 3, 5.
    assert result.value("m", "gini", 2) == (1 + 3 + 10) / (6 * 4)
    assert result.metrics.query("metric == 'gini'").ci_low.isna().all()


def test_the_share_of_spade_from_unseen_items():
    result = build.score({"v": "bz"}, {"v": "bz"}, history={"v": "e"}, k=2)
    assert result.value("m", "spade") == pytest.approx((1 / 3 + 1) / 2)
    assert result.value("m", "spade_unseen_share") == pytest.approx(3 / 4)
    # One train user is enough for an item to be seen.
    train = build.EXAMPLE | {"u9": "az"}
    result = build.score({"v": "bz"}, {"v": "bz"}, train, history={"v": "e"}, k=2)
    assert result.value("m", "spade_unseen_share") == 0 < result.value("m", "spade")


def test_sum_and_the_fitted_variant_on_request():
    arguments = {
        "test": {"v": "bc", "w": "a"},
        "lists": {"v": "acb"},
        "history": {"v": "e", "w": "be"},
        "k": 3,
    }
    assert "spade_fitted" not in set(build.score(**arguments).metrics.metric)
    assert build.score(**arguments, spade=SpadeOptions(aggregate="sum")).value(
        "m", "spade"
    ) == pytest.approx(5 / 12)
    # On the histories e is everyone's, so nothing is associated with it and nobody has a plane.
    fitted = build.score(**arguments, metrics=["spade_fitted"], spade=SpadeOptions(alpha=9))
    assert "spade_fitted" not in set(fitted.metrics.metric)
    # With a third user, b is v's whole front at (1/2, 1) and c lies at the origin.
    arguments["history"]["x"], arguments["test"]["x"] = "d", "a"
    fitted = build.score(**arguments, metrics=["spade_fitted"], spade=SpadeOptions(alpha=9))
    values = fitted.per_user.query("user == 'v'").spade_fitted
    assert list(values) == pytest.approx([0, sqrt(1.25), sqrt(1.25)])
    assert {"ndcg", "hit_rate"} <= set(fitted.metrics.metric)


def test_a_metric_without_its_input_is_not_computed():
    result = build.score({"v": "b"}, {"v": "ab"}, history={"v": "e"}, k=2)
    assert not {"serendipity_gain", "serendipity_content"} & set(result.metrics.metric)
    assert {"metric": "serendipity_gain", "algorithm": "m"} in said(result, "not-computed")
    with pytest.raises(InputError, match="no item features"):
        result.value("m", "content_distance")


def test_the_category_baseline_is_a_set():
    labels = pd.DataFrame({"item": list("abce"), "genres": ["x|y", "y", "z", "x"]})
    result = build.score(
        {"v": "abf"}, {"v": "abcf"}, history={"v": "e"}, features=labels, primitive="category", k=4
    )
    assert result.value("m", "unexpectedness") == 2 / 4
    assert result.value("m", "serendipity") == 1 / 4
    assert said(result, "no-features") == [{"items": 1, "algorithm": "m"}]
    assert "primitivity" not in set(result.metrics.metric)
    assert result.summary.settings["Primitive model"] == "category"


def test_primitive_lists_with_unknown_items_and_a_shared_scale():
    ours = build.ranked({"v": "bzc"}).assign(score=[0.9, 0.8, 0.5])
    theirs = build.ranked({"v": "zbd"}).assign(score=[0.7, 0.6, 0.1])
    result = build.score({"v": "bc"}, ours, primitive=theirs, shared_scale=True, k=3)
    assert [result.value("m", "unexpectedness", k) for k in (1, 2, 3)] == [1, 0, 1 / 3]
    assert result.value("m", "serendipity_gain", 3) == pytest.approx((0.3 + 0.5) / 3)


def test_a_model_as_the_primitive():
    # v's nearest users by cosine have a, then d; the list's b is in none of their profiles.
    result = build.score({"v": "b"}, {"v": "db"}, history={"v": "e"}, primitive="userknn", k=2)
    assert result.value("m", "unexpectedness") == 1 / 2


def test_set_report():
    same = set_report(range(1, 9), range(1, 9), range(1, 9))
    wanted = {
        "serendipity": 0,
        "unexpectedness": 0,
        "precision": 1,
        "recall": 1,
        "tp": 8,
        "fp": 0,
        "fn": 0,
        "tn": 0,
    }
    assert wanted.items() <= same.items()
    report = set_report([1, 2, 2.0, "3", 4], [1, 9], [1, 3, 5], universe=range(10))
    assert report.pop("method").startswith("Ge")
    assert report == {
        **{"estimate": 0.25, "serendipity": 0.25, "unexpectedness": 0.75, "precision": 0.5},
        **{"recall": 2 / 3, "n_unexpected": 3, "n_serendipitous": 1, "n_recommended": 4},
        **{"n_baseline": 2, "n_relevant": 3, "n_universe": 10, "tp": 2, "fp": 2, "fn": 1, "tn": 5},
    }
    assert set_report([], [], [])["estimate"] == 0
    with pytest.raises(InputError, match="outside the universe: '7'"):
        set_report([7], [], [], universe=[1])


def test_a_new_metric_cannot_take_a_name_or_give_a_wrong_shape(monkeypatch):
    wrong = replace(METRICS["recall"], compute=lambda scoring: scoring.hits.mean(axis=1))
    monkeypatch.setattr(spread, "another", wrong, raising=False)
    with pytest.raises(ValueError, match="two metrics are named recall"):
        registry._collect(registry.MODULES)
    monkeypatch.setitem(METRICS, "recall", wrong)
    with pytest.raises(ValueError, match=r"recall gave values of shape \(1,\)"):
        build.score({"v": "a"}, {"v": "a"}, k=3)


def test_the_example_in_the_docs_is_right():
    page = (ROOT / "docs" / "metrics.md").read_text().split("## Notation")[0]
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("| ")]
    train = {user: own.split() for user, own in zip(rows[0][1:], rows[2][1:], strict=True)}
    items, users = rows[5:10], rows[12:]
    counts = literal.Counts(train)
    points, _, distances = literal.plane(counts, "abcdef", "e", SpadeOptions())
    for item, *printed in items:
        expected = counts.of(item), counts.of(item, "e"), counts.ppmi(item, "e", 1), *points[item]
        assert list(map(float, printed)) == pytest.approx([*expected, distances[item]], abs=5e-4)
    lists, test = ({row[0]: row[column].split() for row in users} for column in (1, 2))
    result = build.score(test, lists, train, dict.fromkeys(test, "e"), k=3)
    found = result.per_user.query("k == 3").spade
    assert list(found) == pytest.approx([float(row[4]) for row in users], abs=5e-4)
    assert f"= {result.value('m', 'spade'):.3f}." in page


def test_the_docs_list_every_metric():
    page = (ROOT / "docs" / "metrics.md").read_text()
    assert [name for name in METRICS if f"| `{name}` |" not in page] == []
