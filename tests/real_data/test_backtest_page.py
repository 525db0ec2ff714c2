"""docs/backtest.md, with its own config. The lift, which takes most of the time, is left out."""

import re
import shutil

import pandas as pd
import pytest
import yaml
from support.project import ROOT, Project


def test_the_page_prints_what_it_shows(real_data, tmp_path):
    log = pd.read_csv(shutil.copy(real_data / "samples/online-retail/log.csv.gz", tmp_path))
    page = (ROOT / "docs/backtest.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    project = Project(tmp_path, yaml.safe_load(blocks["yaml"]))
    done = project.launch(lift=False, max_k=10, metrics=["spade"], primitive="buy_again")
    assert done.returncode == 3, done.stderr[-3000:]
    for line in blocks["text"].splitlines():
        assert line in " ".join(done.stderr.split())

    bought = log[log.Quantity > 0].dropna(subset="CustomerID")
    bought = bought.assign(user=bought.CustomerID.astype(int), item=bought.StockCode)
    trend = project.table("trend").set_index(["cutoff", "algorithm", "metric"]).value
    for month in ("2011-09", "2011-10", "2011-11"):
        folder = project.results / f"shop/cutoff-{month}-01/seed-1"
        lists = pd.read_parquet(folder / "lists/buy_again.parquet").astype({"user": int})
        hits = lists.merge(bought[bought.InvoiceDate.str.startswith(month)], on=["user", "item"])
        hit_rate = hits.user.nunique() / lists.user.nunique()
        assert trend[f"{month}-01", "buy_again", "hit_rate"] == pytest.approx(hit_rate)
