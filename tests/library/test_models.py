import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.linear_model import ElasticNet
from sklearn.metrics.pairwise import cosine_similarity
from support.build import random_matrix

from spade_eval import InputError, SpadeOptions
from spade_eval.core.split import Split
from spade_eval.core.times import Times
from spade_eval.metrics.geometry import full_planes
from spade_eval.models import base, ease
from spade_eval.models.als import ALS
from spade_eval.models.build import build_model
from spade_eval.models.ease import EASE
from spade_eval.models.itemknn import ItemKNN
from spade_eval.models.popularity import Popularity
from spade_eval.models.random import Random
from spade_eval.models.registry import MODELS
from spade_eval.models.rerank import Reranker
from spade_eval.models.slim import SLIM
from spade_eval.models.userknn import UserKNN
from spade_eval.runtime.parallel import limit_threads

TRAIN, HISTORY = random_matrix(150, 60, 0.15), random_matrix(25, 60, 0.1, seed=1)


def built(seed, name):
    model = build_model(seed, MODELS[name])
    if name == "recent_popularity":
        times = Times(TRAIN.multiply(np.arange(2.0, 152)[:, None]).tocsr(), HISTORY)
        model.use_split(Split(None, None, TRAIN, HISTORY, None, None, times=times))
    return model


@pytest.mark.parametrize("name", MODELS)
def test_contract(name, monkeypatch):
    train, history = TRAIN.copy(), HISTORY.tolil()
    history[0], history[1, :57] = 0, 1
    history = history.tocsr()
    with limit_threads(1):
        items, scores = built(3, name).fit(train).recommend(history, 5)
    assert items.shape == scores.shape == (25, 5)
    assert (train != TRAIN).nnz == 0
    assert np.array_equal(items < 0, np.isneginf(scores))
    assert (items[1] >= 0).sum() <= 3
    for user, row in enumerate(items):
        listed = list(row[row >= 0])
        assert len(set(listed)) == len(listed)
        assert not set(listed) & set(history[user].indices)
        assert list(scores[user]) == sorted(scores[user], reverse=True)
    # Neither threads, block size nor the size of a rating changes a list.
    monkeypatch.setattr(base, "BLOCK_CELLS", 500)
    with limit_threads(2):
        again, _ = built(3, name).fit(train * 4).recommend(history * 2, 5)
    assert np.array_equal(items, again)


@pytest.mark.parametrize("shape", [(300, 140), (140, 300)], ids=["item space", "user space"])
def test_ease_equals_a_plain_float64_inverse(shape):
    train, history = random_matrix(*shape, 0.1), random_matrix(20, shape[1], 0.1, seed=1)
    x = train.toarray().astype(np.float64)
    p = np.linalg.inv(x.T @ x + 7 * np.eye(shape[1]))
    b = -p / p.diagonal()
    np.fill_diagonal(b, 0)
    np.testing.assert_allclose(EASE(l2=7).fit(train).score(history), history @ b, atol=1e-11)


def test_the_blocked_inverse_of_large_matrices_equals_numpy(monkeypatch):
    for name, rows in {"LARGEST_FOR_LAPACK": 10, "PIVOT_ROWS": 16, "STRIP_ROWS": 8}.items():
        monkeypatch.setattr(ease, name, rows)
    square = (TRAIN.T @ TRAIN).toarray(order="C") + 0.01 * np.eye(60)
    expected = np.linalg.inv(square)
    ease.invert(square)
    np.testing.assert_allclose(square, expected, atol=1e-12)


def test_ease_with_an_item_of_one_user():
    weights = EASE(l2=1).fit(csr_matrix([[1, 1], [1, 0]])).score(csr_matrix(np.eye(2)))
    np.testing.assert_allclose(weights, [[0, 1 / 3], [1 / 2, 0]])


def test_identical_items_tie_in_ease():
    doubled = csr_matrix(np.tile(TRAIN.toarray(), 2))
    history = csr_matrix(np.tile(HISTORY.toarray(), 2))
    items, _ = EASE(l2=5).fit(doubled).recommend(history, 10)
    assert np.array_equal(
        items[:, 1::2][history.getnnz(1) > 0], items[:, ::2][history.getnnz(1) > 0] + 60
    )


def test_ease_refuses_before_allocating():
    with pytest.raises(InputError, match=r"needs 32,000.0 GB.*16,000 GB even as float32"):
        EASE().fit(csr_matrix((2_000_000, 2_000_000), dtype=np.float32))


@pytest.mark.parametrize(("l1", "l2"), [(5e-4, 5e-5), (0.01, 0.02)])
@pytest.mark.parametrize("shape", [(400, 90, 0.25), (60, 400, 0.015)], ids=["dense", "sparse"])
def test_slim_equals_elastic_net(l1, l2, shape):
    x = random_matrix(*shape).toarray().astype(np.float64)
    weights = SLIM(l1, l2, tolerance=1e-9).fit(csr_matrix(x)).weights.toarray()
    net = ElasticNet(
        alpha=l1 + l2,
        l1_ratio=l1 / (l1 + l2),
        positive=True,
        fit_intercept=False,
        tol=1e-12,
        max_iter=10**6,
    )
    for item in range(0, 90, 4):
        others = x * (np.arange(shape[1]) != item)
        np.testing.assert_allclose(weights[:, item], net.fit(others, x[:, item]).coef_, atol=1e-6)
    if shape[0] > shape[1]:  # with fewer users than items, equal columns make the optimum flat
        usual = SLIM(l1, l2).fit(csr_matrix(x)).weights.toarray()
        np.testing.assert_allclose(usual, weights, atol=2e-3)


