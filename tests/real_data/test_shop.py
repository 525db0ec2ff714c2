"""A real shop's log, with guests and returns, goes from its file to a report."""

import re

import pandas as pd
import yaml
from support.messages import said
from support.project import ROOT, Project

from spade_eval import File, evaluate


def test_the_config_in_the_docs_needs_no_preprocessing(real_data, tmp_path):
    path = real_data / "samples" / "online-retail" / "log.csv.gz"
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "backtest.md").read_text(), re.S)
    shop = yaml.safe_load(blocks[0])["data"]["shop"]
    config = {"data": {"shop": {key: shop[key] for key in ("path", "columns", "titles")}}}
    (tmp_path / "log.csv.gz").symlink_to(path)
    project = Project(tmp_path, config | {"seeds": [1], "algorithms": ["ease", "popularity"]})
    project.run(max_k=10, metrics=["ndcg"])

    log = pd.read_csv(path, dtype={"StockCode": str}).dropna(subset="CustomerID")
    bought = log[log.Quantity > 0]
    read = pd.read_parquet(project.results / "shop" / "interactions.parquet")
    assert list(read.user) == list(bought.CustomerID.astype(int).astype(str))
    assert list(read.item) == list(bought.StockCode)
    page = (project.results / "report.html").read_text()
    assert "dropped 135,080 rows without a user id" in page
    assert f"dropped {len(log) - len(bought):,} rows with a relevance of 0 or less" in page
    ndcg = project.table("metrics").query("metric == 'ndcg' and k == 10").set_index("algorithm")
    assert ndcg.value["ease"] > ndcg.value["popularity"] > 0


def test_a_warning_only_where_the_guests_share_an_id(real_data):
    log = pd.read_csv(real_data / "samples" / "online-retail" / "log.csv.gz", dtype=str)
    log = log.rename(columns={"CustomerID": "user", "StockCode": "item", "Quantity": "relevance"})
    log = log.assign(item=log.item.str.upper())
    is_early = log.InvoiceDate < "2011-11-01"
    test = File(log[~is_early].dropna(subset="user").query("user in @log.user[@is_early]"))
    lists = {user: ["22423"] for user in test.source.user}
    for train, expected in ((log[is_early], 0), (log[is_early].fillna({"user": "99.0"}), 1)):
        given = {"train": train, "test": test, "recs": {"m": lists}, "drop_seen": True}
        result = evaluate(**given, k=1, metrics=["ndcg"])
        assert [own["user"] for own in said(result, "shared-user-id")] == ["99"] * expected
