"""Ordinary columns are ignored. One that may change the numbers gets a question, and an answer."""

import io
import re
import shlex
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support.messages import codes, said
from support.shop import NDCG, RECS, TEST, TRAIN, WAYS, in_python, place

from spade_eval import File, InputError, Layout
from spade_eval.cli.inputs import given_inputs
from spade_eval.cli.main import build_parser
from spade_eval.inputs.exclusions import read_masks
from spade_eval.inputs.lists import LIST_COLUMNS
from spade_eval.inputs.reader import Inputs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def beside(text, **columns):
    rows = pd.read_csv(io.StringIO(text))
    return rows.assign(**{k: list(islice(cycle(v), len(rows))) for k, v in columns.items()})


def csv(text, **columns):
    return beside(text, **columns).to_csv(index=False)


def pairs(source, name="test", **layout):
    found = Inputs(Layout(**layout)).pairs(source, name)
    users, items = (own.ids.take(own.codes).to_pylist() for own in (found.users, found.items))
    return [f"{user},{item}" for user, item in zip(users, items, strict=True)]


def advice(error, choice):
    """The first or the last remedy of an error, as a command's words and as a config's settings."""
    found = re.findall(r"`(--read [^`]*)`, or with (.*?) beside", str(error.value))
    words, keys = found[choice]
    return words, yaml.safe_load(keys.replace("` and `", "\n").strip("`"))


def from_command(words, train="train.csv", test="test.csv"):
    command = f"score --out o --train {train} --test {test} --recs m=recs.csv {words}"
    return given_inputs(build_parser().parse_args(shlex.split(command)))


