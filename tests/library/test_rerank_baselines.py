from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.metrics.pairwise import cosine_distances
from support import generated

from spade_eval.core.items import Features
from spade_eval.models import rerank_baselines
from spade_eval.models.rerank_baselines import baseline_lists

SPLIT = generated.split().of(np.arange(12))
N_ITEMS, RNG = len(SPLIT.items), np.random.default_rng(0)
DESCRIBED = RNG.random((N_ITEMS, 1)) < 0.9
FEATURES = {
    "none": None,
    "labels": Features(csr_matrix(1.0 * DESCRIBED * (RNG.random((N_ITEMS, 12)) < 0.3))),
    "embedding": Features(csr_matrix(DESCRIBED * RNG.normal(size=(N_ITEMS, 5)))),
}


def ragged_lists():
    """With a short list, an empty one, and an item outside the catalogue."""
    deep = generated.lists("ease", 40).of(np.arange(12))
    items, scores = deep.items.copy(), deep.scores.copy()
    items[0, 4:], items[1], items[2, 1] = -1, -1, N_ITEMS
    return replace(deep, items=items, scores=np.where(items >= 0, scores, -np.inf))


def by_the_formulas(method, w, scores, history, distance, n, k):
    low, high = min(scores.values(), default=0), max(scores.values(), default=0)
    picked = []

    def gain(item):
        s = (scores[item] - low) / (high - low)
        to_picked = np.mean(distance[item, picked]) if picked else 0
        if method == "mmr":
            return (1 - w) * s + w * to_picked
        if method == "sog":
            to_history = np.mean(distance[item, history])
            return (1 - w) * s + w / 3 * (to_picked + to_history + 1 - n[item] / max(n))
        return s / max(n[item], 1) ** w

    while len(picked) < min(k, len(scores)):
        picked.append(max((item for item in scores if item not in picked), key=gain))
    return picked


@pytest.mark.parametrize("has_scores", [True, False])
@pytest.mark.parametrize("kind", FEATURES)
def test_each_reranker_picks_what_its_formula_says(kind, has_scores, monkeypatch):
    monkeypatch.setattr(rerank_baselines, "CELLS", 5 * 30**2)
    deep, features = ragged_lists(), FEATURES[kind]
    vectors = (features.matrix if features else SPLIT.train.T).toarray()
    distance = cosine_distances(np.pad(vectors, ((0, 1), (0, 0))))
    n = [*SPLIT.train.getnnz(axis=0), 0]
    found = baseline_lists(
        SPLIT, features, deep if has_scores else replace(deep, scores=None), 3, 6
    )
    assert len(found) == 18
    for name, lists in found.items():
        method, w = name.rsplit("_", 1)
        for user, own in enumerate(lists.items):
            given = deep.scores[user] if has_scores else np.arange(1, 41) ** -0.5
            scores = {i: float(s) for i, s in zip(deep.items[user, :30], given) if i >= 0}  # noqa: B905
            history = SPLIT.history[user].indices
            wanted = by_the_formulas(method, float(w), scores, history, distance, n, 6)
            assert list(own[own >= 0]) == wanted, (name, user)


def test_past_the_pool_a_list_goes_on_in_the_models_order():
    deep = generated.lists("ease", 40).of(np.arange(12))
    for lists in baseline_lists(SPLIT, None, deep, 1, 15).values():
        assert np.array_equal(np.sort(lists.items[:, :10]), np.sort(deep.items[:, :10]))
        assert np.array_equal(lists.items[:, 10:], deep.items[:, 10:15])
