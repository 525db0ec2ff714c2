"""Each file here runs in an environment that holds its tool: see `make test-peers`."""

import numpy as np
import pandas as pd
import pytest


def generated():
    """Users of eight tastes, with up to 100 ratings each."""
    random, n_users, n_items = np.random.default_rng(0), 400, 480
    liked = np.arange(n_users)[:, None] % 8 == np.arange(n_items) % 8
    appeal = 2.5 * liked - np.log(np.arange(n_items) + 30) + random.gumbel(size=liked.shape)
    lengths = random.integers(15, 100, n_users)
    users, items = np.nonzero((-appeal).argsort().argsort() < lengths[:, None])
    # Ids in another order than any tool's own numbers, so that a lost mapping shows.
    columns = {
        "user_id": random.permutation(n_users)[users] + 1_000,
        "item_id": random.permutation(n_items)[items] + 5_000,
        "rating": random.integers(2, 6, len(users)).astype(float),
        "timestamp": random.permutation(len(users)),
    }
    return pd.DataFrame(columns).sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture(params=["generated", "ml-latest-small"])
def log(request):
    if request.param == "generated":
        return generated()
    folder = request.getfixturevalue("real_data") / "samples" / request.param
    ratings = pd.read_csv(next(folder.rglob("ratings.csv")))
    ratings.columns = ["user_id", "item_id", "rating", "timestamp"]
    ratings = ratings[ratings.groupby("item_id").rating.transform("size") >= 10]
    return ratings.sort_values("timestamp").groupby("user_id").tail(100).reset_index(drop=True)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
