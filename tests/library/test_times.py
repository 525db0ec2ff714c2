"""Times stay with a split, and the default reference uses them."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_matrix
from support import generated
from support.messages import said

from spade_eval import Evaluator, InputError, evaluate, split_log
from spade_eval.datasets.formats.generated import Generator
from spade_eval.inputs.loading import load
from spade_eval.models.capped_slim import CappedSLIM
from spade_eval.models.ease import EASE
from spade_eval.models.recent_popularity import RecentPopularity
from spade_eval.models.reference import fit_reference, time_aware_lists
from spade_eval.models.tuning import validation_of
from spade_eval.report.methods_paragraph import methods_paragraph

TRAIN = pd.DataFrame({"user": list("uuuvvww"), "item": list("ababcad"), "time": range(11, 18)})
TEST = pd.DataFrame({"user": ["u"], "item": ["c"]})


@cache
def log():
    rows = pa.concat_tables(Generator(users=300, items=120, mean_length=25).interactions())
    return rows.select(["user", "item", "time"]).to_pandas()


def tiny(train=TRAIN, test=TEST, **more):
    return evaluate(train=train, test=test, recs={"m": {"u": ["c"]}}, k=1, metrics=["mrr"], **more)


def test_a_repeated_pair_counts_at_its_latest_time():
    split = load(train=TRAIN, test=TEST).split
    assert split.times.history.toarray().tolist() == [[13, 12, 0, 0]]
    lists = RecentPopularity(half_life=1 / 6).lists_for(split, 2)
    assert (lists.items.tolist(), lists.scores.tolist()) == ([[3, 2]], [[1, 0.25]])


def test_a_catalogue_leaves_each_time_with_its_item():
    split = load(train=TRAIN, test=TEST, catalogue=list("0abcd")).split
    assert split.times.history.toarray().tolist() == [[0, 13, 12, 0, 0]]
    assert RecentPopularity().lists_for(split, 1).items.tolist() == [[4]]


@pytest.mark.parametrize(
    "more",
    [
        {"train": TRAIN.assign(time="soon")},
        {"train": TRAIN.assign(time=[None, *range(6)])},
        {"train": TRAIN.assign(time=[[1]] * 7)},
        {"train": TRAIN.assign(time=5)},
        {"train": TRAIN.assign(date="2024-01-01")},
        {"history": pd.DataFrame({"user": ["u"], "item": ["d"]})},
    ],
)
def test_times_that_cannot_be_used_get_a_note_and_stop_nothing(more):
    result = tiny(**more)
    assert result.value("m", "mrr") == 1
    assert said(result, "times-ignored") == [{"source": "train"}]


def test_recent_popularity_asks_for_times():
    with pytest.raises(InputError, match="time column"):
        tiny(TRAIN.drop(columns="time"), baselines=["recent_popularity"])


@pytest.mark.parametrize(("time", "rows"), [(11, [2]), (13, [])])
def test_train_rows_after_a_users_own_test_row_get_a_warning(time, rows):
    found = said(tiny(test=TEST.assign(time=time)), "train-later-than-test")
    assert [own["rows"] for own in found] == rows


@pytest.mark.parametrize("how", [{"split": "time", "cutoff": 16}, {"split": "leave-last-out"}])
def test_split_log_dates_no_pair_by_a_repeat_after_the_test(how):
    rows = pd.DataFrame({"user": "u", "item": list("abaca"), "time": [11, 12, 13, 17, 18]})
    parts = split_log(rows, core=1, **how)
    assert parts["train"].to_numpy().tolist() == [["u", "a", 13], ["u", "b", 12]]
    assert parts["history"].equals(parts["train"])


@pytest.mark.parametrize("how", ["time", "leave-last-out"])
def test_validation_holds_out_the_latest_pairs(how):
    parts = split_log(log(), split=how)
    split = load(**parts).split
    inner, times = validation_of(split, 0), split.times.train.toarray()
    rows = np.array(inner.users.to_pylist(), int)
    times = times[rows][:, [split.items.index(item).as_py() for item in inner.items]]
    seen, held = (np.where(own.toarray(), times, np.nan) for own in (inner.history, inner.test))
    axis = None if how == "time" else 1
    assert (np.nanmax(seen, axis) <= np.nanmin(held, axis)).all()


@pytest.mark.parametrize(("model", "users"), [(EASE(50), 300), (EASE(50), 80), (CappedSLIM(), 300)])
def test_the_envelopes_lists_follow_their_formulas(model, users):
    rows = log()[log().user.isin(log().user.unique()[:users])]
    parts = split_log(rows, split="leave-last-out", core=2)
    split, train = load(**parts).split, parts["train"]
    weights = model.fit(split.train).score(csr_matrix(np.eye(len(split.items))))
    users, items = split.users.to_pylist(), split.items.to_pylist()
    train["weight"] = 0.5 ** ((train.groupby("user").time.rank("min", ascending=False) - 1) / 2)
    history = train.pivot_table("weight", "user", "item").reindex(index=users, columns=items)
    later = (train.time.rank(method="min", ascending=False) - 1) / len(train)
    by_item = pd.DataFrame({"r": later < 0.05, "n": 1, "recent": 0.5 ** (later / 0.01)})
    by_item = by_item.groupby(train.item).sum().reindex(items, fill_value=0)
    plain = history.notna().to_numpy() @ weights
    trend = ((by_item.r + 1) / (0.05 * by_item.n + 1)).to_numpy()
    expected = {
        "with recency": history.fillna(0).to_numpy() @ weights,
        "with trend": np.where(plain > 0, plain * trend, plain),
        "recent bestsellers": by_item.recent.to_numpy(),
    }
    found = time_aware_lists(model, split, 3)
    assert list(found) == list(expected)
    for name, scores in expected.items():
        best = -np.sort(-np.where(history.isna(), scores, -np.inf))[:, :3]
        np.testing.assert_allclose(found[name].scores, best, rtol=1e-4, atol=1e-8)


def test_only_the_default_reference_on_a_split_with_times_has_an_envelope():
    timed = load(**split_log(log(), split="time")).split
    ordered = {"split": "leave-last-out", "path": {"path": "log", "ordered": True}}
    order = load(**split_log(log().drop(columns="time"), **ordered)).split
    assert len(fit_reference(timed, 10, 0).time_aware) == 3
    assert list(fit_reference(order, 10, 0).time_aware) == ["with recency"]
    assert not fit_reference(timed, 10, 0, "ease_tuned").time_aware
    assert load(**split_log(log())).split.times is None


def test_the_envelope_is_named_and_its_own_lists_are_not_above_it():
    evaluator = Evaluator(**split_log(log(), split="time"), k=10, metrics=["spade"])
    result = evaluator.evaluate({"ease": EASE(50)}, baselines=["ease_tuned", "recent_popularity"])
    assert (result.model_lift.set_index("algorithm").model_lift.drop("ease") <= 1).all()
    assert "envelope of Tuned EASE" in methods_paragraph(result.summary)
    assert "recent_popularity" in set(result.summary.checks.baselines.algorithm)


@pytest.mark.parametrize(
    ("one_each", "reference", "verdict"),
    [(False, None, "above"), (True, None, "needs times"), (True, "ease_tuned", "above")],
)
def test_without_times_only_a_random_split_can_be_above_the_default(one_each, reference, verdict):
    parts = generated.frames()
    if one_each:
        parts["test"] = parts["test"].groupby("user").sample(1, random_state=0)
    deep = generated.frame_of(generated.lists("random", 110))[["user", "item"]]
    oracle = pd.concat([parts["test"], deep]).drop_duplicates().groupby("user").item.agg(list)
    given = {"recs": {"m": oracle.to_dict()}, "reference": reference, "checks": False}
    result = evaluate(**parts, **given, k=10, metrics=["spade"])
    assert list(result.model_lift.verdict) == [verdict]
    assert (result.lift.verdict[0] == "needs times") == (verdict == "needs times")
    assert bool(said(result, "times-needed")) == (verdict == "needs times")
