"""Each kind of input, in the forms in which people save it."""

import bz2
import gzip
import lzma

import pandas as pd
import pytest
from support import build

from spade_eval import InputError, Layout, evaluate
from spade_eval.inputs.numbers import numbers, times
from spade_eval.inputs.opening import load_table
from spade_eval.inputs.table import Request
from spade_eval.runtime import limits

TABLES = {
    "train": build.frame(build.EXAMPLE),
    "history": build.frame({"v": "e", "w": "ab"}),
    "test": build.frame({"v": "bc", "w": "f"}),
    "recs": build.frame({"v": "bac", "w": "fd"}).assign(score=[0.25, 2.5, 0.5, 10.5, 9.75]),
    "features": pd.DataFrame(
        {"item": list("abcef"), "d1": [0.5, 1, 0, 1.5, 2], "d2": [1, 0, 2.5, 1, 1]}
    ),
    "titles": pd.DataFrame({"item": list("bcf"), "title": ["Léon; or, the pro", "千", "F"]}),
}


def csv(table, **options):
    return table.to_csv(**{"index": False} | options).encode()


def renamed(user, item):
    return lambda table: csv(table.rename(columns={"user": user, "item": item}))


FORMS = {
    "tabs": lambda table: csv(table, sep="\t"),
    "semicolons and decimal commas": lambda table: csv(table, sep=";", decimal=","),
    "quoted decimal commas": lambda table: csv(table, decimal=","),
    "all quoted": lambda table: csv(table, quoting=1),
    "byte-order mark and CRLF": lambda table: b"\xef\xbb\xbf" + csv(table, lineterminator="\r\n"),
    "CR": lambda table: csv(table, lineterminator="\r"),
    "blank rows": lambda table: csv(table).replace(b"\n", b"\n\n,\n  \n", 2),
    "title": lambda table: b"My user item ratings,,\n\n" + csv(table),
    "joined files": lambda table: csv(table[:2]) + b"\xef\xbb\xbf" + csv(table[2:]),
    "pandas index": lambda table: csv(table, index=True),
    "no last line break": lambda table: csv(table).rstrip(),
    "padded": lambda table: csv(table, sep="|").replace(b"|", b" | "),
    "gzip": lambda table: gzip.compress(csv(table)),
    "bz2": lambda table: bz2.compress(csv(table)),
    "xz": lambda table: lzma.compress(csv(table)),
    "two colons": lambda table: csv(table, sep="\t").replace(b"\t", b"::"),
    "parquet": lambda table: table.to_parquet(),
    "gzipped parquet": lambda table: gzip.compress(table.to_parquet()),
    "upper case": lambda table: csv(table.rename(columns=str.upper)),
    "MovieLens names": renamed("userId", "movieId"),
    "RecBole names": renamed("user_id:token", "item_id:token"),
    "columns reversed": lambda table: csv(table[table.columns[::-1]]),
}


def outcome(sources, **options):
    sources = dict(sources)
    result = evaluate(recs={"m": sources.pop("recs")}, **sources, k=3, **options)
    return result.per_user.round(12).to_csv(), list(result.summary.top_hits.title)


def saved(folder, form):
    for name, table in TABLES.items():
        (folder / name).write_bytes(form(table))
    return {name: folder / name for name in TABLES}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(tmp_path, form):
    assert outcome(saved(tmp_path, FORMS[form])) == outcome(TABLES)


def test_named_columns_no_header_and_another_encoding(tmp_path):
    expected = outcome(TABLES)
    named = Layout({"user": "who", "item": "SKU"})
    assert outcome(saved(tmp_path, renamed("who", "sku")), layout=named) == expected
    bare = saved(tmp_path, lambda table: csv(table, header=False))
    assert outcome(bare, layout=Layout({"score": "3", "embedding": "2-"}, header=False)) == expected
    with pytest.raises(InputError, match=r"found no header.*--no-header"):
        outcome(bare)
    wide = saved(tmp_path, lambda table: table.to_csv(index=False).encode("utf-16"))
    assert outcome(wide, layout=Layout(encoding="utf-16")) == expected
    with pytest.raises(InputError, match=r"not utf-8 text.*--encoding"):
        outcome(wide)


def test_a_named_column_that_no_file_has_is_an_error():
    with pytest.raises(InputError, match="score column 'scor'; did you mean 'score'"):
        outcome(TABLES, layout=Layout({"score": "scor"}))


def read(path, content, roles=("user", "item")):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_table(path, "train", Request(roles), Layout())


