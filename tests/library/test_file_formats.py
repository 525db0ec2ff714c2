"""Each format, and settings for one file alone."""

import gzip
import io
import json
import zipfile
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pytest
from support.build import frame
from support.files import FILES, NDCG, TRAIN, score_here, write
from support.messages import said

from spade_eval import File, InputError, Layout, evaluate
from spade_eval.api.baselines import Baselines
from spade_eval.cli.main import main
from spade_eval.core.items import features_of, titles_of
from spade_eval.datasets.formats import log
from spade_eval.datasets.formats.source import Source
from spade_eval.inputs.files import files_behind, paths_among
from spade_eval.inputs.groups import import_groups
from spade_eval.inputs.loading import load, log_roles

RECS = pd.read_csv(io.StringIO(FILES["recs.csv"]))
ADJACENCY = "".join(f"{user} {' '.join(own)} \r\n" for user, own in TRAIN.items()) + "u6\n"
RUN = "u1 Q0 b 1 0.9 mine\nu1\tQ0  c 2 0.4 mine\n\nu2 Q0 c 1 0.8 mine\nu2 Q0 d 2 0.1 mine"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path)
    return tmp_path


def loaded(**given):
    defaults = dict.fromkeys(("history", "features", "titles", "layout"))
    given = defaults | {"train": "train.csv", "test": "test.csv", "recs": "recs.csv"} | given
    recs, loaded = {"m": given.pop("recs")}, load(**given)
    lists = Baselines(loaded, 2, 2).read_all(recs, 2)
    found = {"lists": lists, "notes": loaded.inputs.notes}
    return SimpleNamespace(**vars(loaded) | found)


def assert_clean(found):
    assert found.split.items.to_pylist() == list("abcde")
    assert found.split.item_counts.tolist() == [4, 3, 3, 1, 2]
    assert found.split.test.toarray().tolist() == [[0, 1, 0, 0, 0], [0, 0, 0, 1, 0]]
    assert found.lists["m"].items.tolist() == [[1, 2], [2, 3]]


def saved(write_to):
    buffer = io.BytesIO()
    write_to(buffer)
    return buffer.getvalue()


def zipped(members):
    def write_to(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(write_to)


def workbook(**sheets):
    def write_to(buffer):
        with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
            for name, table in sheets.items():
                table.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)

    return saved(write_to)


def per_user(**columns):
    return pd.DataFrame({"user": ["u1", "u2"]} | columns)


LINES = frame(TRAIN).assign(text="fine, thanks").to_json(orient="records", lines=True)
SCORED = [[{"asset": i, "rating": 2 - n} for n, i in enumerate(own)] for own in ("bc", "cd")]
READABLE = {
    "train.jsonl": (LINES, {}),
    "train.JSONL.gz": (gzip.compress(("\ufeff" + LINES.replace("\n", "\r\n\r\n")).encode()), {}),
    "train.zip": (zipped({"a/t.jsonl": LINES, "__MACOSX/a/._t.jsonl": "x"}), {}),
    "train.records.json": (frame(TRAIN).to_json(orient="records"), {}),
    "train.columns.json": (frame(TRAIN).to_json(), {}),
    "train.by-user.json": (json.dumps({user: list(own) for user, own in TRAIN.items()}), {}),
    "train.feather": (saved(frame(TRAIN).to_feather), {}),
    "train.txt": (ADJACENCY, {"format": "adjacency"}),
    "train.dat": (
        "".join(f"{u}::{i}::4::100\n" for u, own in TRAIN.items() for i in own),
        {"header": False},
    ),
    "train.carets": (FILES["train.csv"].replace(",", "^"), {"separator": "^"}),
    "train.cells.csv": ("user,items\nu1,a\nu2,a b\nu3,a b c\nu4,a b c d e\nu5,c e\n", {}),
    "test.qrels": ("u1 0 b 1\nu2 0 c 0\nu2 0 d 2\n", {}),
    "test.json": ('{"u1": {"b": 1}, "u2": {"c": 0, "d": 1}}', {}),
    "test.cells.csv": ("user,item\nu1,b+b\nu2,d\n", {"item_separator": "+"}),
    "recs.run": (RUN, {}),
    "recs.jsonl": (f"```json\n{RECS.to_json(orient='records', lines=True)}```\n", {}),
    "recs.txt": ("u1 b c\nu2 c d\n", {"format": "adjacency"}),
    "recs.xlsx": (workbook(a=RECS[["user", "item"]].assign(score=[4.125, 4, 2, 1])), {}),
    "recs.two.xlsx": (workbook(a=RECS[:1], b=RECS), {"sheet": "b"}),
    "recs.json": ('{"u1": {"c": 1, "b": 2.5}, "u2": {"d": -Infinity, "c": 2, "d": 1}}', {}),
    "recs.masked.csv": ("user;item;score\nu1;e;-Inf\nu1;b;2,5\nu1;c;1\nu2;c;2\nu2;d;1\n", {}),
    "recs.rows.csv": ("user,item\nu2,c\nu1,b\nu2,d\nu1,c\n", {"ordered": True}),
    "recs.spaces.csv": ("user,item\nu1,b c\nu2,c d\n", {}),
    "recs.commas.csv": ('user,recs\nu1,"b, c"\nu2,"c, d"\n', {}),
    "recs.printed.csv": (
        per_user(items=[["b", "c"], ["c", "d"]], scores=[[2, 1], [2, 1.5]]).to_csv(),
        {},
    ),
    "recs.parquet": (per_user(items=[["b", "c"], ["c", "d"]]).to_parquet(), {}),
    "recs.structs.parquet": (per_user(recommendations=SCORED).to_parquet(), {}),
}


