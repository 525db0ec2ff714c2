"""Small inputs on which evaluation tools have gone wrong."""

import numpy as np
import pandas as pd
import pytest
from support.build import EXAMPLE, frame, ranked, score
from support.messages import said

from spade_eval import InputError, evaluate


def test_a_user_without_a_list_scores_zero():
    result = score({"v": "a", "w": "b"}, {"v": "a"}, k=1)
    assert [result.value("m", metric) for metric in ("precision", "recall", "ndcg")] == [0.5] * 3
    assert said(result, "no-list") == [{"users": 1, "algorithm": "m"}]
    n_users = result.metrics.set_index("metric").n_users
    assert (n_users["ndcg"], n_users["novelty"]) == (2, 1)


def test_a_user_without_test_items_is_ignored():
    result = score({"v": "a"}, {"v": "a", "w": "b"}, history={"w": "c"}, k=1)
    assert result.metrics.set_index("metric").loc["precision", ["value", "n_users"]].tolist() == [
        1,
        1,
    ]
    assert said(result, "list-without-test") == [{"users": 1, "algorithm": "m"}]


def test_padding_is_not_an_item():
    assert score({"v": "0"}, {"v": "a"}, train={"t": "0a"}, k=3).value("m", "hit_rate") == 0


def test_a_short_list_is_divided_by_k():
    result = score({"v": "b"}, {"v": "ab"}, k=5)
    assert result.value("m", "ndcg") == pytest.approx(0.6309, abs=1e-4)
    assert result.value("m", "precision") == 0.2
    assert said(result, "short-lists") == [{"lists": 1, "k": 5, "algorithm": "m"}]


def test_the_ideal_list_is_cut_at_k():
    result = score({"v": "abc"}, {"v": "ab"}, k=2)
    assert (result.value("m", "ndcg"), result.value("m", "recall")) == (1, 2 / 3)


def test_repeated_pairs_count_once():
    result = score({"v": "aab"}, {"v": "a"}, train={"t": "aab", "s": "b"}, k=1)
    assert (result.value("m", "recall"), result.value("m", "novelty")) == (0.5, 1)
    assert {"pairs": 1, "source": "test"} in said(result, "repeated-pairs")


def test_a_repeated_list_item_is_removed():
    result = score({"v": "b"}, {"v": "aab"}, k=2)
    assert result.value("m", "mrr") == 0.5
    assert said(result, "repeated-items-removed") == [{"items": 1, "algorithm": "m"}]


@pytest.mark.parametrize("seven", [7, 7.0])
def test_a_number_in_parquet_matches_its_text_in_csv(tmp_path, seven):
    frame({"v": [seven]}).to_parquet(tmp_path / "test.parquet")
    (tmp_path / "recs.csv").write_text("user,item,rank\nv,7,1\n")
    result = evaluate(
        train=frame(EXAMPLE), test=tmp_path / "test.parquet", recs={"m": tmp_path / "recs.csv"}, k=1
    )
    assert result.value("m", "precision") == 1


def test_floats_too_large_to_be_ids_are_refused():
    with pytest.raises(InputError, match="lose digits"):
        score({"v": [2.0**60]}, {"v": "a"})


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"v": "012a"}, "3 of its 4 items are not in the catalogue. It has '0', '1', '2'; .* 'a'"),
        (
            {"0": "a", "1": "a", "v": "a"},
            "2 of its 3 users are not test users. It has '0', '1'; test has 'v'",
        ),
        ({"u1": "d", "u2": "c"}, "another split"),
    ],
)
def test_ids_that_do_not_match_are_an_error(lists, message):
    with pytest.raises(InputError, match=message):
        score({"v": "a"}, lists)


def test_a_few_unknown_items_keep_their_rank():
    result = score({"v": "b", "w": "c"}, {"v": "az", "w": "bc"}, train={"t": "abc", "s": "a"}, k=2)
    assert (result.value("m", "coverage"), result.value("m", "precision")) == (1, 0.25)
    assert result.per_user.query("user == 'v' and k == 2").novelty.item() == 0
    assert said(result, "unknown-items") == [{"items": 1, "algorithm": "m"}]
    assert score({"v": "b"}, {"v": "zbc"}, k=2).value("m", "mrr") == 0.5


def test_history_is_removed_before_the_cut():
    result = score({"v": "b"}, {"v": "ab"}, history={"v": "a"}, k=1)
    assert result.value("m", "precision") == 1
    assert said(result, "history-items-removed") == [{"items": 1, "algorithm": "m"}]
    by_score = frame({"v": "dcba"}).assign(score=[1, 2, 3, 4])
    assert score({"v": "cd"}, by_score, history={"v": "ab"}, k=2).value("m", "precision") == 1


