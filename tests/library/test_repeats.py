"""Users who take items again: lists keep their history items, and such test pairs count."""

import numpy as np
import pandas as pd
import pytest
from support.build import EXAMPLE, frame, ranked
from support.messages import said

from spade_eval import Evaluator, File, InputError, evaluate, split_log
from spade_eval.cli.main import main
from spade_eval.inputs.loading import load
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import gather_scores, score_lists, score_shard
from spade_eval.models.ease import EASE
from spade_eval.report.document import number

# u1 has abc, u2 abd and u3 acd. So u1 has a repeat and a new item, u2 a repeat, and u3 a new item.
TEST = {"u1": "ae", "u2": "b", "u3": "f"}
LISTS = {"u1": "abe", "u2": "cbe", "u3": "bef"}


def scored(lists=LISTS, test=TEST, **options):
    recs = {"m": ranked(lists)}
    return evaluate(train=frame(EXAMPLE), test=frame(test), recs=recs, k=3, lift=False, **options)


def test_accuracy_is_that_of_the_lists_as_given():
    result, third = scored(repeats=True), 1 / np.log2(3)
    assert result.value("m", "ndcg") == pytest.approx((1.5 / (1 + third) + third + 0.5) / 3)
    assert result.value("m", "precision") == pytest.approx(4 / 9)
    assert result.value("m", "repeat_share") == pytest.approx(3 / 9)
    assert [own["pairs"] for own in said(result, "repeats-kept")] == [2]
    assert not said(result, "history-items-removed")


def test_each_recall_is_over_the_users_who_have_that_kind():
    result = scored(LISTS | {"u2": "cef", "u3": "bea"}, repeats=True)
    assert result.value("m", "recall_repeat") == result.value("m", "recall_new") == 1 / 2
    assert result.value("m", "recall") == pytest.approx(1 / 3)


@pytest.mark.parametrize("metric", ["spade", "serendipity_cosine"])
def test_a_repeat_is_no_hit_for_serendipity_and_keeps_its_place(metric):
    # The same new hits in the same places, beside misses that nobody has had.
    new_only = scored({"u1": "dfe", "u3": "bef"}, {"u1": "e", "u3": "f"})
    assert new_only.value("m", metric) > 0
    assert scored(repeats=True).value("m", metric) == pytest.approx(
        new_only.value("m", metric) * 2 / 3
    )


def test_a_pair_in_train_is_a_repeat_even_if_the_history_lacks_it():
    given = {"history": frame({"u1": "bc"}), "test": {"u1": "ae"}, "lists": {"u1": "a"}}
    result = scored(**given, repeats=True)
    assert (result.value("m", "recall_repeat"), result.value("m", "spade")) == (1, 0)


@pytest.mark.parametrize("lists", [{"u1": ["a", "e"]}, EASE()])
def test_drop_seen_removes_from_a_list_all_that_it_drops_from_test(lists):
    given = {"train": frame(EXAMPLE), "history": frame({"u1": "bc"}), "test": frame({"u1": "ae"})}
    evaluator = Evaluator(**given, drop_seen=True, k=3, lift=False)
    shown = evaluator.evaluate({"m": lists}).summary.examples.users[0].lists[0]
    titles = [entry.title for entry in shown.entries]
    assert "e" in titles and "a" not in titles


def test_the_gate_does_not_take_the_lift_of_items_that_nobody_is_shown():
    recs = dict.fromkeys("ab", ranked(LISTS))
    given = {"train": frame(EXAMPLE), "test": frame(TEST), "repeats": True}
    with pytest.raises(InputError, match="recall_new"):
        evaluate(**given, recs=recs, gate="a", gate_on="lift")
    assert evaluate(**given, recs=recs, gate="a", gate_on="recall_new", checks=False).passed


def test_the_error_offers_repeats_first_and_both_remedies_work():
    with pytest.raises(InputError, match=r"--repeats.*--drop-seen"):
        scored()
    assert scored(repeats=True).value("m", "recall") == 1
    dropped = scored(drop_seen=True)
    assert dropped.value("m", "mrr") == pytest.approx((1 + 1 / 3) / 2)
    assert "repeat_share" not in set(dropped.metrics.metric)
    with pytest.raises(InputError, match="choose one"):
        scored(repeats=True, drop_seen=True)


def test_a_test_of_nothing_but_repeats_has_accuracy_and_no_lift():
    given = {"train": frame(EXAMPLE), "test": frame({"u1": "a", "u2": "b"}), "repeats": True}
    result = evaluate(**given, recs={"m": {"u1": ["a"], "u2": ["b"]}}, k=1)
    assert (result.value("m", "ndcg"), result.value("m", "spade")) == (1, 0)
    assert result.summary.lift.empty


