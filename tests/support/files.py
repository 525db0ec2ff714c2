"""A tiny split in files, with values worked by hand, and the two ways to read it."""

import pandas as pd
import pytest

from spade_eval.cli.main import main

TRAIN = {"u1": "a", "u2": "ab", "u3": "abc", "u4": "abcde", "u5": "ce"}
FILES = {
    "train.csv": "user,item\n" + "".join(f"{u},{i}\n" for u, own in TRAIN.items() for i in own),
    "test.csv": "user,item\nu1,b\nu2,d\n",
    "recs.csv": "user,item,rank\nu1,b,1\nu1,c,2\nu2,c,1\nu2,d,2\n",
}
# At K = 2, u1 hits at rank 1 and u2 at rank 2: (1 + 1 / log2(3)) / 2.
NDCG = pytest.approx(0.81546, abs=1e-5)


def write(folder, files=None):
    for name, content in (FILES | (files or {})).items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def score_here(words):
    """Run `score` in the current folder, and give each algorithm's NDCG at K = 2."""
    assert main(["score", *words, "--k", "2", "--metrics", "ndcg", "--out", "out"]) == 0
    values = pd.read_csv("out/metrics.csv").query("k == 2 and metric == 'ndcg'")
    return dict(zip(values.algorithm, values.value, strict=True))