@pytest.mark.parametrize("name", READABLE)
def test_every_format_gives_the_clean_values(folder, name):
    content, settings = READABLE[name]
    write(folder, {name: content})
    part = name.split(".")[0]
    assert_clean(loaded(**{part: File(name, **settings)}))
    assert_clean(loaded(**{part: {"path": name} | settings}))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.txt", ADJACENCY, "--read train.txt format=adjacency"),
        ("train.json", LINES, "format=jsonl"),
        ("train.jsonl", RECS.to_json(orient="records"), "format=json`"),
        ("train.txt", LINES, "format=jsonl"),
        ("train.jsonl", '{"user": "u", "item": "a"}\n\n{"user": ["u"]}', "mixes values"),
        ("train.jsonl", '{"user": "u", "item": "a"}\n{oops', "line 2: not valid JSON"),
        ("train.json", "[" * 100_000, "cannot be read"),
        ("train.json", '{"results": [{"user": "u", "items": ["a"]}]}', "where one id is expected"),
        ("train.csv", FILES["train.csv"].encode("utf-16-le"), "not utf-8 text"),
        ("train.json", "[1, 2]", "must be a path, a data frame"),
        ("train.zip", zipped({"a.csv": "", "b.csv": ""}), "holds 2 files"),
        ("train.zip", b"PK\x03\x04", "cannot be read"),
        ("train.xlsx", FILES["train.csv"], "cannot be read"),
        ("train.xlsx", workbook(a=RECS, b=RECS), "sheet=NAME"),
        ("train.csv", workbook(a=RECS), "format=xlsx"),
        ("train.csv", 'user,item\nu,"a \\"b\\" c"\n', "quoting=backslash"),
        ("test.qrels", "u1 0 b 1\nu2 d 1\n", "line 2: 3 fields"),
        ("recs.txt", RUN.replace("\t", " "), "format=trec"),
        ("recs.csv", "user,item\nu1,b\nu1,c\n", "ordered=true"),
        ("recs.csv", "user,item\nu1,['b' ... 'c']\n", "cut short"),
        ("recs.jsonl", '{"user": "u1", "items": ["b"], "scores": [1, 2]}', "not as many"),
    ],
    ids=range(21),
)
def test_an_error_names_the_cause_and_the_remedy(folder, name, content, message):
    write(folder, {name: content})
    with pytest.raises(InputError, match=message):
        loaded(**{name.split(".")[0]: name})


def test_a_folder_of_parts(folder):
    parts = {f"lists/part-{n}.parquet": RECS[n : n + 2].to_parquet() for n in (0, 2)}
    write(folder, parts | {"lists/_SUCCESS": "", "lists/.part-0.parquet.crc": "x"})
    assert_clean(loaded(recs="lists"))
    assert [str(path) for path in files_behind({"path": "lists"})] == list(parts)
    result = evaluate(train="train.csv", test="test.csv", recs={"m": "lists"}, metrics="ndcg")
    assert result.sources[2:] == [path.resolve() for path in files_behind("lists")]
    assert [str(path) for path in paths_among(File("lists"), RECS, None)] == ["lists"]
    write(folder, {"lists/notes.txt": "mine"})
    with pytest.raises(InputError, match=r"parts of one table alone, but has notes\.txt"):
        loaded(recs="lists")


def test_columns_in_the_names_of_folders(folder):
    write(folder, {f"lists/model={name}/part.parquet": RECS.to_parquet() for name in ("a", "007")})
    assert list(loaded(recs="lists").lists) == ["007", "a"]