@pytest.mark.parametrize(
    ("user", "history", "part"), [("v", {"v": "ab"}, "history"), ("u1", {}, "train")]
)
def test_a_leak_is_an_error(user, history, part):
    with pytest.raises(InputError, match=rf"leaks into {part}: 2 .*\('{user}', 'a'\)"):
        score({user: "abf"}, {user: "f"}, history=history)


@pytest.mark.parametrize("history", [{}, {"w": "z"}], ids=["empty", "unrelated"])
def test_a_user_without_a_plane_is_left_out_of_spade_alone(history):
    result = score(
        {"v": "bc", "w": "f"}, {"v": "acb", "w": "af"}, history={"v": "e"} | history, k=3
    )
    at_3 = result.metrics.query("k == 3").set_index("metric")
    assert at_3.value["spade"] == at_3.value["hit_distance"] == pytest.approx(5 / 12)
    assert (at_3.n_users["spade"], at_3.n_users["ndcg"]) == (1, 2)
    assert list(result.summary.top_hits.user) == ["v", "v"]
    assert said(result, "no-usable-history") == [{"users": 1}]


def test_without_any_plane_there_is_no_spade_but_a_report(tmp_path):
    result = score({"v": "f"}, {"v": "af"}, k=2)
    with pytest.raises(InputError, match="no user has a history"):
        result.value("m", "spade")
    assert result.value("m", "unexpectedness") == 0.5
    assert "1 test user with an empty history" in result.save(tmp_path).read_text()


def test_an_item_that_does_not_exist_earns_nothing():
    arguments = {"test": {"v": "bc"}, "history": {"v": "e"}, "k": 3}
    with_unknown, short = (score(lists={"v": own}, **arguments) for own in ("cbz", "cb"))
    pd.testing.assert_frame_equal(with_unknown.metrics, short.metrics)


def test_without_history_it_is_the_users_train_rows():
    arguments = {"train": frame(EXAMPLE), "test": frame({"u6": "bc"}), "k": 2}
    # Lists for every train user are usual in such a split.
    recs = {"m": ranked({"u6": "acb", "u1": "d", "u2": "c"})}
    explicit = evaluate(**arguments, history=frame({"u6": "ae"}), recs=recs)
    pd.testing.assert_frame_equal(evaluate(**arguments, recs=recs).metrics, explicit.metrics)
    assert explicit.value("m", "precision") == 1


def test_a_forgotten_history_is_an_error():
    test = {f"v{i}": "a" for i in range(12)}
    with pytest.raises(InputError, match=r"no test user is in train.*as the history"):
        evaluate(train=frame(EXAMPLE), test=frame(test), recs={"m": ranked(test)})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"score": [1, np.nan]}, "row 2: the score is missing, NaN"),
        ({"rank": [1, 1]}, "row 2: user 'v' has two different items at rank 1"),
        ({"rank": [1, 2], "item": ["a", None]}, "row 2: the item id is missing"),
        ({}, "no rank or score column"),
    ],
)
def test_bad_lists(columns, message):
    with pytest.raises(InputError, match=message):
        score({"v": "a"}, frame({"v": "ab"}).assign(**columns))


def test_gaps_in_ranks_are_closed_and_reported():
    result = score({"v": "b"}, frame({"v": "ab"}).assign(rank=[0, 7]), k=2)
    assert result.value("m", "mrr") == 0.5
    assert said(result, "rank-gaps-closed") == [{"lists": 1, "algorithm": "m"}]


def test_lists_named_popularity_do_not_replace_the_default_primitive():
    recs = {"popularity": ranked({"u7": "c"})}
    arguments = {"train": frame(EXAMPLE), "test": frame({"u7": "c"}), "recs": recs, "k": 1}
    assert evaluate(**arguments).value("popularity", "serendipity") == 1
    assert evaluate(**arguments, primitive="popularity").value("popularity", "serendipity") == 0


def test_ranks_decide_over_scores_and_that_is_reported():
    result = score({"v": "a"}, ranked({"v": "ab"}).assign(score=[1, 2]), k=1)
    assert result.value("m", "precision") == 1
    assert said(result, "ranks-against-scores") == [{"lists": 1, "algorithm": "m"}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["serendipty"]}, "'serendipty'; did you mean 'serendipity'"),
        ({"primitive": "popular"}, "did you mean 'popularity'"),
        ({"k": 1001}, "from 1 to 1,000"),
        ({"k": 5, "table_k": 6}, "from 1 to 5"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        score({"v": "a"}, {"v": "a"}, **options)


def test_frames_of_every_kind_are_read_and_left_unchanged():
    expected = score({"v": ["7"]}, {"v": ["a", "7"]}, k=2).metrics
    mixed = ranked({"v": ["a", 7]})
    for recs in (mixed, mixed.astype({"item": str}).astype("category"), mixed.set_index("user")):
        before = recs.copy()
        pd.testing.assert_frame_equal(score({"v": [7]}, recs, k=2).metrics, expected)
        pd.testing.assert_frame_equal(recs, before)
