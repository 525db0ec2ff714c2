"""Scoring the gate's lists with their repeats keeps the planes that were already made."""

import numpy as np
import pandas as pd

from spade_eval import evaluate
from spade_eval.analysis import as_served
from spade_eval.metrics.geometry import locate


def test_the_kept_distances_are_those_of_the_split_with_its_repeats(monkeypatch):
    rng = np.random.default_rng(0)
    items = rng.random((60, 40)).argsort(axis=1)

    def rows(own, first=0):
        users = np.arange(first, first + len(own)).repeat(own.shape[1])
        return pd.DataFrame({"user": users, "item": own.ravel()})

    # Users from 50 on take only items that they had, and user 60 has no history, and so no plane.
    test = pd.concat([rows(items[:, :2]), rows(items[:50, 8:11]), rows(items[:1, :3], 60)])
    recs = {name: rows(items[:, at : at + 10]) for name, at in (("old", 0), ("new", 8))}
    made, on_repeats = [], as_served._on_repeats
    monkeypatch.setattr(
        as_served, "_on_repeats", lambda *given: made.append(on_repeats(*given)) or made[-1]
    )
    recs = {name: own.assign(rank=own.groupby("user").cumcount() + 1) for name, own in recs.items()}
    settings = {"gate": "old", "drop_seen": True, "lift": False, "k": 10, "metrics": ["spade"]}
    evaluate(train=rows(items[:, :8]), test=test, recs=recs, **settings)
    [context] = made
    kept, is_new = context.distances[context.options], context.split.is_new
    fresh = locate(context.split, context.options).distance
    assert len(context.split.users) == 61 and np.isnan(fresh).sum() == 3
    np.testing.assert_equal(kept[is_new], fresh[is_new])
    np.testing.assert_equal(np.isnan(kept), np.isnan(fresh))
