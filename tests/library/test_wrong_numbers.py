"""Inputs that could pass for clean ones, and would then give a wrong number."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.build import frame, ranked
from support.files import FILES, NDCG, TRAIN, score_here, write
from support.messages import said

from spade_eval import File, InputError, Layout, evaluate
from spade_eval.cli.main import main
from spade_eval.datasets.formats import log, ready_split
from spade_eval.datasets.formats.source import Source

SPLIT = ["--train", "train.csv", "--test", "test.csv", "--recs", "m=recs.csv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path)
    return tmp_path


def run(k=2, metrics=("ndcg",), **given):
    """Text with a line break is the content of that argument's file."""
    given = {"train": "train.csv", "test": "test.csv", "recs": "recs.csv"} | given
    for name, content in given.items():
        if isinstance(content, str) and "\n" in content:
            given[name] = f"{name}.txt"
            with open(given[name], "w") as file:  # noqa: PTH123
                file.write(content)
    return evaluate(recs={"m": given.pop("recs")}, k=k, metrics=list(metrics), **given)


def read_log(folder, content, **settings):
    write(folder, {"log.csv": content})
    source = Source([], {"path": "log.csv", "needs_rating": False, "needs_time": False} | settings)
    return pa.concat_tables(log.interactions(source)).to_pandas(), source.notes


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("relevance", 2, 0),
        ("label", 1, -1),
        ("Clicked", "TRUE", "false"),
        ("is_click", "yes", "no"),
        ("rating", "1.0", "0.0"),
        ("rating", 1, -1),
        ("rating", 1, "\N{MINUS SIGN}1"),
    ],
)
def test_negatives_are_dropped_and_counted(folder, column, yes, no):
    content = f"user,item,{column}\nu1,b,{yes}\nu2,c,{no}\nu2,d,{yes}\n"
    result = run(test=content, k=1)
    assert result.value("m", "ndcg") == 0.5
    assert [(own["source"], own["rows"]) for own in said(result, "negatives-dropped")] == [
        ("test", 1)
    ]
    rows, notes = read_log(folder, content)
    assert list(rows.item) == ["b", "d"]
    assert notes[1].values["rows"] == 1


def test_a_label_that_means_something_else():
    assert (
        run(train=frame(TRAIN).assign(label=[f"studio {n}" for n in range(13)])).value("m", "ndcg")
        == NDCG
    )
    with pytest.raises(InputError, match="'label' holds 'hit', 'skip', so it may say which rows"):
        run(test="user,item,label\nu1,b,hit\nu2,d,skip\n")
    zeros = "user,item,label\nu1,b,0\nu2,d,0\n"
    with pytest.raises(InputError, match=r"none is a positive.*ignore_columns"):
        run(test=zeros)
    assert run(test=zeros, layout=Layout({"relevance": "none"})).value("m", "ndcg") == NDCG


def test_an_unnamed_column_of_0_and_1_needs_a_decision():
    test = "u1,b,1\nu2,c,0\nu2,d,1\n"
    with pytest.raises(InputError, match=r"column 3 holds '1', '0'.*relevance=3"):
        run(test=test, layout=Layout(header=False))
    assert run(test=test, layout=Layout({"relevance": 3}, header=False)).value("m", "ndcg") == NDCG


RATED = "user,item,rating\nu1,b,4\nu2,c,1\nu2,d,4.5\n"


def test_a_threshold_in_python_on_the_command_line_and_in_a_config(folder):
    assert run(test=RATED, threshold=4).value("m", "ndcg") == NDCG
    write(folder, {"test.csv": RATED})
    assert score_here([*SPLIT, "--threshold", "4"]) == {"m": NDCG}
    assert main(["explain", *SPLIT, "--threshold", "4", "--user", "u2", "--out", "why"]) == 0
    assert "dropped 1 row rated below 4" in (folder / "why" / "explain.html").read_text()
    source = Source([], {"train": "train.csv", "history": None, "test": "test.csv", "threshold": 4})
    assert ready_split.read_own_split(source)[0]["test"].items.ids.to_pylist() == ["b", "d"]


def test_without_a_threshold_only_ratings_above_zero_count_unasked():
    result = run(test=RATED + "u1,c,\n")
    assert result.value("m", "ndcg") == 1
    assert said(result, "no-threshold")
    with pytest.raises(InputError, match=r"from -3 to 4.5.*--threshold"):
        run(test=RATED.replace("c,1", "c,-3"))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"threshold": 4}, "no rating column"),
        ({"threshold": 4, "train": RATED, "test": File("rated.txt", header=False)}, "column 3 may"),
        ({"threshold": 9, "test": RATED}, "the highest is 4.5"),
        ({"threshold": "high", "test": RATED}, "must be a number"),
    ],
)
def test_a_threshold_that_cannot_work(folder, given, message):
    write(folder, {"rated.txt": "u3,d,2\n"})
    with pytest.raises(InputError, match=message):
        run(**given)


