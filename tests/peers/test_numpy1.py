"""The installed command beside NumPy 1, with every other package at its newest."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import build


def test_score_writes_its_report():
    assert np.__version__.startswith("1.")
    build.frame(build.EXAMPLE).to_parquet("train.parquet")
    build.frame({"u6": "bc"}).to_csv("test.csv", index=False)
    build.ranked({"u6": "cdb"}).to_csv("recs.csv", index=False)
    words = "score --train train.parquet --test test.csv --recs m=recs.csv --k 2 --out scores"
    subprocess.run([Path(sys.executable).with_name("spade-eval"), *words.split()], check=True)
    ndcg = pd.read_csv("scores/metrics.csv").query("metric == 'ndcg' and k == 2").value.item()
    assert ndcg == pytest.approx(1 / (1 + 1 / np.log2(3)))
    assert "SPADE" in Path("scores/report.html").read_text()