def test_no_syntax_is_guessed(tmp_path):
    ids = ["#1", "o'x", "1.10", "1.1", "007", "NA", "null", " x"]
    read(tmp_path / "user=9" / "r1.csv", "user,item\ndecoy,decoy\n")
    table = read(tmp_path / "user=9" / "r[1].csv", "user,item\n" + "".join(f"{i},a\n" for i in ids))
    assert table.ids("user").ids.to_pylist() == sorted(ids)
    parquet = read(tmp_path / "user=9" / "r[1].parquet", build.frame({"u": "a"}).to_parquet())
    assert parquet.ids("user").ids.to_pylist() == ["u"]


def test_a_quote_in_a_tsv_without_quoting_is_a_letter(tmp_path):
    ids = ['"Al" Y', '"open', "plain", 'shut"']
    table = read(tmp_path / "r.tsv", "user\titem\n" + "".join(f"u\t{item}\n" for item in ids))
    assert table.ids("item").ids.to_pylist() == ids


def test_skipped_lines_are_counted(tmp_path):
    table = read(tmp_path / "r.csv", "My ratings,,\nuser,item\nu,a\n\n,\nu,b\n")
    assert table.notes == [
        "r.csv: skipped 1 line above the header",
        "r.csv: skipped 2 blank or repeated header rows",
    ]


GOOD = "user,item,note\n" + "u,a,x\n" * 1000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + "u,b,x,extra\n" * 2, "line 1002: 4 fields where 3"),
        (GOOD + "u,b\n", "line 1002: 2 fields where 3"),
        (GOOD + '\nu,b,"two\nlines"\n,c,x\n', "line 1005: the user id is missing"),
        (GOOD + 'u,b,"open\nu,c,x\nu,d,x\n', "line 1002: a double quote is not closed"),
        (GOOD + 'u,"b\nu",x\n', "line 1002: a stray quote"),
        ('user,item,note\ru,a,"x\ru,b,y\ru,c,12"\r', "line 2: .* joins lines"),
        (GOOD + 'u,"Al" Y,x\n', "line 1002: a double quote"),
        (GOOD.encode() * 9 + "u,é,x\n".encode("cp1252"), "not utf-8"),
        (gzip.compress(GOOD.encode() * 50)[:-20], "cannot be read"),
        (build.frame({"u": "a"}).to_parquet()[:-20], "cannot be read"),
        ("user,user_id,item\n1,2,3\n", "could each be the user column"),
        (b"\xd0\xcf\x11\xe0", "workbook"),
        ("\n", "is empty"),
        ("user,thing\n1,2\n", "no item column among 'user', 'thing'"),
    ],
    ids=range(14),
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"bad.csv.*{message}"):
        read(tmp_path / "bad.csv", content).pairs()


def test_ids_that_differ_by_spaces_alone_are_ambiguous(tmp_path):
    files = saved(tmp_path, csv)
    files["test"].write_text("user,item\nv,b \nw,f\n")
    with pytest.raises(InputError, match="test has 'b ' where train has 'b'"):
        outcome(files)
    files["train"].write_text("user,item\nu,b \nu,b\n")
    with pytest.raises(InputError, match="'b ' also occur without the spaces"):
        outcome(files)


def test_sizes_past_the_limits_are_refused(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than 20 GB"):
        load_table(tmp_path / "huge.csv", "train", Request(("user",)), Layout())
    monkeypatch.setattr(limits, "MAX_ROWS", 999)
    with pytest.raises(InputError, match="more than 999 rows"):
        read(tmp_path / "long.csv", GOOD)


def column(tmp_path, role, values):
    return read(
        tmp_path / "f.csv", f"user;{role}\n" + "".join(f"u;{v}\n" for v in values), ("user", role)
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1,234", "987"], "line 2: the comma in the score '1,234' could mark"),
        (["1.5", "2,5"], "line 3: the comma"),
        (["1", "NaN"], "line 3: the score is 'NaN'"),
        (["1", ""], "line 3: the score is missing"),
    ],
)
def test_bad_numbers(tmp_path, values, message):
    table = column(tmp_path, "score", values)
    with pytest.raises(InputError, match=message):
        numbers(table, table.columns["score"], "score")