@pytest.mark.parametrize("padding", ["-1,-3.4028235e38", "-1,", "e,-3.4028235e38", "[PAD],-inf"])
def test_padding_is_as_good_as_absent(padding):
    short, metrics = "user,item,score\nu1,b,0.9\nu2,c,0.8\n", ("novelty", "unexpectedness")
    padded = run(recs=short + f"u1,{padding}\nu2,{padding}\n" * 3, metrics=metrics)
    pd.testing.assert_frame_equal(padded.metrics, run(recs=short, metrics=metrics).metrics)
    assert {"rows": 6, "algorithm": "m"} in said(padded, "padding-dropped") + said(
        padded, "masked-scores-dropped"
    )


def test_minus_one_is_an_item_where_the_split_has_it():
    assert run(test=frame({"u1": [-1]}), recs=ranked({"u1": [-1]})).value("m", "ndcg") == 1


@pytest.mark.parametrize(("usual", "other"), [("22", "022"), ("11", "11.0"), ("b7", "B7")])
@pytest.mark.parametrize("where", ["test", "history", "recs", "features"])
def test_two_spellings_of_an_item_are_an_error(usual, other, where):
    own = {part: other if part == where else usual for part in ("test", "recs", "features")}
    with pytest.raises(InputError, match="two spellings") as error:
        run(
            train=frame({"t": ["a", usual]}),
            history=frame({"u": "a", "w": [other if where == "history" else "a"]}),
            test=frame({"u": [own["test"], "z"]}),
            recs=ranked({"u": [own["recs"], "a"]}),
            features=pd.DataFrame({"item": ["a", own["features"]], "genre": "x"}),
        )
    assert repr(usual) in str(error.value) and repr(other) in str(error.value)


def test_two_spellings_of_a_user_are_an_error():
    train = frame({"1": "a", "2": "ab", "3": "ab"})
    for test, listed in (("01", "01"), ("1", "1.0")):
        with pytest.raises(InputError, match=r"user id in two spellings.*'1'"):
            run(
                train=train,
                test=frame({test: "b", "2": "c"}),
                recs=ranked({listed: "b", "2": "c"}),
            )


def test_ids_that_are_both_in_train_stay_distinct():
    train = frame({"t": ["007", "7", "a", "A", "b"], "u": "a"})
    result = run(train=train, test=frame({"u": ["7", "B"]}), recs=ranked({"u": ["007", "b"]}))
    assert result.value("m", "ndcg") == 0


def test_ties_favour_no_id_and_do_not_depend_on_row_order():
    users = [f"v{n}" for n in range(400)]
    given = {"train": frame(TRAIN | dict.fromkeys(users, "a")), "k": 1}
    tied = frame(dict.fromkeys(users, "bcde")).assign(score=1)
    for item in "be":
        test = frame(dict.fromkeys(users, item))
        result = run(**given, test=test, recs=tied)
        assert result.value("m", "ndcg") == pytest.approx(0.25, abs=0.06)
    assert run(**given, test=test, recs=tied[::-1]).per_user.equals(result.per_user)
    assert said(result, "tied-scores")[0]["lists"] == 400


@pytest.mark.parametrize("values", [(0.91, 0.42, 0.77, 0.13), (91, 42, 77, 13)])
def test_scores_named_as_ranks(values):
    recs = "u1\tb\t{}\nu1\tc\t{}\nu2\td\t{}\nu2\tc\t{}\n".format(*values)
    with pytest.raises(InputError, match=r"--read recs.txt score=3"):
        run(recs=recs, layout=Layout({"rank": 3}, header=False))
    own, shared = File("recs.txt", columns={"score": 3}), Layout({"rank": 3}, header=False)
    assert run(recs=own, layout=shared, k=1).value("m", "ndcg") == 1


def test_ranks_in_any_row_order_are_ranks():
    for rows in ([3, 1, 0, 2], [1, 0, 3, 2]):
        recs = pd.read_csv("recs.csv").iloc[rows].rename(columns={"rank": "place"})
        assert run(recs=recs, layout=Layout({"rank": "place"})).value("m", "ndcg") == NDCG


def test_ranks_named_as_scores():
    with pytest.raises(InputError, match=r"--read recs.txt rank=3"):
        run(recs=FILES["recs.csv"].split("\n", 1)[1], layout=Layout({"score": 3}, header=False))
    own, shared = File("recs.txt", columns={"rank": 3}), Layout({"score": 3}, header=False)
    assert run(recs=own, layout=shared).value("m", "ndcg") == NDCG


