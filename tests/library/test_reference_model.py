"""The reference is tuned, fits at any size, and is named."""

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet
from support import build, generated
from support.messages import said

from spade_eval import evaluate
from spade_eval.core.masks import Mask
from spade_eval.core.split import build_split
from spade_eval.datasets.protocols import split_users
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.models import reference
from spade_eval.models.build import build_model
from spade_eval.models.capped_slim import CappedSLIM
from spade_eval.models.ease import EASE
from spade_eval.models.ranking import top_k
from spade_eval.models.registry import MODELS, default_grid
from spade_eval.models.tuning import Objective, by_ndcg, climb, tune, validation_of

SPLIT, K = generated.split(), 5


def lifted(**options):
    recs = generated.recs("userknn", k=K)
    return evaluate(**generated.frames(), recs=recs, k=K, metrics=["spade"], **options)


@pytest.mark.parametrize(
    ("peak", "tried"),
    [(100, [100, 300, 30]), (1, [100, 300, 30, 10, 3, 1, 0.3]), (3e3, [100, 300, 1e3, 3e3, 1e4])],
)
def test_the_search_passes_the_edge_and_stops_at_a_worse_value(peak, tried):
    seen = []

    def merit(l2):
        seen.append(l2)
        return -abs(np.log(l2 / peak))

    assert (climb(merit, [30, 100, 300], 90), seen) == (peak, tried)


def test_tuning_sees_train_alone_divided_as_the_workflow_exports_it():
    ours, exported = (
        validation_of(SPLIT, 3),
        build_split(**split_users(generated.parts()["train"], 3)),
    )
    assert ours.items == exported.items
    for part in ("train", "history", "test"):
        assert (getattr(ours, part) != getattr(exported, part)).nnz == 0


def test_the_reference_is_the_best_of_a_wide_grid_and_is_named(monkeypatch):
    monkeypatch.setattr("spade_eval.models.retune_on_test.ENOUGH_TRAIN_USERS", 0)
    validation = validation_of(SPLIT, 0)
    ndcg = by_ndcg(validation, K).value
    best = max(
        (3, 10, 30, 100, 300, 1000, 3000), key=lambda l2: ndcg(EASE(l2).lists_for(validation, K))
    )
    result = lifted(baselines=["ease_tuned", EASE(l2=best)])
    assert result.value("ease_tuned", "ndcg") == result.value(f"EASE(l2={best})", "ndcg")
    for text in (" ".join(result.to_text(verbose=True).split()), result.to_json()):
        assert f"Tuned EASE with l2 {best}" in text
    assert result.lift.set_index("algorithm").ci_high["ease_tuned"] <= 1


def test_a_poor_choice_by_few_validation_users_does_not_weaken_the_curve(monkeypatch):
    expected = lifted()
    poor = {"path": MODELS["ease"], "hyperparameters": {"l2": 1.0}}
    monkeypatch.setattr(reference, "spec_of", lambda *_: poor)
    result = lifted()
    assert result.lift.equals(expected.lift)
    assert said(result, "reference-retuned")[0]["validation_l2"] == 1


def test_another_metric_tries_the_whole_grid_and_no_more():
    objective = Objective("length", lambda lists: lists.scores[:, 0].mean(), higher_is_better=False)
    record = tune(validation_of(SPLIT, 0), default_grid("ease"), K, 0, lambda *_: objective)
    assert [one["model"] for one in record["tried"]] == default_grid("ease")
    assert record["chosen"]["hyperparameters"] == {"l2": 3000}


def test_fitted_ease_is_the_default_reference_only_where_it_would_be_chosen(monkeypatch):
    fitted = reference.reference_from("ease_tuned", EASE().lists_for(SPLIT, 30 * K), SPLIT, K)
    monkeypatch.setattr(reference, "free_memory", lambda: 0)
    assert reference.fit_reference(SPLIT, K, 0, fitted=fitted).lists is fitted.lists
    monkeypatch.setattr(reference, "EASE_SIDE", 10)
    assert reference.fit_reference(SPLIT, K, 0, fitted=fitted).name == "slim_capped_tuned"


def test_where_ease_does_not_fit_a_sparse_model_and_a_sample_give_the_lift(monkeypatch):
    dense = lifted().value("userknn", "spade_lift")
    monkeypatch.setattr(reference, "EASE_SIDE", 100)
    monkeypatch.setattr(EASE, "learn", None)
    sparse = lifted()
    assert sparse.summary.about.reference == "slim_capped_tuned"
    assert sparse.value("userknn", "spade_lift") == pytest.approx(dense, rel=0.25)
    monkeypatch.setattr("spade_eval.core.lists.MOST_USERS", 150)
    sampled = lifted()
    assert list(sampled.lift.n_users) == [150]
    assert said(sampled, "lift-on-sample") == [{"users": 150}]
    assert sampled.value("userknn", "spade") == sparse.value("userknn", "spade")


def test_capped_slim_is_an_elastic_net_while_the_cap_leaves_nothing_out():
    train = build.random_matrix(150, 25, 0.2)
    weights, dense = CappedSLIM(l2=10).fit(train).weights.toarray(), train.toarray()
    for item in range(0, 25, 4):
        net = ElasticNet(
            10.5 / 150, l1_ratio=0.5 / 10.5, positive=True, fit_intercept=False, tol=1e-5
        )
        others = dense * (np.arange(25) != item)
        np.testing.assert_allclose(
            weights[:, item], net.fit(others, dense[:, item]).coef_, atol=1e-3
        )
    assert CappedSLIM(10, candidates=3).fit(train).weights.getnnz(axis=0).max() == 3


def test_capped_slim_ranks_its_sparse_scores_as_dense_ones():
    model = CappedSLIM(candidates=8).fit(SPLIT.train)
    mask = Mask(build.random_matrix(*SPLIT.history.shape, 0.05), np.array([2]))
    dense = top_k(model.score(SPLIT.history), mask.plus(SPLIT.history), 40, positive_only=True)
    items, scores = model.recommend(SPLIT.history, 40, mask)
    assert (items < 0).any() and (items == dense[0]).mean() > 0.999
    np.testing.assert_allclose(scores, dense[1], rtol=1e-5)


def test_tuning_goes_by_the_ndcg_of_the_tables():
    lists = build_model(0, **default_grid("ease")[0]).lists_for(SPLIT, K)
    expected = score_lists(Context(SPLIT), lists, ["ndcg"]).at(K)["ndcg"]
    assert by_ndcg(SPLIT, K).value(lists) == pytest.approx(expected, abs=1e-12)


def test_a_row_of_tuned_ease_is_told_apart_from_a_reference_that_was_tuned_again(monkeypatch):
    poor = {"path": MODELS["ease"], "hyperparameters": {"l2": 1.0}}
    monkeypatch.setattr(reference, "spec_of", lambda *_: poor)
    result = lifted(baselines=["ease_tuned", EASE(l2=1)])
    row, same = result.model_lift.set_index("algorithm").loc[["ease_tuned", "EASE(l2=1)"]].values
    assert list(row) == list(same)
    assert "the reference, EASE tuned on the test users" in " ".join(result.findings)
