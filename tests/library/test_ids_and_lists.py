"""Ids, cells and orders that could be misread. Each remedy that an error names is followed."""

import bz2
import gzip
import json
import lzma
import re
import shlex
from decimal import Decimal
from math import log2

import pandas as pd
import pytest
from support.build import frame, ranked
from support.files import FILES, NDCG, TRAIN, score_here, write
from support.messages import said

from spade_eval import File, InputError, Layout, evaluate
from spade_eval.cli.main import main

SPLIT = ["--train", "train.csv", "--test", "test.csv"]
WORDS = [*SPLIT, "--recs", "m=recs.csv"]
USERS = [f"u{n}" for n in range(12)]
MANY = {"train": frame(dict.fromkeys(USERS, "h") | {"v": "abc0"})}
MANY["test"] = frame(dict.fromkeys(USERS, "a"))
SECOND = pytest.approx(1 / log2(3))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path)


def run(recs="recs.csv", **given):
    given = {"train": "train.csv", "test": "test.csv", "k": 2, "metrics": ["ndcg"]} | given
    return evaluate(recs={"m": recs}, lift=False, **given)


def ndcg(*recs, **given):
    return run(*recs, **given).value("m", "ndcg")


def advice(words, capsys):
    """The words that the error of this command says to add."""
    assert main(["score", *words, "--out", "out"]) == 1
    return shlex.split(re.search(r"`(--read [^`]*)`", " ".join(capsys.readouterr().err.split()))[1])


def for_all(items, **columns):
    one = pd.DataFrame({"item": list(items), **columns})
    return pd.concat([one.assign(user=user) for user in USERS], ignore_index=True)


def test_postgres_arrays_are_lists_of_items_scores_labels_and_dimensions(tmp_path):
    files = {
        "test.csv": "user,items\nu1,{b}\nu2,{d}\n",
        "recs.csv": 'user,items,scores\nu1,"{b,c}","{0.9,0.1}"\nu2,"{c,d}","{2,1}"\n',
        "tags.csv": 'item,tags\na,"{x,""y z""}"\nb,{x}\nc,{}\nd,"{w,x}"\ne,{w}\n',
        "vectors.csv": "item,vector\n" + "".join(f'{i},"{{0.5,1,2}}"\n' for i in "abcde"),
    }
    write(tmp_path, files)
    assert ndcg() == NDCG
    assert said(run(features="tags.csv"), "labels-read") == [{"labels": 3}]
    assert said(run(features="vectors.csv"), "embedding-read") == [{"dimensions": 3}]


@pytest.mark.parametrize(
    "cell", ["{'b', 'c'}", "{7, 8}", "{'b': 0.5}", '{"b":1,"c":2}', "{{b},{c}}"]
)
def test_sets_and_dicts_are_no_ranked_arrays(cell):
    with pytest.raises(InputError, match=r"no order|records or lists"):
        run(pd.DataFrame({"user": ["u1"], "items": [cell]}))


def renamed(name, ids):
    table = pd.read_csv(name)
    return table.assign(item=table.item.map(lambda item: str(ids(ord(item)))))


def test_guids_in_braces_stay_ids():
    def guid(n):
        return f"{{{n:08X}-0000-4000-8000-00000000ABCD}}"

    recs, train, test = (renamed(f"{name}.csv", guid) for name in ("recs", "train", "test"))
    assert ndcg(recs, train=train, test=test) == NDCG


def long_id(n):
    return 1_234_567_890_123_456_789 + 7_000_003 * n


@pytest.mark.parametrize("part", ["recs", "train", "test"])
@pytest.mark.parametrize(
    "rounded",
    [lambda n: int(float(n)), lambda n: int(Decimal(repr(float(n)))), lambda n: n - n % 10_000],
)
def test_long_ids_that_were_rounded_in_one_file_are_refused(part, rounded):
    given = {name: renamed(f"{name}.csv", long_id) for name in ("recs", "train", "test")}
    with pytest.raises(InputError, match="have been rounded"):
        run(**given | {part: renamed(f"{part}.csv", lambda n: rounded(long_id(n)))})


