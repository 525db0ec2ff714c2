from importlib import import_module

import pandas as pd
import pytest

from spade_eval.core.items import titles_of
from spade_eval.core.store import write_tables
from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.prepare import prepare
from spade_eval.workflow.sources import placed_files


def read(name, folder, log, **settings):
    reader, source = import_module(FORMATS[name]), Source(placed_files(folder), settings)
    write_tables(log, reader.interactions(source))
    return titles_of(reader.items(source))


@pytest.mark.parametrize(
    ("name", "folder", "threshold", "counts"),
    [
        (
            "citeulike",
            "data/citeulike",
            None,
            {"raw": (5551, 16980, 204986), "5-core": (5536, 15429, 200180)},
        ),
        (
            "movielens-dat",
            "data/ml-1m",
            4,
            {"raw": (6040, 3706, 1000209), "5-core": (6034, 3125, 574376)},
        ),
        ("movielens-dat", "data/ml-1m", None, {"5-core": (6040, 3416, 999611)}),
        ("mind", "samples/mind", None, {"raw": (4637, 22592, 324790)}),
        ("movielens-csv", "samples/ml-latest-small", 4, {"raw": (610, 9724, 100836)}),
    ],
)
def test_counts(real_data, tmp_path, name, folder, threshold, counts):
    assert read(name, real_data / folder, tmp_path / "log")
    sizes = prepare(tmp_path / "log", threshold).sizes
    assert {step: tuple(sizes[step].values()) for step in counts} == counts


def test_mind_with_clicks_alone(real_data, tmp_path):
    read("mind", real_data / "samples" / "mind", tmp_path / "log", impressions="clicked")
    assert tuple(prepare(tmp_path / "log").sizes["raw"].values()) == (4637, 17628, 144455)


def test_netflix(real_data, tmp_path):
    folder = real_data / "samples" / "netflix"
    titles, log = read("netflix", folder, tmp_path / "log"), pd.read_parquet(tmp_path / "log")
    assert (len(titles), sum("," in title for title in titles.values())) == (17770, 336)
    assert titles["1"] == "Dinosaur Planet (2003)"
    assert len(log) == sum(path.read_text().count(",") // 2 for path in folder.rglob("mv_*"))
    assert log.iloc[0].tolist() == [1488844, 1, 3, pd.Timestamp("2005-09-06").timestamp()]
