"""One Evaluator prepares a split once, and takes lists in several forms."""

import runpy

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import generated

import spade_eval
from spade_eval import Evaluator, File, InputError, evaluate, split_log
from spade_eval.datasets.formats.generated import Generator
from spade_eval.models.ease import EASE
from spade_eval.workflow.code import PROJECT

SPLIT = generated.split()
EASE_LISTS = generated.recs("ease", k=30)["ease"]
DEEP_LISTS = generated.recs("ease", k=300)["ease"]


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator(**generated.frames())


def test_score_gives_the_values_of_evaluate_and_prepares_nothing_twice(evaluator, monkeypatch):
    result = evaluate(**generated.frames(), recs={"m": EASE_LISTS})
    expected = result.metrics.query("k == 10").set_index("metric").value.to_dict()
    expected["spade_lift"] = result.value("m", "spade_lift")
    evaluator.score(generated.recs("random")["random"])
    monkeypatch.setattr("spade_eval.metrics.geometry.sweep", None)
    monkeypatch.setattr("spade_eval.models.base.Model.fit", None)
    assert evaluator.score(EASE_LISTS) == pytest.approx(expected, rel=1e-9)
    assert evaluator.score(EASE_LISTS, ["recall"]) == {"recall": pytest.approx(expected["recall"])}


def test_nothing_is_fitted_that_is_not_needed(monkeypatch):
    monkeypatch.setattr("spade_eval.models.base.Model.fit", None)
    assert "spade_lift" not in Evaluator(**generated.frames()).score(EASE_LISTS, ["ndcg"])
    assert "spade_lift" not in Evaluator(**generated.frames(), lift=False).score(
        EASE_LISTS, "spade"
    )


class Tensor:
    """As much of a PyTorch tensor with a gradient as is used."""

    def __init__(self, values):
        self.values = values

    def is_floating_point(self):
        return True

    def detach(self):
        return self

    float = detach

    def numpy(self):
        return self.values


def test_a_model_or_its_dense_scores_stand_for_its_lists(evaluator):
    scores = EASE().fit(SPLIT.train).score(SPLIT.history)
    by_id = np.full((1001, 401), -np.inf)
    by_id[np.ix_(np.array(evaluator.users, int), np.array(evaluator.items, int))] = scores
    named = {"users": evaluator.users, "items": evaluator.items}
    expected = pytest.approx(evaluator.score(DEEP_LISTS))
    for lists in (EASE(), by_id, File(scores, **named), File(Tensor(scores), **named)):
        assert evaluator.score(lists) == expected
    with pytest.raises(InputError, match="Say which ids"):
        evaluator.score(scores)
    with pytest.raises(InputError, match="NaN"):
        evaluator.score(by_id * np.nan)


def test_dense_scores_keep_their_precision(evaluator):
    scores, named = (
        EASE().fit(SPLIT.train).score(SPLIT.history),
        {"users": evaluator.users, "items": evaluator.items},
    )
    expected = pytest.approx(evaluator.score(DEEP_LISTS, "spade_lift"), rel=0.01)
    for moved in (scores + 1e7, scores * 1e-60):
        assert evaluator.score(File(moved, **named), "spade_lift") == expected
    with pytest.raises(InputError, match="must hold floats"):
        evaluator.score(File((100 * scores - 7).astype(int), **named))


def test_equal_dense_scores_favour_no_low_ids(evaluator):
    assert evaluator.score(np.zeros((1001, 401)), ["novelty"])["novelty"] > 1.5


def test_a_name_among_the_lists_serves_that_call_alone():
    evaluator = Evaluator(**generated.frames(), k=3, primitive="other", reference="other")
    for other in ("ease", "userknn"):
        recs = {"m": EASE_LISTS, "other": generated.recs(other, k=30)[other]}
        result, alone = (
            evaluator.evaluate(recs),
            {"primitive": recs["other"], "reference": recs["other"]},
        )
        expected = Evaluator(**generated.frames(), k=3, **alone).score(EASE_LISTS)
        for metric in ("serendipity", "spade_lift"):
            assert result.value("m", metric) == pytest.approx(expected[metric])


def test_a_model_object_is_a_reference():
    result = evaluate(**generated.frames(), recs={"m": EASE_LISTS}, reference=EASE(l2=30))
    assert result.summary.settings["Reference of the lift"] == "EASE with l2 30"


def test_split_log_takes_the_workflows_steps():
    log = pa.concat_tables(Generator(users=1000, items=400, mean_length=30).interactions())
    log = log.drop_columns("planted").to_pandas()
    for name, frame in split_log(log, core=1).items():
        pd.testing.assert_frame_equal(frame, generated.frames()[name])
    parts = split_log(log, split="time", cutoff="2023-01-01", threshold=3)
    times = log.astype({"user": str, "item": str}).set_index(["user", "item"]).time
    first, last = (
        times[list(zip(parts[part].user, parts[part].item, strict=True))]
        for part in ("train", "test")
    )
    assert first.max() < pd.Timestamp("2023-01-01").timestamp() <= last.min()
    with pytest.raises(InputError, match="did you mean 'threshold'"):
        split_log(log, treshold=3)


def test_every_public_name_imports():
    assert all(getattr(spade_eval, name) for name in spade_eval.__all__)


def test_the_optuna_example_gains_spade_and_keeps_most_ndcg(tmp_path):
    log = pa.concat_tables(Generator(users=1500, items=300, mean_length=30).interactions())
    log.select(["user", "item"]).to_pandas().to_csv(tmp_path / "log.csv", index=False)
    main = runpy.run_path(str(PROJECT / "examples" / "tune_with_optuna.py"))["main"]
    result = main(str(tmp_path / "log.csv"), 12)
    assert result.value("tuned", "spade") > 1.1 * result.value("plain", "spade")
    assert result.value("tuned", "ndcg") > 0.85 * result.value("plain", "ndcg")


def test_the_seed_moves_only_what_is_drawn():
    def scored(**seed):
        asked = {"k": 10, "metrics": ["ndcg"], "baselines": ["random"], "checks": False}
        result = evaluate(**generated.frames(), recs={"m": EASE_LISTS}, **asked, **seed)
        return result.value("m", "ndcg"), result.value("random", "ndcg")

    usual, other = scored(), scored(seed=7)
    assert usual == scored(seed=0)
    assert other[0] == usual[0] and other[1] != usual[1]
    with pytest.raises(InputError, match="seed must be a whole number from 0"):
        scored(seed=-1)