@pytest.fixture(scope="module")
def shop():
    """Users of 8 tastes who often buy an item again. A row's number is its time."""
    rng = np.random.default_rng(0)
    users = rng.integers(300, size=9_000)
    items = (users % 8 * 25 + rng.geometric(0.06, len(users))) % 200
    log = pd.DataFrame({"user": users, "item": items, "time": np.arange(len(users))})
    return {"train": log[:8_400], "test": log[8_400:]}


def test_both_lifts_are_those_of_drop_seen(shop):
    shop = shop | {"history": shop["train"][3_000:]}
    rng = np.random.default_rng(1)
    bought = pd.crosstab(shop["train"].user, shop["train"].item)
    scores = bought.groupby(bought.index % 8).transform("mean") + rng.random(bought.shape) / 9
    table = scores.stack().rename("score").reset_index()
    array = File(scores.to_numpy(), users=scores.index, items=scores.columns)
    recs = {"table": table, "array": array, "model": EASE(l2=5)}
    groups = pd.DataFrame({"user": range(300), "group": np.arange(300) % 2})
    given = shop | {"recs": recs, "k": 5, "metrics": ["spade"], "groups": groups}
    kept, dropped = (evaluate(**given, **{key: True}).summary for key in ("repeats", "drop_seen"))
    for name in recs:
        assert kept.comparison.values("repeat_share", 5)[name] > 0.1
    for name in ("lift", "model_lift", "curve"):
        pd.testing.assert_frame_equal(getattr(kept, name), getattr(dropped, name))
    lifts = (s.segments.query("metric == 'spade_lift'").value.tolist() for s in (kept, dropped))
    assert next(lifts) == pytest.approx(next(lifts))
    assert "new items" in kept.settings["Reference of the lift"]
    alone = Evaluator(**shop, k=5, metrics=["spade"], repeats=True).score(table)
    assert alone["spade_lift"] == pytest.approx(dropped.lift.spade_lift[0])


def test_the_checks_expect_of_random_lists_what_they_score(shop):
    evaluator = Evaluator(**shop, k=30, table_k=30, metrics=["spade"], repeats=True, lift=False)
    rng = np.random.default_rng(2)
    users, items = evaluator.users, evaluator.items
    drawn = [
        File(rng.random((len(users), len(items))), users=users, items=items) for _ in range(40)
    ]
    found = pd.DataFrame(map(evaluator.score, drawn))
    table = evaluator.evaluate({"m": drawn[0]}).summary.checks.baselines
    for row in table.query("algorithm == 'random'").itertuples():
        assert abs(found[row.metric].mean() - row.value) < 3 * found[row.metric].sem()


def test_the_split_by_time_keeps_repeats_and_changes_nothing_else(shop):
    log, how = pd.concat(shop.values()), {"split": "time", "cutoff": 8_400, "core": 1}
    kept, plain = split_log(log, **how, repeats=True), split_log(log, **how)

    def pairs(table):
        return set(zip(table.user.astype(int), table.item.astype(int), strict=True))

    assert pairs(kept["test"]) == pairs(shop["test"])
    assert pairs(plain["test"]) == pairs(shop["test"]) - pairs(shop["train"])
    assert len(kept["train"]) == len(shop["train"])  # so that buy_again can count
    pd.testing.assert_frame_equal(kept["train"].drop_duplicates(ignore_index=True), plain["train"])
    with pytest.raises(InputError, match="split: time"):
        split_log(log, repeats=True)


def test_explain_marks_what_the_user_had_before(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, table in {"train": frame(EXAMPLE), "test": frame(TEST), "m": ranked(LISTS)}.items():
        table.to_csv(f"{name}.csv", index=False)
    words = "explain --train train.csv --test test.csv --recs m.csv --user u1 --k 3 --out o"
    assert not main([*words.split(), "--repeats"])
    spade = scored(test={"u1": "ae"}, repeats=True).value("m", "spade")
    assert f"2 hits (1 repeat), SPADE {number(spade)}, NDCG 0.9197" in capsys.readouterr().out
    assert (tmp_path / "o" / "explain.html").read_text().count("had before") == 2


def test_shards_and_blocks_change_no_value(shop, monkeypatch):
    split = load(**shop, repeats=True).split
    context, lists, metrics = Context(split), EASE().lists_for(split, 5), ["spade", "ndcg"]
    whole = score_lists(context, lists, metrics)
    monkeypatch.setattr("spade_eval.metrics.base.BLOCK_SLOTS", 35)
    shards = [score_shard(context, lists, metrics, n, 3) for n in range(3)]
    assert gather_scores(context, lists, metrics, shards).at(5) == whole.at(5)
    assert len(whole.at(5)) == 5
