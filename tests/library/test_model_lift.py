"""The model lift: curve against curve."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace as Stub

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import generated
from support.config import plan
from support.curves import K, lifted, literal_curve, literal_points, trial
from support.messages import said

from spade_eval import Evaluator, SpadeOptions
from spade_eval.analysis.assessment import summarise
from spade_eval.analysis.curve import Curve
from spade_eval.analysis.model_lift import model_lift_table
from spade_eval.analysis.resampling import Panel
from spade_eval.analysis.summary import OWN_ORDER, About
from spade_eval.models.ease import EASE
from spade_eval.models.registry import MODELS
from spade_eval.models.tuning import tune
from spade_eval.models.userknn import UserKNN
from spade_eval.workflow.tuning_objective import by_metric


def with_deep(name, seed=1):
    deep = generated.lists(name, 40, seed)
    return replace(deep.top(K), deep=deep)


def test_the_model_lift_follows_the_definition_over_several_seeds():
    names, seeds = ("ease", "popularity", "random"), (1, 2)
    trials = [
        trial({n: with_deep(n, seed) for n in names}, with_deep("ease", seed).deep, seed=seed)
        for seed in seeds
    ]
    table = summarise(About("d", "D", K), trials).model_lift.set_index("algorithm")
    points = {
        name: np.mean(
            [
                literal_points(generated.split(s), with_deep(name, s).deep, SpadeOptions())
                for s in seeds
            ],
            axis=0,
        )
        for name in names
    }
    for name, own in points.items():
        ndcg = 0.9 * min(own[:, 0].max(), points["ease"][:, 0].max())
        lift = literal_curve(own, ndcg) / literal_curve(points["ease"], ndcg)
        gain = literal_curve(own, own[0, 0]) / own[0, 1]
        found = table.loc[name, ["ndcg", "model_lift", "reranking_gain"]]
        assert list(found) == pytest.approx([ndcg, lift, gain])
    assert list(table.loc["ease", ["model_lift", "ci_low", "ci_high", "verdict"]]) == [
        1,
        1,
        1,
        "on",
    ]
    assert table.verdict["random"] == "below"


@pytest.mark.parametrize(
    ("accuracy", "own", "free", "n_users", "lift", "verdict"),
    [
        (1, 1.06, 1, 100, 1.06, "above"),
        (1, 1.04, 1, 100, 1.04, "on"),
        (2, 0.91, 1, 100, 0.91, "on"),
        (1, 0.89, 1, 100, 0.89, "below"),
        (0, 0, 1, 100, 0, "below"),
        (1, 2, 1, 5, 2, ""),
        (1, 2, 0, 100, np.nan, ""),
        (0, 0, 0, 100, np.nan, ""),
    ],
)
def test_verdicts(accuracy, own, free, n_users, lift, verdict):
    noise, users = np.random.default_rng(0).random(n_users), pa.array(map(str, range(n_users)))
    model, reference = (
        Curve("", {}, np.arange(n_users), {OWN_ORDER: {"ndcg": x * noise, "spade": y * noise}})
        for x, y in ((accuracy, own), (1, free))
    )
    [row] = model_lift_table(Panel([users]), [reference], {"m": [model]}).itertuples()
    assert (row.model_lift, row.verdict) == (pytest.approx(lift, nan_ok=True), verdict)
    ends = [lift if verdict and own else np.nan] * 2
    assert [row.ci_low, row.ci_high] == pytest.approx(ends, nan_ok=True)


@pytest.mark.parametrize("most_users", [200, 150, 60])
def test_a_model_and_its_lists_get_one_lift_by_every_route(monkeypatch, most_users):
    monkeypatch.setattr("spade_eval.core.lists.MOST_USERS", most_users)
    deep = generated.recs("ease", k=30 * K)["ease"]
    evaluator = Evaluator(**generated.frames(), k=K, metrics=["model_lift"], reference=UserKNN())
    result = evaluator.evaluate({"object": EASE(), "lists": deep}, baselines=["ease"])
    expected = evaluator.score(deep)["model_lift"]
    assert expected != 1
    assert list(result.model_lift.model_lift) == pytest.approx([expected] * 3)
    assert set(result.model_lift.n_users) == {most_users}
    assert result.metrics.k.max() == K


def test_lists_need_ten_times_k_items():
    deep = generated.recs("ease", k=10 * K)["ease"]
    result = lifted({"enough": deep, "short": deep[deep["rank"] < 10 * K]}, reference=deep)
    assert result.model_lift[["algorithm", "model_lift"]].to_numpy().tolist() == [["enough", 1]]
    assert list(result.lift.algorithm) == ["enough", "short"]


def test_a_few_short_lists_are_filled_up_and_counted():
    deep = generated.recs("ease", k=10 * K)["ease"]
    result = lifted({"m": deep[(deep["rank"] <= K) | ~deep.user.isin(deep.user.unique()[:7])]})
    assert said(result, "curve-lists-filled") == [{"lists": 7, "algorithm": "m"}]


def test_tuning_by_the_model_lift_draws_each_candidates_curve():
    asked = plan(tuning={"metric": "model_lift"}).objective()
    job = Stub(params=Stub(objective=asked), input=Stub(item_table=[]), seed=0)
    grid = [{"path": MODELS[name], "hyperparameters": {}} for name in ("random", "ease")]
    choice = tune(generated.split(), grid, K, 0, partial(by_metric, job))
    random, ease = (one["model_lift"] for one in choice["tried"])
    assert random < ease and choice["chosen"] == grid[1]


def test_a_group_of_everyone_has_the_lift_of_all():
    users = generated.split().users.to_pylist()
    groups = pd.DataFrame({"user": users + users[:50], "group": ["all"] * 200 + ["some"] * 50})
    result = lifted({"m": UserKNN()}, reference="ease", groups=groups)
    found = result.segments[result.segments.metric == "model_lift"].set_index("group").value
    assert found["all"] == result.value("m", "model_lift") != found["some"]