def test_itemknn_keeps_its_neighbours_beside_the_item_itself():
    cosines = cosine_similarity(TRAIN.T.astype(np.float64))
    np.fill_diagonal(cosines, 0)
    _, scores = ItemKNN(neighbours=4).fit(TRAIN).recommend(csr_matrix(np.eye(60)[:20]), 5)
    np.testing.assert_allclose(scores[:, :4], -np.sort(-cosines[:20])[:, :4], rtol=1e-6)
    assert np.isneginf(scores[:, 4]).all()


def test_userknn_with_every_neighbour_equals_the_cosine_sum():
    expected = cosine_similarity(HISTORY, TRAIN) @ TRAIN.toarray()
    np.testing.assert_allclose(UserKNN(150).fit(TRAIN).score(HISTORY), expected, atol=1e-5)


def test_userknn_keeps_the_nearest_users_only():
    cosines = cosine_similarity(HISTORY.astype(float), TRAIN.astype(float)).round(9)
    np.put_along_axis(cosines, np.argsort(-cosines, kind="stable")[:, 7:], 0, axis=1)
    found = UserKNN(7).fit(TRAIN).score(HISTORY)
    np.testing.assert_allclose(found, cosines @ TRAIN.toarray(), atol=1e-7)


@pytest.mark.parametrize("model", [SLIM(), ItemKNN(), UserKNN()])
def test_no_evidence_gives_a_short_list(model):
    train = csr_matrix([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1]])
    assert model.fit(train).recommend(csr_matrix([[1, 0, 0, 0]]), 3)[0].tolist() == [[1, -1, -1]]


def test_popularity_masks_before_the_cut_and_ties_go_to_the_first_item():
    train = csr_matrix([[1, 1, 1, 1, 0], [1, 1, 0, 0, 0], [1, 0, 0, 0, 0]])
    items, scores = Popularity().fit(train).recommend(csr_matrix([[1, 1, 0, 0, 0], [0] * 5]), 3)
    assert (items.tolist(), scores.tolist()) == ([[2, 3, 4], [0, 1, 2]], [[1, 1, 0], [3, 2, 1]])


def test_random_is_uniform_and_follows_its_seed():
    nobody = csr_matrix((6000, 60))
    first, second = (Random(seed).fit(TRAIN).recommend(nobody, 1)[0] for seed in (1, 2))
    assert np.abs(np.bincount(first.ravel()) - 100).max() < 45
    assert (first == second).mean() < 0.05


def test_als_converges_to_what_plain_alternating_least_squares_finds():
    def best_factors(rows, fixed):
        confidences = np.where(rows > 0, 3, 1)
        return np.array(
            [
                np.linalg.solve(fixed.T * c @ fixed + 2 * np.eye(2), fixed.T @ (c * row))
                for row, c in zip(rows, confidences, strict=True)
            ]
        )

    # Two clear tastes leave one optimum, whatever the start.
    rng = np.random.default_rng(0)
    x = (rng.random((40, 12)) < np.kron([[0.8, 0.1], [0.1, 0.6]], np.ones((20, 6)))) * 1.0
    train, history, items = x[::2], x[1::2], rng.random((12, 2))
    for _ in range(150):
        items = best_factors(train.T, best_factors(train, items))
    model = ALS(factors=2, regularization=2, alpha=3, iterations=150).fit(csr_matrix(train))
    expected = best_factors(history, items) @ items.T
    np.testing.assert_allclose(model.score(csr_matrix(history)), expected, atol=1e-4)


def test_the_reranker_follows_its_formula():
    train = csr_matrix(TRAIN.toarray() * (np.arange(60) < 55))
    scores = np.maximum(EASE(l2=20).fit(train).score(HISTORY), 0)
    distance = full_planes(train, HISTORY, SpadeOptions()).distance
    items, found = Reranker(EASE(l2=20), 0.7).fit(train).recommend(HISTORY, 5)
    for user in range(25):
        candidates = np.setdiff1d(np.arange(60), HISTORY[user].indices)
        mean = distance[user, candidates[candidates < 55]].mean()
        expected = scores[user] * (1 + 0.7 * distance[user] / mean)
        np.testing.assert_allclose(found[user], np.sort(expected[candidates])[:-6:-1], rtol=1e-6)
        np.testing.assert_allclose(found[user], expected[items[user]], rtol=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_strength_zero_leaves_a_model_as_it_is(name):
    plain, wrapped = built(1, name), Reranker(built(1, name), 0)
    assert np.array_equal(
        *(model.fit(TRAIN).recommend(HISTORY, 50)[0] for model in (plain, wrapped))
    )


def test_popularity_gives_the_lists_that_ranking_its_scores_would():
    model = Popularity().fit(TRAIN)
    np.testing.assert_equal(model.recommend(HISTORY, 58), base.Model.recommend(model, HISTORY, 58))
