"""The workflow's gate has the library's doubts about repeats, and `repeats` settles them."""

import json

import numpy as np
import pandas as pd
import pytest
from support.project import Project

from spade_eval import evaluate

rng = np.random.default_rng(0)
LOG = pd.DataFrame({"user": rng.integers(150, size=3_000), "item": rng.geometric(0.1, 3_000) % 40})
LOG["time"] = np.arange(len(LOG))
TRAIN, TEST = LOG[:2_500], LOG[2_500:]
# The bestsellers for everyone, and the same without each user's own items.
OLD = pd.DataFrame(
    [(u, i, i) for u in range(150) for i in range(1, 40)], columns=["user", "item", "rank"]
)
RECS = {"old": OLD, "new": OLD.merge(TRAIN, "left").query("time.isna()")[list(OLD)]}
OPTIONS = {"gate": "old", "gate_on": ["ndcg"], "metrics": ["ndcg"], "lift": False, "checks": False}


def test_own_splits_and_the_split_by_time(tmp_path):
    for name, table in {"log": LOG, "train": TRAIN, "test": TEST, **RECS}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    own = {"train": "train.csv", "test": "test.csv"}
    cut = {"path": "log.csv", "split": "time", "cutoff": 2_500, "core": 1}
    data = {"dropped": own | {"drop_seen": True}, "cut": cut, "kept": cut | {"repeats": True}}
    config = {"data": data, "lists": {n: f"{n}.csv" for n in RECS}, "algorithms": list(RECS)}
    project = Project(
        tmp_path, config | OPTIONS | {"seeds": [1], "max_k": 10, "primitive": "category"}
    )
    project.run()
    found = json.loads((project.results / "tables" / "summary.json").read_text())["datasets"]
    for name in ("dropped", "cut"):
        decision = found[name]["gate"]["candidates"]["new"]
        assert (decision["verdict"], decision["measured"]) == ("inconclusive", "pass")
        assert decision["as_served"] == {"repeats": "fail"}
    served = evaluate(train=TRAIN, test=TEST, recs=RECS, repeats=True, k=10, **OPTIONS)
    assert found["kept"]["verdict"] == "fail"
    assert found["kept"]["gate"]["tests"][0]["change"] == pytest.approx(served.gate.change[0])