HARMLESS = {
    "device": ["phone", "desktop", "watch"],
    "deviceType": [0, 1, 2],
    "channel": ["paid search", "email", "click and collect"],
    "purchase_channel": ["web", "app"],
    "store": ["Reading", "Leeds"],
    "store_id": [0, 1],
    "weekday": ["Mon", "Sat", "Sun"],
    "day_of_week": [0, 3, 6],
    "hour": [0, 9, 23],
    "order_hour_of_day": [0, 9, 23],
    "month": ["Jan", "May"],
    "country": ["NO", "SE", "NA"],
    "region": ["north", "south"],
    "language": ["no", "en"],
    "currency": ["EUR", "USD"],
    "gender": ["F", "M"],
    "age": [0, 25, 61],
    "session_id": [0, 0, 1, 2],
    "sessionid": ["s1", "s2"],
    "order_id": [1700000001, 1700000002],
    "event_id": range(100),
    "event_date": [20240105, 20240106],
    "event_time": ["2024-01-05 10:00", "2024-01-06 11:30"],
    "click_time": ["2024-01-05 10:00", "2024-01-06 11:30"],
    "first_visit": ["10 Jan 2020", "20 May 2021", "30 May 2021"],
    "price": [0, 10, 25],
    "unit price": ["10,20", "30,40"],
    "discount": [0, 0, 15],
    "quantity": [1, 2, 6],
    "plays": [1, 40, 3],
    "position": [0, 1, 2],
    "page": ["home", "search", "cart"],
    "browser": ["Firefox", "Safari"],
    "os": ["iOS", "Android"],
    "app_version": ["1.2.10", "2.0.1"],
    "referrer": ["direct", "", "share"],
    "payment_type": ["card", "cash"],
    "ab_group": ["control", "treatment"],
    "season": ["winter", "summer"],
    "weather": ["rain", "sun"],
    "segment": ["new", "returning"],
    "colour": ["red", "blue"],
    "size": ["10 x 20", "30 x 40"],
    "genre": ["Action", "Play"],
    "tag_ids": ["[10, 20, 30]", "[20, 40]"],
    "latitude": [-33.9, 0.0, 51.5],
    "tz_offset": [-5, 0, 2],
    "review": ["I'd buy it again", "No. Not for me", "Fine, at 10 or 20 euros"],
    "line": range(100),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_an_ordinary_column_is_ignored(name):
    for text in (TRAIN, TEST):
        rows = beside(text, **{name: HARMLESS[name]})
        rows.to_csv("rows.csv", index=False)
        assert pairs("rows.csv") == pairs(rows) == text.split()[1:]


def test_ordinary_columns_change_no_number_in_any_file():
    files = {"train.csv": TRAIN, "test.csv": TEST, "recs.csv": RECS}
    ordinary = {name: own for name, own in HARMLESS.items() if name != "position"}
    result, _ = in_python(place({k: csv(v, **ordinary) for k, v in files.items()}), {}, {})
    assert result.value("m", "ndcg", 3) == NDCG
    assert codes(result, "warning") == []


# The first three rows count.
SHOWN = f"{TEST}1,30\n3,40\n5,10\n"
OUTCOMES = {
    "is_read": ([True, False], "true"),
    "Purchased": (["yes", "no"], "yes"),
    "converted": ([1, None], "1"),
    "bought": (["1", "NA"], "1"),
    "skipped": ([0, 1], "0"),
    "isReturned": (["N", "Y"], "N"),
    "y": ([1, 0], "1"),
    "in stock": ([1, 0], "1"),
    "event": (["a", "b"], "a"),
    "eventType": ([4, 1], "4"),
    "action_id": ([2, 0], "2"),
    "type": (["购买", "浏览"], "购买"),
    "order_status": (["delivered", "lost"], "delivered"),
    "what": (["addtocart", "pageview"], "addtocart"),
    "page": (["checkout", "view"], "checkout"),
    "vote": (["up", "down"], "up"),
    "shelf": (["read", "later"], "read"),
    "signal": (["click", ""], "click"),
    "label": (["hit", "miss"], "hit"),
    "units_sold": ([3, None], "3"),
    "n_clicks": ([4, 0], None),
    "playCount": ([120, 0], None),
    "watch_time": ([12.5, 0.0], None),
    "dwell": ([0.5, 0.0], None),
    "Quantity": ([6, -6], None),
    "clicks_per_day": ([2, 0], None),
    "revenue": ([9.99, 0.0], None),
    "anzahl": ([2, 0], None),
}


@pytest.mark.parametrize("name", OUTCOMES)
def test_both_answers_about_a_possible_outcome_can_be_followed(name):
    (yes, no), positive = OUTCOMES[name]
    rows = beside(SHOWN, **{name: [yes] * 3 + [no] * 3})
    rows.to_csv("test.csv", index=False)
    with pytest.raises(InputError, match=name) as error:
        pairs("test.csv")
    words, settings = advice(error, 0)
    assert ("positive" in settings) == (positive is not None)
    settings |= {"positive": positive}
    assert pairs({"path": "test.csv"} | settings) == TEST.split()[1:]
    assert pairs(from_command(words.replace("A,B", str(positive)))["test"]) == TEST.split()[1:]
    words, settings = advice(error, -1)
    assert pairs({"path": "test.csv"} | settings) == SHOWN.split()[1:]
    assert pairs(from_command(words)["test"]) == SHOWN.split()[1:]
    with pytest.raises(InputError, match=name) as error:
        pairs(rows, "train")
    ignore = re.findall(r"`(.*?)`", str(error.value))[-1]
    assert pairs(eval(f"File(rows, {ignore})"), "train") == SHOWN.split()[1:]
    lists = beside(RECS, **{name: [yes, no]})
    assert Inputs(Layout()).table(lists, "lists", LIST_COLUMNS).ignored == [name]


def test_a_column_named_for_events_may_hold_many_kinds():
    rows = pd.DataFrame({"user": range(90), "item": range(90)})
    with pytest.raises(InputError, match="event_name"):
        pairs(rows.assign(event_name=[f"kind {n % 30}" for n in range(90)]))
    assert len(pairs(rows.assign(feedback=[f"text {n}" for n in range(90)]))) == 90


def test_a_count_with_many_values_is_asked_about():
    rows = pd.DataFrame({"user": range(3000), "item": 7, "watch_time": range(3000)})
    rows.assign(watch_time=rows.watch_time / 7).to_parquet("test.parquet")
    with pytest.raises(InputError, match="watch_time") as error:
        pairs("test.parquet")
    assert len(pairs({"path": "test.parquet"} | advice(error, 0)[1])) == 2999


def test_beside_a_rating_only_outcomes_are_asked_about():
    flags = [1, 1, 1, 0, 0, 0]
    rated = {"rating": [4, 5], "is_mobile": flags, "verified_purchase": flags, "votes": [0, 7]}
    assert len(pairs(beside(SHOWN, **rated))) == 6
    Path("test.csv").write_text(csv(SHOWN, **rated, is_read=flags))
    with pytest.raises(InputError, match="'is_read'") as error:
        pairs("test.csv")
    assert pairs(from_command(advice(error, 0)[0].replace("A,B", "1"))["test"]) == TEST.split()[1:]


def test_train_shows_that_a_flag_describes_the_user():
    train = pd.DataFrame([(u, i, u % 2) for u in range(6) for i in range(3)])
    train = train.set_axis(["user", "item", "is_member"], axis=1)
    test = train.drop_duplicates("user").assign(item=9)
    assert len(Inputs(Layout()).parts({"train": train, "test": test}, None)["test"]) == 6
    with pytest.raises(InputError, match="is_member"):
        pairs(test)
    for name, rows in {"train.csv": train, "test.csv": test}.items():
        rows.to_csv(name, index=False, header=False)
    with pytest.raises(InputError, match=r"test\.csv: column 3"):
        Inputs(Layout(header=False)).parts({"train": "train.csv", "test": "test.csv"}, None)


LABELLED = csv(SHOWN, label=[1, 1, 1, 0, 0, 0])
MOBILE = {"train.csv": csv(TRAIN, is_mobile=[0, 1], is_gift=[1, 0, 0]), "test.csv": LABELLED}
BOTH = {"ignore_columns": ["is_mobile", "Is Gift"]}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("layout", "own"),
    [
        (BOTH, {}),
        ({}, {"train": BOTH}),
        ({"ignore_columns": "is_gift"}, {"train": {"ignore_columns": "is_mobile"}}),
        (
            {"ignore_columns": ["is_gift", "is_mobile", "label"]},
            {"test": {"columns": {"relevance": "label"}}},
        ),
    ],
)
def test_ignoring_columns_leaves_the_labels_of_test_alone(way, layout, own):
    result, notes = WAYS[way](place(MOBILE), layout, own)
    assert result.value("m", "ndcg", 3) == NDCG
    assert said(notes, "columns-read")[0]["ignored"] == ["is_mobile", "is_gift"]


