"""`rerank`: a user's deep lists, planned for SPADE without their own test items."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from support import generated
from support.messages import codes, said

from spade_eval import InputError, SpadeOptions, evaluate, rerank
from spade_eval.cli.main import main
from spade_eval.metrics.geometry import full_planes

K, SPLIT = 5, generated.split()
DEEP = generated.recs("ease", k=60)["ease"]


@cache
def planned():
    return rerank(**generated.frames(), recs=DEEP, k=K, max_ndcg_loss=0.2)


def test_the_gain_and_the_cost_are_those_of_the_written_lists():
    result = planned()
    recs = {"before": DEEP, "after": result.lists.drop(columns="distance")}
    scored = evaluate(**generated.frames(), recs=recs, k=K, lift=False, checks=False)
    changes = result.changes.set_index("metric")
    for metric, row in changes.iterrows():
        assert [row.before, row.after] == pytest.approx([scored.value(n, metric) for n in recs])
    assert changes.change["spade"] > 0.1 and -0.25 < changes.change["ndcg"] < 0
    assert codes(result, "finding")[-1] == "other-serendipities"


def test_lists_come_from_the_deep_ones_and_carry_their_distances():
    lists = planned().lists
    assert list(lists) == ["user", "item", "rank", "distance"]
    assert len(lists.merge(DEEP, on=["user", "item"])) == len(lists) == K * len(SPLIT.users)
    distance = full_planes(SPLIT.train, SPLIT.history, SpadeOptions()).distance
    users, items = (pd.Index(ids.to_pylist()) for ids in (SPLIT.users, SPLIT.items))
    expected = distance[users.get_indexer(lists.user), items.get_indexer(lists.item)]
    np.testing.assert_allclose(lists.distance, expected)


def test_no_users_own_test_items_shape_their_list():
    frames, user = generated.frames(), SPLIT.users[7].as_py()
    others = DEEP[DEEP.user == user][["user", "item"]][20:]
    frames["test"] = pd.concat([frames["test"][frames["test"].user != user], others])
    before, after = planned().lists, rerank(**frames, recs=DEEP, k=K, max_ndcg_loss=0.2).lists
    assert before[before.user == user].equals(after[after.user == user])
    assert not before.equals(after)


def test_a_saved_plan_serves_users_without_test_items(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frames, untested = generated.frames(), SPLIT.users[:20].to_pylist()
    frames["test"] = frames["test"][~frames["test"].user.isin(untested)]
    cold = pd.DataFrame(
        {"user": "new", "item": list("987654321"), "rank": range(1, 10), "score": 0}
    )
    for name, table in (frames | {"recs": pd.concat([DEEP, cold])}).items():
        table.to_csv(f"{name}.csv", index=False)
    words = ["rerank", "--train", "train.csv", "--history", "history.csv", "--recs", "recs.csv"]
    learn = ["--test", "test.csv", "--k", "5", "--max-ndcg-loss", "20%", "--save-plan", "plan.json"]
    assert main([*words, *learn, "--out", "far.csv"]) == 0
    assert "95% interval" in capsys.readouterr().out
    assert main([*words, "--plan", "plan.json", "--out", "later.csv"]) == 0
    far, later = (
        pd.read_csv(name, dtype=str).set_index("user") for name in ("far.csv", "later.csv")
    )
    assert far.loc[untested].equals(later.loc[untested])
    assert list(far.item[untested]) != list(DEEP[DEEP.user.isin(untested)].query("rank <= 5").item)
    assert "".join(later.item["new"]) == "98765"
    for name in ("recs.csv", "test.csv"):
        assert main([*words, "--plan", "plan.json", "--out", name]) == 1
    assert len(pd.read_csv("test.csv")) == len(frames["test"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"test": None}, "give `test`"),
        ({"recs": DEEP[DEEP["rank"] <= 10]}, "nothing to choose from"),
        ({"test": generated.frames()["test"][:60]}, "too few to learn"),
        ({"max_ndcg_loss": 2}, "a share below 1"),
        ({"plan": __file__}, "not a plan"),
        ({"plan": __file__, "k": 3}, "its own k"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        rerank(**generated.frames() | {"recs": DEEP} | given)


def test_where_nothing_is_affordable_every_list_keeps_its_order():
    result = rerank(**generated.frames(), recs=DEEP, k=K, max_ndcg_loss=0)
    is_kept = list(result.lists.item) == list(DEEP.item[DEEP["rank"] <= K])
    assert is_kept == (result.plan.price is None) == bool(said(result, "no-reranking-found"))


def test_a_plan_that_reads_scores_needs_them():
    with pytest.raises(InputError, match="these have none"):
        rerank(**generated.frames(), recs=DEEP.drop(columns="score"), plan=planned().plan)
