"""Files from other tools give the clean values or a true error, however they are handed over."""

import gzip
import io
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.messages import codes, said
from support.shop import METRICS, NDCG, RECS, ROWS, TEST, TOP, TRAIN, WAYS, in_python, place

from spade_eval import InputError, evaluate


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=WAYS)
def read(request):
    def run(files, layout=None, **own):
        return WAYS[request.param](place(files), layout or {}, own)

    return run


def values(result):
    return [result.value("m", metric, 3) for metric in METRICS]


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def table(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def as_stream(buffer):
    rows = pa.table(table(RECS))
    with pa.ipc.new_stream(buffer, rows.schema) as writer:
        writer.write_table(rows)


def by_user(line):
    return "".join(f"{line(user, own)}\n" for user, own in TOP.items())


FLAGGED = "user,item,is_good\n1,3000,true\n1,30,false\n3,20,true\n5,30,true\n5,10,false\n"
EVENTS = "user,item,what\n1,3000,buy\n1,30,view\n3,20,Cart\n3,40,view\n5,30,buy\n5,10,view\n"
CODES = "user,item,behavior_type\n1,3000,4\n1,30,1\n3,20,4\n5,30,4\n"
RETURNS = "user,item,amount\n1,3000,2\n1,30,-1\n3,20,12\n5,30,1\n"
SEQUENCES = "user_id:token\titem_id_list:token_seq\titem_id:token\n1\t10 20\t3000\n3\t10\t20\n"
SEQUENCES += "5\t40\t30\n"
RUN = "# rescored\n" + "".join(f"{u} Q0 {i} {4 - r} {1 / r} m more\n" for u, i, r in ROWS)
BATCH = by_user(lambda u, own: json.dumps({"in": {"who": u}, "out": {"top": own}, "error": None}))
INSIDE = {"recs": {"columns": {"user": "in.who", "item": "out.top"}}}
ARRAY = np.zeros((40, 3), int)
ARRAY[list(TOP)] = list(TOP.values())
TITLES = {
    10: "Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    20: "Matrix, The (1999)",
    30: "Heat (1995)",
    40: "Fast & Furious",
    3000: "10 (1979)",
    7: "Heat (1986)",
}
TITLE_FILE = {"titles.csv": pd.Series(TITLES, name="title").rename_axis("item").to_csv()}
ANSWERS = {
    1: ["10", "Heat (1995)", "fast and furious"],
    3: ["the matrix", "Fast & Furious (2009)", "10 (1979)"],
    5: ["Amelie", "HEAT (1995)", "The Matrix (1999)"],
}
BY_TITLE = TITLE_FILE | {"recs.json": json.dumps(ANSWERS)}
HALVES = table(RECS)[:4], table(RECS).iloc[[4, 6, 5, 7, 8]]
TEXT_IDS = pl.from_pandas(table(RECS)).cast({"user": pl.String, "item": pl.String})
PAIRS = by_user(lambda u, own: f"{u}\t[{','.join(f'{i}:{3 - n}.5' for n, i in enumerate(own))}]")
WIDE = by_user(lambda user, own: ",".join(map(str, (user, *own))))
COUNTED = "2 10 20\n3 10 20 30\n1 40\n"
CATEGORIES = {"features.csv": "item,cat_1,cat_2\n10,1,1\n20,1,2\n30,2,3\n40,3,4\n3000,3,5\n"}

# The files, the settings for all of them, and those for single files.
CLEAN = {
    "flags": ({"test.csv": FLAGGED}, {"columns": {"relevance": "is_good"}}),
    "events": (
        {"test.csv": EVENTS},
        {"columns": {"relevance": "what"}, "positive": ["buy", "cart"]},
    ),
    "coded events": (
        {"test.csv": CODES},
        {},
        {"test": {"columns": {"relevance": "behavior_type"}, "positive": 4}},
    ),
    "returns": ({"test.csv": RETURNS}, {"columns": {"relevance": "amount"}}),
    "a history that train has too": (
        {"test.inter": SEQUENCES},
        {},
        {"test": {"columns": {"sequence": "none"}}},
    ),
    **{
        f"guests as {mark!r}": ({"train.csv": f"{TRAIN}{mark},20\n{mark},3000\n{mark},30\n"},)
        for mark in ("", "\\N", "NA", "NULL")
    },
    **{
        f"items as {mark!r}": ({"test.csv": f"{TEST}1,{mark}\n3,{mark}\n"},)
        for mark in ("", "\\N", "NA", "NULL")
    },
    "nulls": ({"train.parquet": table(f"{TRAIN},20\n3,\n").to_parquet()},),
    "ids as floats": ({"train.csv": table(f"{TRAIN},20\n").to_csv(index=False)},),
    "a rescored run": ({"recs.run": RUN},),
    "CSV parts": (
        {f"recs/part-{n}.csv": own.to_csv(index=n == 1) for n, own in enumerate(HALVES)}
        | {"recs/part-2.csv": "", "recs/_SUCCESS.txt": ""},
    ),
    "Parquet parts": ({f"recs/{n}.parquet": own.to_parquet() for n, own in enumerate(HALVES)},),
    "parts of two models": (
        {"recs/model=m/0.csv.gz": gzip.compress(RECS.encode()), "recs/model=n/0.csv.gz": RECS},
    ),
    "fields in JSON": ({"recs.json.out": BATCH}, {}, INSIDE),
    "fields in Parquet": (
        {"recs.parquet": pd.read_json(io.StringIO(BATCH), lines=True).to_parquet()},
        {},
        INSIDE,
    ),
    "an array": ({"recs.npy": saved(lambda to: np.save(to, ARRAY))},),
    "row names": (
        {
            "recs.txt": '"user" "item" "rank"\n'
            + "".join(f'"{n}" {u} {i} {r}\n' for n, (u, i, r) in enumerate(ROWS, 1))
        },
    ),
    "titles": (BY_TITLE, {}, {"recs": {"by_title": True}}),
    "Polars": (
        {"test.arrow": saved(pl.read_csv(FLAGGED.encode(), infer_schema=False).write_ipc)},
        {"columns": {"relevance": "is_good"}},
    ),
    "Polars lists": (
        {
            "recs.arrow": saved(
                TEXT_IDS.cast({"item": pl.Categorical}).group_by("user").agg("item").write_ipc
            )
        },
    ),
    "an Arrow stream": ({"recs.arrows": saved(as_stream)},),
    "a long cell": (
        {"train.csv": table(TRAIN).assign(text=['a "b",\n' * 20_000] + [""] * 10).to_csv()},
    ),
}


@pytest.mark.parametrize("case", CLEAN)
def test_the_clean_values(read, case):
    expected = values(in_python(place({}), {}, {})[0])
    assert expected == [NDCG, pytest.approx(0.5154, abs=1e-4), pytest.approx(1.111, abs=1e-3)]
    files, layout, own = (*CLEAN[case], {}, {})[:3]
    assert values(read(files, layout, **own)[0]) == pytest.approx(expected)


LONG_IDS = pd.DataFrame({"user": [10**17 + n for n in range(4)], "item": 10})
NO_HEADER = {"header": False}
REFUSED = {
    "flags": ({"test.csv": FLAGGED}, "'is_good' holds 'true', 'false'.*relevance=is_good"),
    "events": ({"test.csv": EVENTS}, "'what' holds 'buy', 'view', 'Cart'.*positive="),
    "coded events": ({"test.csv": CODES}, "'behavior_type' holds '4', '1'.*positive="),
    "returns": ({"test.csv": RETURNS}, "'amount' holds -1 to 12"),
    "events in Parquet": ({"test.parquet": table(EVENTS).to_parquet()}, "'what' holds"),
    "events in folders": (
        {"test/event=buy/0.csv": TEST, "test/event=view/0.csv": "user,item\n1,30\n"},
        "'event' holds 'buy', 'view'",
    ),
    "a mistyped event": (
        {"test.csv": EVENTS},
        "positive value 'card'; did you mean 'cart'",
        {"columns": {"relevance": "what"}, "positive": ["buy", "card"]},
    ),
    "events without a column": ({}, "no column of events", {"positive": "buy"}),
    "a history": ({"train.inter": SEQUENCES}, "'item_id_list:token_seq' holds each user's earlier"),
    **{
        spelling: ({"recs.csv": RECS.replace("3000", spelling)}, "item id in two spellings")
        for spelling in ("3e3", "3e+03", "3.0E+03", '"3,000"', "3.000", "3\xa0000", "\uff13000")
    },
    "long ids in a workbook": (
        {"train.xlsx": saved(lambda to: LONG_IDS.to_excel(to, index=False))},
        "ids this large lose digits",
    ),
    "long ids as floats": ({"train.csv": LONG_IDS.astype(float).to_csv()}, "lose digits"),
    "long ids from Excel": ({"train.csv": f"{TRAIN}9.78014E+12,10\n"}, "lose digits"),
    "categories": (CATEGORIES, "--labels-column cat_1,cat_2 or --embedding-column"),
    "counts": ({"train.dat": COUNTED}, "format=citeulike"),
    "counts without a header": ({"train.dat": COUNTED}, "format=citeulike", NO_HEADER),
    "counts as users": (
        {"train.dat": COUNTED},
        "format=citeulike",
        {},
        {"train": {"format": "adjacency"}},
    ),
    "two tables in a folder": ({"train/a.csv": TRAIN, "train/b.csv": TEST}, "a.csv and b.csv"),
    "fields in JSON": ({"recs.json.out": BATCH}, "no user column among 'in.who', 'out.top'"),
    "titles": (BY_TITLE, "by_title=true"),
    "no titles": ({}, "Give them with --titles", {}, {"recs": {"by_title": True}}),
    "wide": ({"recs.csv": f"user,item_1,item_2,item_3\n{WIDE}"}, "a column for each rank"),
    "wide, with one named": (
        {"recs.csv": f"user,a1,a2,a3\n{WIDE}"},
        "a column for each rank",
        {},
        {"recs": {"columns": {"item": "a1"}, "ordered": True}},
    ),
    "wide, without a header": ({"recs.csv": WIDE}, "format=adjacency", NO_HEADER),
    "item:score": ({"recs.tsv": PAIRS}, "item:score entries"),
    "item:score, with a header": ({"recs.tsv": f"user\titems\n{PAIRS}"}, "item:score entries"),
    "item:score as adjacency": (
        {"recs.tsv": PAIRS},
        "item:score entries",
        {},
        {"recs": {"format": "adjacency"}},
    ),
    "tuples": ({"recs.csv": 'user,items\n1,"[(3000, 4.5), (30, 4.1)]"\n'}, "list of tuples"),
    "brackets": ({"features.csv": "item,tags\n10,[1]\n20,[1,2]\n"}, r"in brackets holds ','.*a\|b"),
    "ARFF": ({"train.arff": "% a shop\n@RELATION shop\n@DATA\n1,10\n"}, "is an ARFF file"),
    "a pickle": ({"train.pkl": pickle.dumps(TOP, 0)}, "a pickle, which is never opened"),
    "an unnamed pickle": ({"train.bin": pickle.dumps(TOP)}, "a pickle, which is never opened"),
    "a pickled array": (
        {"recs.npy": saved(lambda to: np.save(to, ARRAY.astype(object)))},
        "objects are never loaded",
    ),
    "arrays": (
        {"train.npz": saved(lambda to: np.savez(to, ARRAY, ARRAY))},
        "npz archive of arrays",
    ),
    "zstd": ({"train.csv.zst": pa.compress(TRAIN.encode(), "zstd", asbytes=True)}, "with zstd"),
    "mixed separators": (
        {"train.txt": "1 10 4\t7\n1 20 5\t8\n"},
        "with spaces and with another mark",
        NO_HEADER,
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_the_error_names_the_real_cause(read, case):
    files, message, layout, own = (*REFUSED[case], {}, {})[:4]
    with pytest.raises(InputError, match=message):
        read(files, layout, **own)


def test_each_file_says_which_column_played_which_role(read):
    files = TITLE_FILE | {
        "train.csv": table(TRAIN).set_axis(["userId", "SKU"], axis=1).assign(date=1).to_csv(),
        "recs.json.out": BATCH,
        "features.csv": "item,genres,year\n10,a,1999\n20,b,2001\n",
    }
    assert set(read(files, **INSIDE)[1]) >= {
        "train: user = userId, item = SKU, time = date; ignored a column with no name",
        "test: user = user, item = item",
        "m: user = in.who, item = out.top, rank = the place in the list; ignored error",
        "features: item = item, labels = genres; ignored year",
        "titles: item = item, title = title",
    }


def test_facts_about_users_and_items_are_ignored_without_a_question():
    rows = pd.DataFrame([(u, i) for u in range(11, 21) for i in (10, 20, 30, 40)])
    rows = pd.concat([table(TRAIN), rows.set_axis(["user", "item"], axis=1)])
    rows = rows.assign(is_new=rows.user > 3, kind=np.where(rows.item > 20, "book", "film"))
    rows = rows.assign(plays=np.arange(len(rows)) % 4 + 1, transaction=np.arange(len(rows)) % 3 + 1)
    result, notes = in_python(place({"train.csv": rows.to_csv(index=False)}), {}, {})
    assert result.value("m", "ndcg", 3) == NDCG
    assert said(notes, "columns-read")[0]["ignored"] == ["is_new", "kind", "plays", "transaction"]


def test_missing_ids_are_counted_and_an_item_may_be_called_na(read):
    notes = read({"train.csv": f"{TRAIN}NA,20\n,20\n2,\\N\n2,x\n4,NA\n"})[1]
    assert said(notes, "missing-ids-dropped") == [
        {"source": "train", "rows": 2, "column": "user"},
        {"source": "train", "rows": 1, "column": "item"},
    ]


def test_the_events_that_do_not_count_are_named(read):
    notes = read({"test.csv": EVENTS}, {"columns": {"relevance": "what"}, "positive": "buy"})[1]
    assert said(notes, "other-events-dropped") == [
        {"source": "test", "rows": 4, "events": ["view", "Cart"]}
    ]


def test_grades_are_said_to_be_made_binary(read):
    result, notes = read({"test.csv": "user,item,relevance\n1,3000,1\n3,20,3\n3,40,0\n5,30,2\n"})
    assert result.value("m", "ndcg", 3) == NDCG
    assert said(notes, "grades-made-binary") == [{"source": "test", "low": 1, "high": 3}]


def test_grades_in_test_are_warned_of_unless_a_threshold_chooses_among_them():
    paths = place({"test.csv": "user,item,relevance\n1,3000,1\n3,20,3\n5,30,2\n"})
    given = paths | {"recs": {"m": paths["recs"]}, "k": 3, "metrics": ["ndcg"]}
    assert codes(evaluate(**given), "warning") == ["graded-test"]
    assert evaluate(**given, threshold=1).warnings == []


def test_padding_with_an_id_that_is_also_an_item(read):
    def lists(*tops):
        return {
            "train.csv": f"{TRAIN}4,0\n",
            "recs.json": json.dumps(dict(zip(TOP, tops, strict=True))),
        }

    padded = lists([3000, 0, 0], [20, 0, 0], [10, 0, 0])
    with pytest.raises(InputError, match=r"'0' repeats at the end of 3 lists.*--padding 0"):
        read(padded)
    assert read(padded, {"padding": 0})[0].value("m", "novelty", 3) == pytest.approx(1)
    assert read(padded, {"padding": "none"})[0].value("m", "novelty", 3) == pytest.approx(1.5)
    real = lists([0, 3000, 0], [20, 0, 0], [30])
    assert read(real, {"padding": 0})[0].value("m", "ndcg", 3) == NDCG


def test_numbered_categories_as_labels(read):
    result = read(CATEGORIES, {"columns": {"labels": ["cat_1", "cat_2"]}})[0]
    # Of the nine listed items, one has half its labels in common with an item of the history.
    assert result.value("m", "content_distance", 3) == pytest.approx(17 / 18)
    by_hand = {"features.csv": "item,tags\n10,a|p\n20,a|q\n30,b|r\n40,c|s\n3000,c|t\n"}
    assert result.metrics.equals(read(by_hand)[0].metrics)
    gaps = {"features.csv": "item,Cat 1,Cat 2\n10,1,NA\n20,1,NA\n30,2,NA\n"}
    assert "features: 2 distinct labels" in read(gaps, {"columns": {"labels": "cat_1,cat_2"}})[1]


def test_lines_that_start_with_a_count(read):
    counted = "1 40\n2 10 20\n3 10 20 30\n2 10 30\n2 10 40\n2 40 3000\n"
    result = read({"train.dat": counted}, train={"format": "citeulike"})[0]
    assert result.metrics.equals(read({"train.csv": f"{TRAIN}0,40\n"})[0].metrics)


def test_a_title_with_no_match_or_several_is_a_miss(read):
    answers = {1: ["3000", "10"], 3: ["The Matrix (2003)", "Nothing", "10"]}
    answers[5] = ["Heat", "Amelie", "the matrix", "Heat (1995)", "Fast & Furious"]
    result, notes = read(TITLE_FILE | {"recs.json": json.dumps(answers)}, recs={"by_title": True})
    assert result.value("m", "ndcg", 3) == pytest.approx(1 / np.log2(3) / 3)
    assert said(notes, "unknown-titles")[0]["titles"] == 3
    assert said(notes, "ambiguous-titles") == [
        {"algorithm": "m", "titles": 1, "examples": ["Heat"]}
    ]