def test_advice_names_one_file_of_two_with_one_name_and_adds_up():
    place({"a/data.csv": MOBILE["train.csv"], "b/data.csv": csv(SHOWN, is_mobile=[0, 1])})
    words = ""
    for name in ("is_mobile", "is_gift"):
        with pytest.raises(InputError, match=f"'{name}'") as error:
            pairs(from_command(words, "./a/data.csv", "b/data.csv")["train"])
        words = advice(error, -1)[0]
    given = from_command(words, "./a/data.csv", "b/data.csv")
    assert pairs(given["train"]) == TRAIN.split()[1:]
    assert given["test"] == "b/data.csv"


def test_no_relevance_for_all_files_is_warned_of_where_it_turns_labels_off():
    paths, none = place({"test.csv": LABELLED}), {"columns": {"relevance": "none"}}
    result, _ = in_python(paths, none, {})
    assert said(result, "relevance-turned-off") == [{"source": "test", "column": "label"}]
    assert said(in_python(paths, {}, {"test": none})[0], "relevance-turned-off") == []


def test_no_relevance_for_all_files_is_a_question_if_it_may_be_meant_for_train():
    paths = place({"train.csv": csv(TRAIN, device=["phone", "desktop"]), "test.csv": LABELLED})
    with pytest.raises(InputError, match=r"'label'.*Leave that setting out"):
        in_python(paths, {"columns": {"relevance": "none"}}, {})
    assert in_python(paths, {}, {})[0].value("m", "ndcg", 3) == NDCG
    assert not in_python(paths, {"ignore_columns": "label"}, {})[0].warnings


def test_an_ignored_column_loses_its_usual_role():
    assert len(pairs(beside(SHOWN, label=[1, 0]), ignore_columns="label")) == 6
    lists = beside(RECS, score=[0.1, 0.2])
    table = Inputs(Layout(ignore_columns="rank")).table(lists, "lists", LIST_COLUMNS)
    assert (table.ignored, table.titles["score"]) == (["rank"], "score")
    features = pd.DataFrame({"item": [1, 2], "x1": [0.5, 0.1], "x2": [0.2, 0.3], "x3": [9.5, 1.5]})
    described = Inputs(Layout(ignore_columns="x3")).items(features, None)
    assert described.equals(Inputs(Layout()).items(features.drop(columns="x3"), None))


def test_a_slip_in_the_columns_to_ignore_is_refused():
    with pytest.raises(InputError, match="'lable'; did you mean 'label'"):
        pairs(File(beside(SHOWN, label=[1, 0]), ignore_columns="lable"))
    with pytest.raises(InputError, match="'y' is the relevance, so it cannot be ignored"):
        pairs(beside(SHOWN, y=[1, 0]), columns={"relevance": "y"}, ignore_columns="y")


def test_advice_on_labels_that_are_all_zero_and_on_unnamed_ratings_can_be_followed():
    Path("test.csv").write_text(csv(TEST, label=[0]))
    with pytest.raises(InputError, match="none is a positive") as error:
        pairs("test.csv")
    assert pairs(from_command(advice(error, 0)[0])["test"]) == TEST.split()[1:]
    beside(SHOWN, stars=[5, 4, 4, 1, 2, 3]).to_csv("test.csv", index=False, header=False)
    inputs = Inputs(Layout(header=False))
    with pytest.raises(InputError, match="column 3 may hold the ratings") as error:
        inputs.pairs("test.csv", "test", 4)
    answers = [from_command(advice(error, choice)[0])["test"] for choice in (0, -1)]
    assert [len(inputs.pairs(own, "test", 4)) for own in answers] == [3, 6]


@pytest.mark.parametrize(
    "cells",
    [
        *(["[10, 20]", "[40]"], ["10 20 40", ""], ["10|20|99|0|0|0|0", "40"], ["{10,20}", "{}"]),
        *([[10, 20], []], [["10"], ["40"]], [[{"at": 5, "id": 10}, {"at": 6, "id": 20}]]),
    ],
    ids=str,
)
def test_lists_of_known_items_are_a_history_whatever_their_name(cells):
    beside(TEST, before=cells).to_parquet("test.parquet")
    parts = {"train": beside(TRAIN), "test": "test.parquet"}
    with pytest.raises(InputError, match="'before' holds each user's earlier items") as error:
        Inputs(Layout()).parts(parts, None)
    parts["test"] = {"path": "test.parquet"} | advice(error, 0)[1]
    assert len(Inputs(Layout()).parts(parts, None)["test"]) == 3


def test_a_column_called_history_is_asked_about_among_exclusions_too():
    with pytest.raises(InputError, match="'history' holds each user's earlier items"):
        read_masks(Inputs(Layout()), exclude=beside(TEST, history=["10 20"]))
