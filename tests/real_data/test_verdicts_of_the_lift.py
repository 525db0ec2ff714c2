"""The lifts' verdicts on real data: no false yes, and a true one."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import inv
from scipy.sparse import csr_matrix, vstack

from spade_eval import Evaluator, Model, rerank, split_log
from spade_eval.analysis.lift import lift_table
from spade_eval.analysis.model_lift import by_model, model_lift_table
from spade_eval.analysis.per_user import at_cutoff
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.core.lists import lists_table
from spade_eval.inputs.loading import load
from spade_eval.metrics.base import Context
from spade_eval.models.ease import EASE
from spade_eval.models.reference import default_reference, fit_reference
from spade_eval.models.rerank import Reranker
from spade_eval.studies.audit.measure import deepest
from spade_eval.studies.audit.rerankers import reranked_reference

pytestmark = pytest.mark.system
AXES = ["spade", "ndcg"]


def citeulike(folder):
    return {
        part: folder / f"reference/citeulike/{part}.csv" for part in ("train", "history", "test")
    }


def movielens(folder):
    names = ["user", "item", "rating", "time"]
    log = pd.read_csv(
        folder / "data/ml-1m/ratings.dat", sep=":", usecols=[0, 2, 4, 6], names=range(7)
    )
    return split_log(log.set_axis(names, axis=1), threshold=4)


def ml_32m(folder):
    return split_log(folder / "samples/ml-32m-part/liked.csv.gz")


def shop(folder):
    columns = {
        "user": "CustomerID",
        "item": "StockCode",
        "time": "InvoiceDate",
        "rating": "Quantity",
    }
    log = folder / "samples/online-retail/log.csv.gz"
    return split_log(log, columns=columns, threshold=1, split="time", cutoff="2011-11-01")


@pytest.mark.parametrize("data", [citeulike, movielens, ml_32m, shop])
def test_no_cheat_that_only_reranks_the_reference_is_called_above(real_data, data):
    context = Context(load(**data(real_data)).split)
    # By name, the reference gets no envelope, which would put the shop's curve out of reach.
    fit = partial(fit_reference, context.split, 10, 0, default_reference(context.split))
    scorer = SplitScorer(context, 10, cache(fit))
    reference = replace(scorer.reference(), settings=scorer.curve.settings)
    cheats = dict(reranked_reference(context, deepest(reference, context), 10))
    measured = at_cutoff({n: [scorer.scores(own, AXES)] for n, own in cheats.items()}, 10, AXES)
    lift = lift_table(measured, [scorer.curve])
    assert len(lift) == 15 and lift.spade_lift[6:].median() > 0.85
    assert set(lift.verdict) <= {"on", "below", ""}, lift.to_string()
    curves = by_model([scorer.model_curves(cheats)])
    lift = model_lift_table(measured.panel, [scorer.curve], curves)
    assert len(lift) == 6 and lift.model_lift.max() > 0.95
    assert set(lift.verdict) <= {"on", "below"}, lift.to_string()


@pytest.fixture(scope="module")
def evaluator(real_data):
    return Evaluator(**citeulike(real_data), k=10, metrics=["spade"], reference=EASE(30))


def test_models_that_the_reference_beats_on_both_axes_are_below_the_curve(real_data, evaluator):
    names = "lenskit_slim", "recpack_itemknn"
    recs = {name: real_data / f"reference/citeulike/{name}.csv" for name in names}
    lift = evaluator.evaluate(recs).lift
    assert list(lift.verdict) == ["below"] * 2
    assert list(lift.spade_lift) == pytest.approx([0.6, 0.65], abs=0.07)


class WithTags(Model):
    """EASE, with each tag of 8 or more items as a further user of weight 0.6."""

    def __init__(self, tags):
        self.tags = tags

    def learn(self, train):
        self.rows = vstack([train, 0.6 * self.tags[self.tags.getnnz(axis=1) >= 8]]).tocsr()
        square = (self.rows @ self.rows.T).astype(np.float32).toarray()
        square[np.diag_indices_from(square)] += 50
        self.solved = self.rows.T @ inv(square, assume_a="pos")
        self.own = np.asarray(self.rows.T.multiply(self.solved).sum(axis=1)).ravel()

    def score(self, history):
        return (history @ self.solved) @ self.rows / (1 - self.own)


@pytest.fixture(scope="module")
def with_tags(real_data, evaluator):
    """The top 300 of a model that knows more than the reference."""
    lines = (real_data / "data/citeulike/item-tag.dat").read_text().splitlines()
    pairs = [
        (int(t), at) for at, i in enumerate(evaluator.items) for t in lines[int(i)].split()[1:]
    ]
    tags = csr_matrix((np.ones(len(pairs), np.float32), np.transpose(pairs)))
    tags.resize(tags.shape[0], len(evaluator.items))
    split = load(**citeulike(real_data)).split
    return lists_table(WithTags(tags).lists_for(split, 300), split).to_pandas()


def test_a_better_models_lists_are_above_the_curve_once_reranked(real_data, evaluator, with_tags):
    deep = with_tags[with_tags["rank"] <= 100]
    planned = {
        f"{loss:.0%}": rerank(**citeulike(real_data), recs=deep, max_ndcg_loss=loss).lists
        for loss in (0.05, 0.2)
    }
    lift = evaluator.evaluate({"plain": deep} | planned).lift
    assert set(lift.verdict[1:]) <= {"above", "ahead on both"}


def assert_lifts(result, expected, within):
    """The values are those of a separate implementation."""
    found = result.model_lift.set_index("algorithm").loc[list(expected)]
    lifts, verdicts = zip(*expected.values(), strict=True)
    assert list(found.model_lift) == pytest.approx(lifts, abs=within)
    assert tuple(found.verdict) == verdicts


def test_a_better_model_is_above_without_reranking_and_weaker_ones_are_below(evaluator, with_tags):
    result = evaluator.evaluate({"tags": with_tags}, baselines=["slim", "itemknn"])
    expected = {"tags": (1.19, "above"), "slim": (0.75, "below"), "itemknn": (0.72, "below")}
    assert_lifts(result, expected, within=0.06)  # they are of another split
    assert result.value("tags", "spade_lift") < 1


def test_an_equal_model_is_on_and_reranking_by_the_plane_is_not_above(real_data):
    evaluator = Evaluator(**movielens(real_data), k=10, metrics=["spade"], reference=EASE(300))
    recs = {"l2 1000": EASE(1000), "far": Reranker(EASE(300), 1)}
    result = evaluator.evaluate(recs, baselines=["slim", "itemknn"], checks=False)
    assert_lifts(
        result,
        {"l2 1000": (1.01, "on"), "slim": (0.99, "on"), "itemknn": (0.27, "below")},
        within=0.01,
    )
    assert result.value("far", "spade") > 1.5 * result.value("l2 1000", "spade")
    assert result.model_lift.set_index("algorithm").verdict["far"] == "on"


def test_at_the_same_accuracy_rerankers_differ_and_equally_good_models_do_not(real_data):
    evaluator = Evaluator(**movielens(real_data), k=10, metrics=["spade"], reference="ease")
    result = evaluator.evaluate({"a": EASE(l2=300), "b": EASE(l2=1000)}, rerank_baselines="b")
    matched = result.matched.set_index(["a", "b"])
    assert not matched.significant["a", "b"]
    assert matched.significant["mmr", "popularity_penalty"]
    assert matched.ratio["mmr", "popularity_penalty"] > 1.15