MANY = {f"v{n}": "bc" for n in range(10)}
MANY_SPLIT = {
    "train": frame(TRAIN | dict.fromkeys(MANY, "a")),
    "test": frame(dict.fromkeys(MANY, "c")),
}


def test_ranks_that_put_the_lowest_score_first():
    recs = ranked(MANY).assign(score=[0.1, 0.9] * 10)
    with pytest.raises(InputError, match=r"lowest score comes first.*'rank': 'none'"):
        run(**MANY_SPLIT, recs=recs)
    assert run(**MANY_SPLIT, recs=recs, layout=Layout({"rank": None}), k=1).value("m", "ndcg") == 1


TWO = "algorithm,user,item,score\nA,u1,b,0.9\nA,u2,d,0.9\nB,u1,c,5\nB,u2,c,5\n"


def test_several_algorithms_in_a_file(folder):
    write(folder, {"recs.csv": TWO})
    assert score_here(SPLIT) == {"A": 1, "B": 0}
    assert score_here([*SPLIT[:4], "--recs", "B=recs.csv"]) == {"B": 0}
    assert list(score_here([*SPLIT, "n=recs.csv"])) == ["m.A", "m.B", "n.A", "n.B"]


def test_mixed_runs_under_another_column_name():
    recs = pd.concat([frame(MANY).assign(score=np.arange(20) + n, trial=n) for n in (1, 2)])
    with pytest.raises(InputError, match=r"two scores.*--algorithm-column"):
        run(**MANY_SPLIT, recs=recs)
    result = run(**MANY_SPLIT, recs=recs, layout=Layout({"algorithm": "trial"}))
    assert set(result.metrics.algorithm) == {"1", "2"}


def test_a_model_column_in_a_blended_list_needs_a_decision():
    recs = pd.read_csv("recs.csv").assign(model=["knn", "pop"] * 2)
    with pytest.raises(InputError, match="one algorithm or several"):
        run(recs=recs)
    assert run(recs=recs, layout=Layout({"algorithm": "none"})).value("m", "ndcg") == NDCG


def test_a_point_that_could_group_thousands():
    recs = "user;item;score\nu1;b;1.200\nu1;c;950\n"
    with pytest.raises(InputError, match=r"line 2: the point in the score '1\.200'"):
        run(recs=recs)
    assert run(recs=recs.replace("950", "950.0"), k=1).value("m", "ndcg") == 0


def test_facts_are_an_embedding_only_if_chosen():
    facts = "item,length,width\na,3,4\nb,4,3\nc,3,4\n"
    with pytest.raises(InputError, match=r"not named alike.*--embedding-column"):
        run(features=facts)
    layout = Layout({"embedding": ["length", "width"]})
    result = run(
        features=facts, layout=layout, recs=ranked({"u1": "b"}), metrics=["content_distance"]
    )
    assert result.value("m", "content_distance", 1) == pytest.approx(1 - 24 / 25)


@pytest.mark.parametrize("date", ["date", "order_date", "Day"])
def test_a_date_beside_a_time_needs_a_decision(folder, date):
    content = f"user,item,{date},time\nu,a,2024-01-05,231500\nu,b,2024-03-05,80000\n"
    with pytest.raises(InputError, match=f"'{date}' and 'time' could each be the time"):
        read_log(folder, content, needs_time=True)
    rows, _ = read_log(folder, content, needs_time=True, columns={"time": date})
    assert list(rows.time) == [1704412800, 1709596800]


def test_ignored_columns_without_a_header_are_named():
    result = run(test="u1 b e\nu2 d e\n", layout=Layout(header=False))
    assert {"source": "test", "columns": {"user": "1", "item": "2"}, "ignored": ["3"]} in said(
        result, "columns-read"
    )


def test_the_first_day_of_the_calendar(folder):
    content = "user,item,date\nu,a,0001-01-01\nu,b,1970-01-02\n"
    if pd.__version__ < "3":
        with pytest.raises(InputError, match="line 2: '0001-01-01'"):
            read_log(folder, content, needs_time=True)
    else:
        assert list(read_log(folder, content, needs_time=True)[0].time) == [-719162 * 86400, 86400]


def test_a_layout_as_a_dict():
    test = "who,item\nu1,b\nu2,d\n"
    assert run(test=test, layout={"columns": {"user": "who"}}).value("m", "ndcg") == NDCG
    for layout in ({"colums": {}}, {"user": "who"}, {"columns": "who"}, {"header": "no"}, "csv"):
        with pytest.raises(InputError, match=r"columns|header|Layout"):
            run(layout=layout)
