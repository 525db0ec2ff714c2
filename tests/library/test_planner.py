"""The planner, against scikit-learn, its definition written out slowly, and brute force."""

import json
from itertools import combinations, product
from math import exp, log2, prod

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from spade_eval.analysis import planner
from spade_eval.analysis.planner import choose_top_k, describe, fit_hit_model
from spade_eval.analysis.reranking_plan import read_plan
from spade_eval.core.lists import Lists
from spade_eval.metrics.geometry import Geometry
from spade_eval.studies.audit.rerankers import searched

RNG = np.random.default_rng(0)


def world(users=300, depth=20):
    rng = np.random.default_rng(1)
    scores = -np.sort(-rng.random((users, depth)))
    distance, lengths = rng.random((users, depth)), rng.integers(1, 50, users)
    hits = rng.random((users, depth)) < scores**3 * (1 - distance) / 2
    placed = Geometry(*rng.random((2, users, depth)), distance)
    return Lists(np.tile(np.arange(depth), (users, 1)), scores), placed, lengths, hits


def test_chances_are_a_quadratic_logistic_regression():
    deep, placed, lengths, hits = world()
    place = (np.argsort(np.argsort(-deep.scores.ravel())) + 0.5).reshape(hits.shape)
    logs = [deep.items + 1, 1 + lengths[:, None] + 0 * place, place, placed.popularity + 0.001]
    features = [*map(np.log, logs), placed.distance, placed.similarity]
    scaled = StandardScaler().fit_transform(np.column_stack([own.ravel() for own in features]))
    terms = PolynomialFeatures(2, include_bias=False).fit_transform(scaled)
    theirs = LogisticRegression(tol=1e-9, max_iter=2_000).fit(terms, hits.ravel())
    candidates = describe(deep, placed, lengths)
    ours = fit_hit_model(candidates, hits).chances(candidates)
    np.testing.assert_allclose(ours.ravel(), theirs.predict_proba(terms)[:, 1], atol=1e-3)


def test_a_sample_of_the_misses_gives_the_same_chances(monkeypatch):
    deep, placed, lengths, hits = world(3_000)
    candidates = describe(deep, placed, lengths)
    whole = fit_hit_model(candidates, hits).chances(candidates)
    monkeypatch.setattr(planner, "MAX_MISSES", 15_000)
    assert np.abs(fit_hit_model(candidates, hits).chances(candidates) - whole).mean() < 0.003


def literal_plan(p, d, price, k):
    def g(mu):
        return (1 - exp(-mu)) / mu

    def sums(items):
        return sum(p[i] for i in items), sum(p[i] * d[i] for i in items)

    def worth(items):
        mu, m = sums(items)
        return g(mu) * m + price * sum(p[i] / log2(at + 2) for at, i in enumerate(items))

    found = [sorted(range(len(p)), key=lambda i: -p[i])[:k]]
    for _ in range(2):
        (mu, m), items = sums(found[-1]), []
        slope = (g(mu + 1e-6) - g(mu - 1e-6)) / 2e-6
        for at in range(k):
            gains = p * (g(mu) * d + slope * m + price / log2(at + 2))
            items.append(max((i for i in range(len(p)) if i not in items), key=gains.__getitem__))
        found.append(sorted(items, key=lambda i: -p[i]))
    return max(found, key=worth)


@pytest.mark.parametrize("price", [0, 0.02, 0.3, 50])
def test_lists_follow_the_definition(price):
    p, d = RNG.random((40, 30)) ** 3 / 2, RNG.random((40, 30))
    found = choose_top_k(p, d, np.full(40, price), 5)
    assert found.tolist() == [literal_plan(*own, price, 5) for own in zip(p, d, strict=True)]


def test_short_lists_and_a_summed_spade():
    p, d = np.array([[0.5, 0.4, 0.1, -1], [0.2, -1, -1, -1]]), np.array([[0, 0.5, 1, 9]] * 2)
    assert choose_top_k(p, d, np.zeros(2), 2, summed=True).tolist() == [[1, 2], [0, -1]]


def test_a_place_without_a_chance_is_left_alone_and_the_others_keep_their_discounts():
    p, d = np.array([[-1, 0.5, -1, 0.25]] * 2), np.array([[9, 0, 9, 0.8]] * 2)
    # The last item adds 0.25 x 0.8 of SPADE, and costs 0.25 / log2(3) of DCG: even at 1.268.
    assert choose_top_k(p, d, np.array([1.2, 1.3]), 3, summed=True).tolist() == [
        [-1, 3, -1],
        [-1, 1, -1],
    ]
    assert choose_top_k(p, d, np.zeros(2), 1).tolist() == [[-1], [-1]]


def test_the_audits_search_finds_the_best_of_all_lists():
    def expected(p, d, items):
        spade = 0
        for hit in product([0, 1], repeat=len(items)):
            chance = prod(p[i] if h else 1 - p[i] for i, h in zip(items, hit, strict=True))
            spade += chance * np.dot(hit, d[list(items)]) / max(sum(hit), 1)
        return spade + 0.1 * sum(
            q / log2(at + 2) for at, q in enumerate(sorted(p[list(items)])[::-1])
        )

    p, d, prices = RNG.random((15, 7)) * 0.7, RNG.random((15, 7)), np.full(15, 0.1)
    for own_p, own_d, items in zip(p, d, searched(p, d, prices, 3), strict=True):
        best = max(expected(own_p, own_d, other) for other in combinations(range(7), 3))
        assert expected(own_p, own_d, items) == pytest.approx(best, rel=0.005)


def test_a_plan_in_the_released_format_is_read_applied_and_saved_alike(tmp_path):
    stored = {
        "format": "spade-eval re-ranking plan 1",
        "k": 1,
        "depth": 2,
        "uses_scores": False,
        "options": {
            "alpha": 1.0,
            "similarity": "ppmi",
            "statistics": "train",
            "aggregate": "mean",
            "weight": 0.5,
        },
        "hit_model": {"centre": [0] * 5, "scale": [1] * 5, "weights": [0] * 21},
        "worth": [1.0],
        "price": 0.1,
    }
    (tmp_path / "old.json").write_text(json.dumps(stored))
    plan = read_plan(tmp_path / "old.json")
    # Both items are equally likely hits, so the more distant one is chosen.
    two = planner.Candidates(np.ones((1, 2), bool), np.array([[0.1, 0.9]]), np.zeros((1, 2, 5)))
    assert plan.places(two).tolist() == [[1]]
    plan.save(tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text()) == stored
