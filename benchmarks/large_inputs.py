"""Generated inputs at scale, written once into the work folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from spade_eval.core.ids import encode
from spade_eval.core.lists import lists_table
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split
from spade_eval.core.store import pair_tables
from spade_eval.core.times import times_in
from spade_eval.datasets.formats.generated import Generator
from spade_eval.datasets.protocols import split_users
from spade_eval.models.capped_slim import CappedSLIM
from spade_eval.models.itemknn import ItemKNN

NETFLIX_USERS, NETFLIX_ITEMS, NETFLIX_MEAN_LENGTH = 480_000, 17_770, 209
WIDE = 384
BARE = pa.csv.WriteOptions(include_header=False, quoting_style="none")
WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv.gz": partial(pd.DataFrame.to_csv, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "json": partial(pd.DataFrame.to_json, orient="records"),
    "jsonl": partial(pd.DataFrame.to_json, orient="records", lines=True),
    "xlsx": partial(pd.DataFrame.to_excel, index=False),
    "run": lambda lists, path: lists.assign(q="Q0", tag="deep")[
        ["user", "q", "item", "rank", "score", "tag"]
    ].to_csv(path, sep=" ", header=False, index=False),
}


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


def generated_split(folder: Path, users: int, items: int, mean_length: int) -> Path:
    """CSV files of a split with a test user per 14 in train, and of all that `score` can take."""
    if (folder / "timed-history.csv").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    generator, rng = Generator(users, items, mean_length), np.random.default_rng(0)
    log = pa.concat_tables(generator.interactions())
    rows = Pairs(encode(log["user"]), encode(log["item"]), log["time"].to_numpy())
    parts = split_users(rows, 1, train_share=14 / 15)
    split = build_split(**parts, repeats=False)
    tables = {name: pa.concat_tables(pair_tables(pairs)) for name, pairs in parts.items()}
    vectors = {f"d{n}": rng.normal(size=len(split.items)).round(4) for n in range(32)}
    tables |= {
        "titles": generator.item_table().select(["item", "title"]),
        "embeddings": pa.table({"item": split.items, **vectors}),
        "groups": pa.table({"user": split.users, "group": rng.integers(10, size=len(split.users))}),
        "deep": lists_table(CappedSLIM().lists_for(split, 100), split),
        "recs": lists_table(ItemKNN().lists_for(split, 30), split),
    }
    for name in ("train", "history"):
        times = times_in(rows, parts[name]).astype(np.int64)
        tables[f"timed-{name}"] = tables[name].append_column("time", [times])
    for name, table in tables.items():
        pa.csv.write_csv(table, folder / f"{name}.csv")
    return folder


def with_further_files(folder: Path) -> Path:
    """Add to a `generated_split` what repeats, the gate, a catalogue and a backtest need."""
    if (folder / "log.parquet").exists():
        return folder
    train, history, test, recs, deep, embeddings = (
        pd.read_csv(folder / f"{name}.csv")
        for name in ("timed-train", "history", "test", "recs", "deep", "embeddings")
    )
    again, items = history.groupby("user").head(2), embeddings[["item"]]
    tables = {
        "repeats-test": pd.concat([test, again]),
        "repeats-recs": pd.concat([again.assign(score=99), recs]).drop(columns="rank"),
        "exclude": recs.sample(frac=0.05, random_state=0)[["user", "item"]],
        "catalogue": pd.concat([items, items + items.max() + 1]),
        "one-user": deep[deep.user == deep.user[0]],
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    vectors = np.random.default_rng(0).normal(size=(len(items), WIDE)).astype(np.float32)
    items.assign(embedding=list(vectors)).to_parquet(folder / "wide.parquet")
    train.to_parquet(folder / "log.parquet")
    return folder


def deep_lists_as(folder: Path, extension: str) -> str:
    """The name of a copy of deep.csv in another format."""
    if not (path := folder / f"deep.{extension}").exists():
        WRITERS[extension](pd.read_csv(folder / "deep.csv"), path)
    return path.name
