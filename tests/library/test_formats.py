from importlib import import_module

import pyarrow as pa
import pytest
from support import official
from support.official import LOG, place, tarred, zipped

from spade_eval import InputError
from spade_eval.datasets import lines
from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.datasets.formats.source import Source, not_empty

DOWNLOADS = official.downloads()
MOVIES, TITLES = official.netflix_movies(), official.netflix_titles()
PAIRS = set(zip(LOG.user, LOG.item, strict=True))


def read(name, folder, files, **settings):
    reader, source = import_module(FORMATS[name]), Source(place(folder, files), settings)
    items = reader.items(source)
    return pa.concat_tables(not_empty(reader.interactions(source), source)).to_pandas(), items


@pytest.mark.parametrize(
    ("name", "files", "title"),
    [
        ("movielens-dat", DOWNLOADS["ml-1m"], "Amélie: The Silent Orbit"),
        ("movielens-dat", official.ml_1m_members(), "Amélie: The Silent Orbit"),
        (
            "movielens-dat",
            official.ml_1m_members() | DOWNLOADS["ml-1m"],
            "Amélie: The Silent Orbit",
        ),
        ("movielens-csv", DOWNLOADS["ml-20m"], "千と千尋, The Silent Orbit"),
        ("netflix", DOWNLOADS["netflix"], "Léon, <b>"),
        ("netflix", MOVIES | {"movie_titles.txt": TITLES}, "Léon, <b>"),
        ("netflix", {"training_set.tar": tarred(MOVIES), "movie_titles.txt": TITLES}, "Léon, <b>"),
        (
            "netflix",
            {
                "archive.zip": zipped(
                    {"combined_data_1.txt": b"".join(MOVIES.values()), "movie_titles.csv": TITLES}
                )
            },
            "Léon, <b>",
        ),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("chunk", [97, lines.CHUNK_BYTES])
def test_ratings_in_every_layout(tmp_path, monkeypatch, name, files, title, chunk):
    monkeypatch.setattr(lines, "CHUNK_BYTES", chunk)
    log, items = read(name, tmp_path, files)
    columns = ["user", "item", "rating"]
    assert sorted(log[columns].to_numpy().tolist()) == sorted(LOG[columns].to_numpy().tolist())
    assert items["title"][0].as_py().startswith(title)


def test_citeulike(tmp_path):
    log, items = read("citeulike", tmp_path, DOWNLOADS["citeulike"])
    assert set(zip(log.user + 1, log.item.astype(int) + 1, strict=True)) == PAIRS
    assert items.to_pylist()[0] == {
        "item": "0",
        "title": "Article 0 (Space, Crime)",
        "labels": ["Space", "Crime"],
    }


def test_mind_takes_history_and_impressions_from_train_and_dev(tmp_path):
    log, items = read("mind", tmp_path, DOWNLOADS["mind"])
    assert set(zip(log.user, log.item, strict=True)) == {(f"U{u}", f"N{i}") for u, i in PAIRS}
    assert items.to_pylist()[0] == {
        "item": "N1",
        "title": '"The Silent Orbit',
        "labels": ["Space", "Space/sub"],
    }


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "U1:N1 U1:N2 U1:N3 U1:N4 U2:N3"),
        ({"impressions": "shown"}, "U1:N1 U1:N2 U1:N3 U1:N4 U2:N3"),
        ({"impressions": "clicked"}, "U1:N1 U1:N2 U1:N3"),
    ],
)
def test_mind_counts_all_that_is_shown_unless_asked_for_clicks(tmp_path, settings, expected):
    files = {
        "train/behaviors.tsv": b"1\tU2\tt\t\tN3-0\n2\tU1\tt\tN1 N1\tN3-0 N2-1\n",
        "dev/behaviors.tsv": b"1\tU1\tt\tN1 N1\tN4-0 N3-1\r\n",
    }
    log, _ = read("mind", tmp_path, files, **settings)
    assert sorted(log.user + ":" + log.item) == expected.split()


def test_mind_refuses_an_unknown_setting(tmp_path):
    with pytest.raises(InputError, match="did you mean 'clicked'"):
        read("mind", tmp_path, DOWNLOADS["mind"], impressions="clicks")


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        (
            "movielens-dat",
            {"ratings.dat": b"1::2::3::4\n" * 700 + b"1::x::3::4\n"},
            r"ratings.dat, line 701: expected",
        ),
        ("movielens-dat", {"ratings.dat": b"1::2::3::4\n\n1::2::::4"}, "line 3"),
        ("movielens-dat", {"ratings.dat": b"1::2::nan::4"}, "line 1"),
        ("movielens-dat", {"ratings.dat": b""}, "no interactions"),
        ("movielens-dat", {"notes.txt": b""}, "found no ratings.dat"),
        ("movielens-dat", {"a/ratings.dat": b"1::2::3::4", "b/ratings.dat": b""}, "keep one"),
        (
            "movielens-dat",
            {"ml-1m.zip": DOWNLOADS["ml-1m"]["ml-1m.zip"][:-99]},
            "ml-1m.zip is truncated",
        ),
        (
            "movielens-csv",
            {"ratings.csv": b"movieId,userId,rating,timestamp\n"},
            "line 1: expected the header",
        ),
        (
            "movielens-csv",
            {"ratings.csv": b"userId,movieId,rating,timestamp\n1,2,3,4\n1,2\n"},
            "line 3",
        ),
        ("netflix", {"mv_1.txt": b"1:\n5,3,2005-01-01\n2:\n5,3,2005-01\n"}, "mv_1.txt, line 4"),
        ("netflix", {"mv_1.txt": b"5,3,2005-01-01\n"}, "line 1"),
        ("netflix", {"n.tar.gz": official.netflix_archive()[:-900]}, "n.tar.gz.* is truncated"),
        (
            "netflix",
            {"training_set.tar": tarred(MOVIES)[:30_000]},
            "training_set.tar.* is truncated",
        ),
        ("citeulike", {"users.dat": b"2 1 2\n3 1 2\n"}, "users.dat, line 2: expected a count"),
        ("citeulike", {"users.dat": b"2 1 2\n\n1 1\n2 x 1"}, "line 4"),
        ("mind", {"behaviors.tsv": b"1\tU1\ttime\tN1\tN2-1\n2\tU1\ttime\tN1\tN2\n"}, "line 2"),
    ],
    ids=range(16),
)
def test_damage_is_named(tmp_path, name, files, message):
    with pytest.raises(InputError, match=message):
        read(name, tmp_path, files)


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar", tarred)])
def test_member_paths_are_never_used(tmp_path, monkeypatch, name, pack):
    (folder := tmp_path / "one" / "two").mkdir(parents=True)
    monkeypatch.chdir(folder)
    members = {"../ratings.dat": b"1::2::3::4\n", f"{tmp_path}/movies.dat": b"2::T::G\n"}
    log, _ = read("movielens-dat", folder, {name: pack(members)})
    assert len(log) == 1
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [name]
