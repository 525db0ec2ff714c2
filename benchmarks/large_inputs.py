"""Generated inputs at scale, written once into the work folder."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from spade_eval.core.ids import encode
from spade_eval.core.lists import lists_table
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split
from spade_eval.core.store import pair_tables
from spade_eval.datasets.generator import Generator
from spade_eval.datasets.protocols import split_users
from spade_eval.models.itemknn import ItemKNN

NETFLIX_USERS, NETFLIX_ITEMS, NETFLIX_MEAN_LENGTH = 480_000, 17_770, 209
BARE = pa.csv.WriteOptions(include_header=False, quoting_style="none")


def netflix_shaped(folder: Path, users: int) -> Path:
    """A `data_dir` with Kaggle's layout of the Netflix files."""
    data = folder / "netflix"
    if (data / "movie_titles.csv").exists():
        return folder
    data.mkdir(parents=True, exist_ok=True)
    generator = Generator(users, NETFLIX_ITEMS, NETFLIX_MEAN_LENGTH)
    log = pa.concat_tables(generator.interactions())
    items = log["item"].to_numpy().astype(np.int16)
    days = pc.divide(log["time"], 86_400).cast(pa.int32()).cast(pa.date32())
    log = pa.table([log["user"], log["rating"], days], ["user", "rating", "day"]).combine_chunks()
    by_movie = np.split(np.argsort(items, kind="stable"), np.bincount(items).cumsum()[:-1])
    with (data / "combined_data_1.txt").open("wb") as file:
        for movie, rows in enumerate(by_movie[1:], 1):
            file.write(b"%d:\n" % movie)
            pa.csv.write_csv(log.take(rows), file, BARE)
    titles = generator.item_table().to_pylist()
    (data / "movie_titles.csv").write_text(
        "".join(f"{t['item']},2005,{t['title']}\n" for t in titles)
    )
    return folder


def large_split(folder: Path, train_users: int) -> Path:
    """CSV files with 200,000 items, 20 interactions a user, and a test user per 50 in train."""
    if (folder / "recs.csv").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    generator = Generator(train_users * 51 // 50, 200_000, 20)
    log = pa.concat_tables(generator.interactions())
    parts = split_users(Pairs(encode(log["user"]), encode(log["item"])), 1, train_share=50 / 51)
    for name, pairs in parts.items():
        pa.csv.write_csv(pa.concat_tables(pair_tables(pairs)), folder / f"{name}.csv")
    split = build_split(**parts)
    pa.csv.write_csv(lists_table(ItemKNN().lists_for(split, 30), split), folder / "recs.csv")
    return folder