@pytest.mark.parametrize(
    "values",
    [
        ["1706745600", "1709164800"],
        ["2024-02-01", "2024-02-29T01:00:00+01:00"],
        ["01/02/2024", "29/02/2024"],
        ["2/1/2024", "2/29/2024"],
        ["01.02.2024 00:00", "29.02.2024 00:00"],
        ["2024/02/01", "2024/02/29"],
        ["1 Feb 2024", "29 Feb 2024"],
        ["20240201", "20240229"],
        ["20240201000000", "20240229000000"],
        ["2/1/24", "2/29/24"],
        ["1/2/24 0:00", "29/2/24 0:00"],
        ["1-Feb-24", "29-Feb-24"],
    ],
)
def test_date_spellings(tmp_path, values):
    assert list(times(column(tmp_path, "time", values), None)) == [1706745600, 1709164800]


@pytest.mark.parametrize(
    "values", [["1,819.5", "2"], ["1.819,5", "2"], ["1\xa0819,5", "2,0"], ["1819.5", "+2e0"]]
)
def test_number_spellings(tmp_path, values):
    table = column(tmp_path, "score", values)
    assert list(numbers(table, table.columns["score"], "score")) == [1819.5, 2]


def test_dates_that_start_in_may(tmp_path):
    found = times(column(tmp_path, "time", ["1 May 2024", "1 Jun 2024"]), None)
    assert found[1] - found[0] == 31 * 86_400


def test_dates_that_could_be_day_or_month_first(tmp_path):
    table = column(tmp_path, "time", ["01/02/2024", "03/02/2024"])
    with pytest.raises(
        InputError, match=r"line 2: '01/02/2024' could be day or month first.*time_format"
    ):
        times(table, None)
    assert times(table, "%d/%m/%Y")[0] == 1706745600


def content_distance(features, **layout):
    result = build.score(
        {"v": "b"},
        {"v": "b"},
        history={"v": "e"},
        features=pd.DataFrame(features),
        layout=Layout(**layout),
        k=1,
    )
    return result.value("m", "content_distance")


@pytest.mark.parametrize(
    "features",
    [
        {"item": list("be"), "genres": ["x|y", "x"], "title": ["B", "E"]},
        {"item": list("bbe"), "tag": list("xyx")},
        {"item": list("be"), "tags": [["x", "y"], ["x"]]},
        {"item_id:token": list("be"), "class:token_seq": ["x y", "x"]},
        {"item": list("be"), "tags": [["x", "y", None], ["x"]]},
        {"item": list("be"), "tags": ["['x', \"y's, z\"]", "['x']"]},
        {"item": list("be"), "tags": ["['x' 'y']", "['x']"]},
        {"item": list("be"), "tags": ["[3, 8]", "[3]"]},
        {"item": list("be"), "tags": ["[Film Noir, War]", "[Film Noir]"]},
        {"item": list("be"), "features": ["[0.5, 0.5]", "[2.0, 0.0]"]},
        {"index": [0, 50], "item": list("be"), "x": [1, 1], "y": [1, 0]},
        {"item": list("beb"), "embedding": [[2.0, 2.0], [0.5, 0.0], [2.0, 2.0]]},
    ],
)
def test_labels_and_embeddings_in_their_usual_shapes(features):
    assert content_distance(features) == pytest.approx(1 - 0.5**0.5)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ({"item": list("be"), "genres": ["x, y", "x"]}, "one label or several"),
        ({"item": list("be"), "cluster": [1, 2]}, "cannot tell the features"),
        ({"item": list("be"), "url": ["p", "q"]}, "cannot tell the features"),
        ({"item": ["b"], "d1": [0.5], "d2": [1], "year": [2]}, "'year' are not named alike"),
        ({"item": ["b"], "year": [1999], "price": [20]}, "'price' are not named alike"),
        ({"item": ["b"], "d1": [0.5], "d2": [1], "category": ["x"]}, "both labels and an"),
        ({"item": ["b"], "genres": [[{"id": 1}]]}, "labels must be text"),
        ({"item": ["b"], "genres": ["[{'id': 1}]"]}, "no plain list"),
        (
            {"item": list("be"), "embedding": [[1.0, 2.0], [1.0]]},
            "row 2: the embedding is not 2 long",
        ),
        ({"item": list("bb"), "d1": [1, 0.5], "d2": [1, 1]}, "row 2: this item already has"),
        ({"item": ["0", "1"], "genres": ["x", "y"]}, "no item of the features"),
    ],
)
def test_ambiguous_features(features, message):
    with pytest.raises(InputError, match=message):
        content_distance(features)


def test_a_label_separator():
    features = {"item": list("be"), "genres": ["x, y", "x"]}
    assert content_distance(features, label_separator=",") == pytest.approx(1 - 0.5**0.5)