def test_each_file_has_its_own_settings_on_the_command_line(folder, capsys):
    titles = '"id";"name"\n"b";"The \\"Blue\\" Café"\n'.encode("latin-1")
    write(folder, {"titles.csv": titles, "t.txt": ADJACENCY, "r.tsv": "1\tb\tu1\n2\td\tu2\n"})
    words = ["--train", "t.txt", "--test", "test.csv", "--titles", "titles.csv"]
    words += ["--recs", "m=recs.csv", "n=r.tsv", "--read", "t.txt", "format=adjacency"]
    words += ["--read", "titles", "item=id", "encoding=latin-1", "quoting=backslash"]
    words += ["--read", "n", "header=false", "user=3", "score=1"]
    assert score_here(words) == {"m": NDCG, "n": 1}
    assert main(["explain", *words, "--user", "u1", "--out", "why"]) == 0
    assert 'The "Blue" Café' in list(pd.read_csv("why/explain.csv").title)
    for wrong, message in (("titels", "did you mean 'titles'"), ("m", "unknown item column 'x'")):
        assert main(["score", *words, "--read", wrong, "item=x", "--out", "out"]) == 1
        assert message in capsys.readouterr().err


def test_shared_numbers_do_not_reach_a_trec_file(folder):
    write(folder, {"recs.run": RUN})
    assert_clean(loaded(recs="recs.run", layout=Layout({"score": 3}, header=False)))


@pytest.mark.parametrize(
    "settings", [{"format": "jsnl"}, {"quoting": "single"}, {"separator": "--"}, {"head": False}]
)
def test_a_wrong_setting(settings):
    with pytest.raises(InputError, match=r"did you mean|must be"):
        loaded(train={"path": "train.csv"} | settings)


def read_log(**settings):
    source = Source([], {"needs_rating": False, "needs_time": False} | settings)
    return pa.concat_tables(log.interactions(source)).to_pandas(), source


def test_the_layout_of_movielens_100k(folder):
    flags = "|0" * 17
    movies = (
        f"1|Café, Le (1995)|01-Jan-1995||http://x/?A%20(1)|1|0{flags}\n2|unknown||||1|1{flags}\n"
    )
    write(folder, {"u.data": "7\t1\t3\t881250949\n7\t2\t5\t891717742\n"})
    write(folder, {"u.item": movies.encode("latin-1")})
    bare = {"header": False}
    rows, source = read_log(
        path={"path": "u.data", "columns": {"rating": 3, "time": 4}} | bare,
        features={"path": "u.item", "encoding": "latin-1"}
        | {"columns": {"title": 2, "embedding": "6-24"}}
        | bare,
        titles=None,
        needs_rating=True,
        needs_time=True,
    )
    assert rows.values.tolist() == [["7", "1", 3, 881250949], ["7", "2", 5, 891717742]]
    items = log.items(source)
    assert titles_of(items) == {"1": "Café, Le (1995)", "2": "unknown"}
    features = features_of(items, pa.array(["1", "2"]))
    assert features.are_labels
    assert features.matrix.toarray().tolist() == [[1] + [0] * 18, [1, 1] + [0] * 17]


@pytest.mark.parametrize("guest", ["", " ", "NULL", "\\N"])
def test_guests_are_dropped_from_a_log(folder, guest):
    write(folder, {"log.csv": f"customer,sku\n1,a\n{guest},b\n2,c\n{guest},c\n"})
    rows, source = read_log(path="log.csv")
    assert rows.values.tolist() == [["1", "a"], ["2", "c"]]
    assert source.notes[1].values == {"source": "the log", "rows": 2, "column": "user"}


def test_the_roles_in_a_logs_header(folder):
    write(folder, {"a.csv": "userId,movieId,rating,timestamp\n1,2,3,4\n", "b.jsonl": LINES})
    write(folder, {"c.parquet": RECS.assign(date=1).to_parquet()})
    assert [log_roles(name) for name in ("a.csv", "b.jsonl", "c.parquet")] == [
        {"rating", "time"},
        set(),
        {"time"},
    ]


def test_groups(folder):
    write(folder, {"groups.csv": "user,group\nu1,new\nu1,paying\nu2,paying\nu3,other\nu2,\n"})
    found = loaded(groups="groups.csv")
    expected = {"new": [True, False], "paying": [True, True]}
    by_user = import_groups({"u1": ["new", "paying"], "u2": ["paying"]}, found.split, Layout(), [])
    for groups in (found.groups, by_user):
        assert {name: flags.tolist() for name, flags in groups.items()} == expected
    assert said(loaded(groups={"u1": "new"}).notes, "users-in-no-group") == [{"users": 1}]
    with pytest.raises(InputError, match="puts no test user in a group"):
        loaded(groups={"x": "new"})


def test_seen_pairs_are_dropped_only_if_asked(folder):
    write(folder, {"test.csv": FILES["test.csv"] + "u2,a\nu2,a\nu3,b\n"})
    with pytest.raises(InputError, match="--drop-seen"):
        loaded()
    assert_clean(found := loaded(drop_seen=True))
    assert said(found.notes, "seen-test-pairs-dropped") == [{"pairs": 2}]
    words = ["--train", "train.csv", "--test", "test.csv", "--recs", "m=recs.csv", "--drop-seen"]
    assert score_here(words) == {"m": NDCG}
