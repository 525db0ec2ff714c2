"""Generated data frames for the scorers, written once into the work folder."""

from pathlib import Path

import numpy as np
import pandas as pd

from spade_eval.runtime.parallel import blocks

ITEMS, TRAIN, TEST, K = 20_000, 25, 5, 30
MEDIUM_USERS = 200_000


def _distinct_draws(rng: np.random.Generator, users: int, items: int, size: int) -> np.ndarray:
    """Users x `size` items in random order. Item r is drawn in proportion to 1 / (r + 50)."""
    chance = 1 / (np.arange(items) + 50)
    parts = []
    for rows in blocks(users, 50_000):
        drawn = np.sort(
            rng.choice(items, (rows.stop - rows.start, 2 * size), p=chance / chance.sum())
        )
        repeated = np.diff(drawn, prepend=-1) == 0
        order = np.argsort(rng.random(drawn.shape) + repeated)[:, :size]
        parts.append(np.take_along_axis(drawn, order, 1))
    return np.vstack(parts)


def _pairs(items: np.ndarray) -> pd.DataFrame:
    users = np.repeat(np.arange(len(items)), items.shape[1])
    return pd.DataFrame({"user": users, "item": items.ravel()})


def tested_users(folder: Path, users: int, items: int = ITEMS, heavy: int = 0) -> Path:
    """train, test and recs as Parquet. Every user is tested; with `heavy`, user 0 has that many."""
    if (folder / "recs.parquet").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    drawn = _distinct_draws(rng, users, items, TRAIN + TEST + K)
    seen, unseen = drawn[:, :TRAIN], drawn[:, TRAIN:]
    train = _pairs(seen)
    if heavy:
        others = rng.permutation(np.setdiff1d(np.arange(items), drawn[0]))[: heavy - TRAIN]
        train = pd.concat([train, _pairs(others[None])], ignore_index=True)
    # A list is a random choice of its user's unseen items, in which hits are the less likely.
    lateness = rng.random(unseen.shape) * np.where(np.arange(TEST + K) < TEST, 4, 1)
    recs = _pairs(np.take_along_axis(unseen, np.argsort(lateness)[:, :K], 1))
    recs["rank"] = np.tile(np.arange(1, K + 1), users)
    recs["score"] = 1 / recs["rank"]
    train.to_parquet(folder / "train.parquet")
    _pairs(unseen[:, :TEST]).to_parquet(folder / "test.parquet")
    recs.to_parquet(folder / "recs.parquet")
    return folder
