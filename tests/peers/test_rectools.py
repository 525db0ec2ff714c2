import os
import subprocess
import sys
from importlib.metadata import packages_distributions, version
from pathlib import Path

import implicit
import pandas as pd
import pytest
from implicit.als import AlternatingLeastSquares
from implicit.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender
from rectools import metrics, models
from rectools.dataset import Dataset
from support.recipes import RECIPES, alike, doubts, printed, run_python

from spade_eval import evaluate

SAME = {"recall": "Recall", "precision": "Precision", "hit_rate": "HitRate", "mrr": "MRR"}
MODELS = {
    "als": lambda: models.ImplicitALSWrapperModel(AlternatingLeastSquares(8, random_state=0)),
    "bpr": lambda: models.ImplicitBPRWrapperModel(
        BayesianPersonalizedRanking(8, 0.05, random_state=0, num_threads=1)
    ),
    "itemknn": lambda: models.ImplicitItemKNNWrapperModel(CosineRecommender(50)),
    "popular": models.PopularModel,
}


def split(log):
    """Every twentieth user is new in test."""
    log = log.assign(weight=1.0, datetime=pd.to_datetime(log.timestamp, unit="s"))
    log = log.drop(columns=["rating", "timestamp"])
    is_test = log.index.isin(log.sample(frac=0.2, random_state=0).index) | (log.user_id % 20 == 0)
    return log[~is_test], log[is_test]


def recipe(name, train, test):
    dataset = Dataset.construct(train)
    names = {"train": train, "test": test, "dataset": dataset, "model": MODELS[name]().fit(dataset)}
    scope = run_python(RECIPES["RecTools"][0][1], names)
    return scope["result"], scope["lists"]


def lists_of_implicit_models(train):
    dataset, users = Dataset.construct(train), train.user_id.unique()
    fitted = {name: MODELS[name]().fit(dataset) for name in ("als", "bpr", "itemknn")}
    return pd.concat({n: model.recommend(users, dataset, 100, True) for n, model in fitted.items()})


def own(metric, lists, test):
    return eval(metric, dict(vars(metrics))).calc(lists, test)


@pytest.fixture(scope="module")
def pm_implicit(tmp_path_factory):
    """A folder with RecTools' own build of `implicit`, whose files our installation replaced."""
    folder = tmp_path_factory.mktemp("pm-implicit")
    install = ["pip", "install", "--no-deps", f"pm-implicit=={version('pm-implicit')}"]
    subprocess.run([sys.executable, "-m", *install, "--target", folder], check=True)
    return folder


def test_rectools_gives_the_same_lists_with_implicit_installed_over_its_own(log, pm_implicit):
    assert set(packages_distributions()["implicit"]) == {"implicit", "pm-implicit"}
    train, _ = split(log)
    train.to_pickle("train.pickle")
    folders = os.pathsep.join(map(str, [pm_implicit, Path(__file__).parents[1]]))
    subprocess.run([sys.executable, __file__], env=os.environ | {"PYTHONPATH": folders}, check=True)
    source, before = pd.read_pickle("before.pickle")
    assert Path(source).is_relative_to(pm_implicit)
    pd.testing.assert_frame_equal(lists_of_implicit_models(train), before)


@pytest.mark.parametrize("name", MODELS)
def test_rectools_equals_us_with_the_printed_settings(log, name):
    train, test = split(log)
    result, lists = recipe(name, train, test)
    expected = {ours: own(f"{theirs}(10)", lists, test) for ours, theirs in SAME.items()}
    assert alike("RecTools", result.metrics) == pytest.approx(expected)
    ndcg = result.value("mine", "ndcg")
    assert own("NDCG(10)", lists, test) < ndcg
    assert own(printed("NDCG(10, divide_by_achievable=True)"), lists, test) == pytest.approx(ndcg)
    assert own("MAP(10)", lists, test) < result.value("mine", "map")
    assert not doubts(result)


def test_map_is_ours_for_few_test_items_and_a_repeated_row_counts_only_there(log):
    train, test = split(log)
    test = test.groupby("user_id").head(10)
    with_repeats = pd.concat([test, train[train.user_id.isin(test.user_id)].head(50)])
    result, lists = recipe("als", train, with_repeats)
    assert own("MAP(10)", lists, test) == pytest.approx(result.value("mine", "map"))
    assert own("Recall(10)", lists, with_repeats) < result.value("mine", "recall")


def test_the_built_in_models_work_beside_rectools(log):
    train, test = split(log)
    _, lists = recipe("itemknn", train, test)
    result = evaluate(train=train, test=test, recs={"m": lists}, baselines=["itemknn", "als"])
    assert min(result.value(name, "ndcg") for name in ("itemknn", "als")) > 0.02


if __name__ == "__main__":
    lists = lists_of_implicit_models(pd.read_pickle("train.pickle"))
    pd.to_pickle((implicit.__file__, lists), "before.pickle")