def test_a_new_long_id_next_to_known_ones_is_not_taken_for_rounded():
    given = {n: renamed(f"{n}.csv", lambda n: 10**18 + n) for n in ("recs", "train", "test")}
    given["recs"].loc[1, "item"] = str(10**18 + 1000)
    assert ndcg(**given) == NDCG


@pytest.mark.parametrize("names", [("New", "new"), ("caf\u00e9", "cafe\u0301"), ("a b", "a\xa0b")])
def test_a_group_in_two_spellings_is_refused(names):
    with pytest.raises(InputError, match="one group in two spellings"):
        run(groups=pd.DataFrame({"user": ["u1", "u2"], "group": names}))


@pytest.mark.parametrize(
    ("train", "test"),
    [(["x y"], "x\xa0y"), (["x y", "x\xa0y"], "x y"), (["x"], "x\xa0"), (["x"], "\ufeffx")],
)
def test_an_id_with_a_no_break_space_is_a_second_spelling(train, test):
    with pytest.raises(InputError, match="two spellings"):
        run(train=frame(TRAIN | {"u9": train}), test=frame({"u1": [test]}))


def test_a_last_zero_is_a_question_with_two_answers():
    given = MANY | {"test": frame(dict.fromkeys(USERS, "0")), "recs": for_all("b0", rank=[1, 2])}
    with pytest.raises(InputError, match=r"--padding 0.*`none`"):
        run(**given)
    assert ndcg(**given, layout=Layout(padding="0")) == 0
    assert ndcg(**given, layout=Layout(padding="none")) == SECOND
    mixed = ranked({user: "0b" if n % 3 else "b0" for n, user in enumerate(USERS)})
    assert ndcg(**given | {"recs": mixed}) == pytest.approx((2 + 1 / log2(3)) / 3)


def test_rows_that_are_not_in_the_order_of_their_scores_get_a_note():
    recs = for_all("abc", score=[2, 3, 1])
    result = run(recs, **MANY)
    assert result.value("m", "ndcg") == SECOND
    assert said(result, "rows-against-scores")[0]["lists"] == 12
    result = run(File(recs, ordered=True), **MANY)
    assert result.value("m", "ndcg") == 1
    assert said(result, "ranks-against-scores")[0]["lists"] == 12
    assert ndcg(File(recs.assign(rank=[1, 2, 3] * 12), columns={"rank": "none"}), **MANY) == SECOND
    assert not said(run(for_all("bac", score=[3, 2, 1]), **MANY), "rows-against-scores")


def test_unordered_scores_in_a_cell_are_a_question():
    recs = pd.DataFrame({"user": USERS, "items": [list("abc")] * 12, "scores": [[2, 3, 1]] * 12})
    with pytest.raises(InputError, match=r"score=none.*'rank': 'none'"):
        run(recs, **MANY)
    assert ndcg(File(recs, columns={"score": "none"}), **MANY) == 1
    assert ndcg(File(recs, columns={"rank": "none"}), **MANY) == SECOND
    assert ndcg(recs.assign(scores=[[3, 1, 2]] * 12), **MANY) == 1  # as after a re-ranker


def test_an_item_with_two_scores_counts_once():
    recs = for_all("bbach", score=[5, 4.9, 3, 2, 1])
    assert ndcg(recs, **MANY) == SECOND
    with pytest.raises(InputError, match="'algorithm': 'none'"):
        run(recs.assign(source="x"), **MANY)
    assert ndcg(File(recs.assign(source="x"), columns={"algorithm": "none"}), **MANY) == SECOND


@pytest.mark.parametrize(
    ("own", "rival"),
    [
        ("score", "rerank_score"),
        ("score", "newRank"),
        ("rank", "final_score"),
        ("rank", "mmr_rank"),
    ],
)
def test_two_columns_that_could_give_the_order_are_a_question(own, rival, capsys):
    recs = pd.read_csv("recs.csv")
    ranks = recs.pop("rank")
    recs[own] = ranks if own == "score" else 3 - ranks
    recs[rival] = -ranks if "score" in rival else ranks
    recs[:2].to_csv("recs.csv", index=False)
    assert score_here(WORDS + advice(WORDS, capsys)) == {"m": 0.5}
    kept = score_here([*WORDS, "--read", "recs.csv", f"{own}={own}"])
    assert kept == {"m": pytest.approx(0.5 / log2(3))}


