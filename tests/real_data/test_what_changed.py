"""On a real shop's log, a candidate that keeps the accuracy and halves the coverage."""

import json

import pandas as pd
import pytest

from spade_eval.cli.main import main


def test_a_pass_that_halves_coverage_says_so_in_every_output(real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = pd.read_csv(real_data / "samples" / "online-retail" / "log.csv.gz", dtype=str)
    log = log.assign(user=log.CustomerID, item=log.StockCode.str.upper()).dropna(subset="user")
    is_early, pair = log.InvoiceDate < "2011-11-01", ["user", "item"]
    train, test = (log[own][pair].drop_duplicates() for own in (is_early, ~is_early))
    test = pd.concat([train, train, test]).drop_duplicates(keep=False)
    popular = train["item"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    had, rows = train.groupby("user")["item"].agg(set), {"old": [], "new": []}
    # Both list bestsellers, and end on one item that rotates: among 1,200, or among 500.
    for n, user in enumerate(test.user.unique()):
        best = [item for item in popular.index[:300] if item not in had.get(user, ())][:9]
        for name, width in (("old", 1200), ("new", 500)):
            last = {popular.index[300 + n % width]} - had.get(user, set())
            rows[name] += [(user, item, rank) for rank, item in enumerate([*best, *last], 1)]
    tables = {name: pd.DataFrame(own, columns=[*pair, "rank"]) for name, own in rows.items()}
    titles = log.assign(title=log.Description)[["item", "title"]].drop_duplicates("item")
    for name, table in (tables | {"train": train, "test": test, "titles": titles}).items():
        table.to_csv(f"{name}.csv", index=False)

    words = "score --train train.csv --test test.csv --titles titles.csv --recs old.csv new.csv"
    words += " --gate old --gate-on ndcg --ndcg-tolerance 5% --metrics ndcg --k 10 --out out"
    assert main(words.split()) == 0

    found = json.loads((tmp_path / "out" / "summary.json").read_text())
    [narrower] = [one["values"] for one in found["messages"] if one["code"] == "narrower-lists"]
    old, new = (tables[name]["item"].value_counts() for name in ("old", "new"))
    assert narrower["changes"]["coverage"] == pytest.approx(len(new) / len(old) - 1)
    assert found["verdict"] == "pass" and len(new) < len(old) / 2
    items = pd.read_csv("out/item_exposure.csv", dtype={"item": str}).set_index("item")
    expected = new.sub(old, fill_value=0) / test.user.nunique()
    assert items.change.to_dict() == pytest.approx(expected.to_dict(), abs=1e-9)
    assert items.title.iloc[0] == titles.set_index("item").title[items.index[0]].strip()
    for name in ("summary.md", "report.html"):
        assert items.title.iloc[0] in (tmp_path / "out" / name).read_text()
