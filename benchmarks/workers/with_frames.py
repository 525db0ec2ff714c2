"""Scoring data frames: `python with_frames.py TOOL METRICS FOLDER OUTPUT.json`.

METRICS is `accuracy` or `default`. Imports and reading the frames are not timed.
It runs in each tool's own environment, and for spade_eval on whichever checkout is on the path.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

K = 30
ACCURACY = ("ndcg", "hit_rate", "precision", "recall", "mrr", "map")


def spade_eval(metrics: str, train: Any, test: Any, recs: Any) -> Callable[[], float]:
    from spade_eval import evaluate

    options: dict[str, Any] = {"metrics": ACCURACY} if metrics == "accuracy" else {}
    return lambda: evaluate(train=train, test=test, recs={"m": recs}, k=K, **options).value(
        "m", "ndcg", 10
    )


def rectools(metrics: str, train: Any, test: Any, recs: Any) -> Callable[[], float]:
    from rectools.metrics import MAP, MRR, NDCG, HitRate, Precision, Recall, calc_metrics

    test, recs = (f.rename(columns={"user": "user_id", "item": "item_id"}) for f in (test, recs))
    wanted: dict[str, Any] = {}
    for k in range(1, K + 1):
        own = (
            NDCG(k, divide_by_achievable=True),
            HitRate(k),
            Precision(k),
            Recall(k),
            MRR(k),
            MAP(k),
        )
        wanted |= {f"{name}@{k}": metric for name, metric in zip(ACCURACY, own, strict=True)}
    return lambda: calc_metrics(wanted, recs, test)["ndcg@10"]


def main(tool: str, metrics: str, folder: str, output: str) -> None:
    frames = (
        pd.read_parquet(Path(folder, f"{part}.parquet")) for part in ("train", "test", "recs")
    )
    work = (rectools if tool == "rectools" else spade_eval)(metrics, *frames)
    cpu, wall = time.process_time(), time.perf_counter()
    ndcg = work()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    Path(output).write_text(json.dumps({"cpu": cpu, "wall": wall, "ndcg": ndcg}))


main(*sys.argv[1:])