@pytest.mark.parametrize("extra", ["original_rank", "popularity_score", "title"])
def test_ranks_are_not_questioned_beside_other_columns(extra):
    assert ndcg(pd.read_csv("recs.csv").assign(**{extra: 1})) == NDCG


def test_ties_in_a_trec_run_go_to_the_greatest_id(tmp_path):
    lines = (f"{user} Q0 {item} 1 0.5 m\n" for user in USERS for item in "0ab")
    write(tmp_path, {"recs.run": "".join(lines)})
    assert ndcg(File("recs.run", padding="none"), **MANY) == SECOND


@pytest.mark.parametrize("pack", [lzma.compress, bz2.compress, gzip.compress])
def test_several_compressed_streams_are_read_whole_or_refused(pack, tmp_path):
    first, second = (pack(own.encode()) for own in (FILES["recs.csv"][:-7], "u2,d,2\n"))
    for padding in (0, 4, 400):
        write(tmp_path, {"recs.csv": first + bytes(padding) + second + bytes(padding)})
        assert ndcg() == NDCG
    for rest in (b"junk" + second, second[:-9]):
        write(tmp_path, {"recs.csv": first + rest})
        with pytest.raises(InputError, match="cannot be read"):
            run()


def test_titles_as_records_are_refused(tmp_path):
    write(tmp_path, {"items.json": json.dumps({i: {"title": i.upper()} for i in "abcde"})})
    with pytest.raises(InputError, match="one text"):
        run(titles="items.json")
    write(tmp_path, {"items.json": json.dumps({i: i.upper() for i in "abcde"})})
    assert ndcg(titles="items.json") == NDCG


def test_baskets_are_refused(tmp_path):
    write(tmp_path, {"train.json": json.dumps({u: [[i] for i in own] for u, own in TRAIN.items()})})
    with pytest.raises(InputError, match=r"baskets.*one flat list"):
        run(train="train.json")
    write(tmp_path, {"train.json": json.dumps({u: list(own) for u, own in TRAIN.items()})})
    assert ndcg(train="train.json") == NDCG


@pytest.mark.parametrize("colon", [":", ": "])
@pytest.mark.parametrize("said_before", [[], ["--read", "train.csv", "format=adjacency"]])
def test_a_colon_after_the_user_gets_a_remedy_that_works(colon, said_before, tmp_path, capsys):
    write(tmp_path, {"train.csv": "".join(f"{u}{colon}{' '.join(i)}\n" for u, i in TRAIN.items())})
    assert score_here(WORDS + advice(WORDS + said_before, capsys)) == {"m": NDCG}


def test_a_colon_may_be_part_of_the_users_id(tmp_path):
    write(tmp_path, {"recs.txt": "u:1 b c\n"})
    recs = File("recs.txt", format="adjacency", separator="space")
    assert ndcg(recs, train=frame(TRAIN | {"u:1": "a"}), test=frame({"u:1": "c"})) == SECOND


def test_an_embedding_with_spaces_is_read(tmp_path):
    rows = "".join(f"{item}\t0.5 -1 2e-1\n" for item in "abcde")
    write(tmp_path, {"items.item": "item_id:token\tvector:float_seq\n" + rows})
    result = run(features="items.item", layout=Layout({"embedding": "vector"}))
    assert said(result, "embedding-read") == [{"dimensions": 3}]


def test_a_row_with_a_usual_name_among_its_values_is_no_header(tmp_path):
    rows = "".join(f"{item},Movie,{item < 'c'}\n" for item in "abcde")
    write(tmp_path, {"items.csv": "show,kind,genre\n" + rows})
    with pytest.raises(InputError, match=r"show,kind,genre.*--item-column"):
        run(features="items.csv")
    result = run(features="items.csv", layout=Layout({"item": "show"}))
    assert said(result, "labels-read") == [{"labels": 2}]
