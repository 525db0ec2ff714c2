"""The workflow's splits keep times and counts, and validation has none of what it holds out."""

import numpy as np
import pandas as pd
from support.project import Project

from spade_eval.core.pairs import row_numbers
from spade_eval.core.store import read_split

PARTS = ("train", "history", "test")


def stored(folder, part):
    """The count and any time of each pair of a stored split's train or history."""
    split = read_split({name: folder / f"{name}.parquet" for name in (*PARTS, "times")})
    counts = getattr(split.counts, part)
    users = (
        np.unique(pd.read_parquet(folder / "train.parquet").user)
        if part == "train"
        else split.users.to_pylist()
    )
    pairs = zip(
        np.array(users)[row_numbers(counts)],
        split.items.take(counts.indices).to_pylist(),
        strict=True,
    )
    times = getattr(split.times, part).data if split.times else [None] * counts.nnz
    return dict(zip(pairs, zip(counts.data, times, strict=True), strict=True))


def test_each_pair_has_the_count_and_time_of_its_rows_before_the_test(tmp_path):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({name: rng.integers(40, size=1500).astype(str) for name in ("user", "item")})
    log["time"] = np.arange(100, 1600)
    train, history, test = log[:1000], log[:1200], log[1200:]
    files = {"log": log, "train": train, "history": history, "test": test, "held": log[1000:1100]}
    for name, frame in files.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    own = {name: f"{name}.csv" for name in PARTS} | {"drop_seen": True}
    data = {how: {"path": "log.csv", "split": how} for how in ("users", "time", "leave-last-out")}
    data |= {"own": own, "given": own | {"validation": "held.csv"}}
    project = Project(tmp_path, {"data": data, "seeds": [1]})
    project.run("splits")

    first = log.groupby(["user", "item"], as_index=False).time.min()
    for name in data:
        for folder in (seed := project.results / name / "seed-1", seed / "validation"):
            held = pd.read_parquet(folder / "test.parquet").merge(first)
            before = {
                "time": log.time < held.time.min(),
                "leave-last-out": log.time < log.user.map(held.groupby("user").time.min()),
            }
            for part in ("train", "history"):
                rows = log[before.get(name, log.time > 0)]
                if name in ("own", "given"):
                    rows = train if name == "own" and folder != seed else files[part]
                found = stored(folder, part)
                expected = rows.groupby(["user", "item"]).time.agg(["size", "max"]).loc[list(found)]
                assert [count for count, _ in found.values()] == list(expected["size"]), (
                    folder,
                    part,
                )
                if name != "users":
                    assert [time for _, time in found.values()] == list(expected["max"])
                assert list(pd.read_parquet(folder / f"{part}.parquet")) == ["user", "item"]
