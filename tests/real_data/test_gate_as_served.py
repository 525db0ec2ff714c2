"""On a real shop's log, the gate passes neither what is broken in service nor what it doubts."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from support.messages import said

from spade_eval import Evaluator

QUICK = {"k": 10, "metrics": ["spade"], "lift": False}


@pytest.fixture(scope="module")
def shop(real_data):
    """November's purchases of the customers who came before, and models as dense scores."""
    log = pd.read_csv(real_data / "samples/online-retail/log.csv.gz", dtype={"StockCode": str})
    names = {"CustomerID": "user", "StockCode": "item", "InvoiceDate": "time"}
    log = log[(log.Quantity > 0) & (log.InvoiceDate < "2011-12")].rename(columns=names)
    log = log[list(names.values())].dropna().astype({"user": int})
    log = log[log.item.map(log.item.value_counts()) >= 50]
    train = log[log.time < "2011-11"]
    test = log[(log.time > "2011-11") & log.user.isin(train.user) & log.item.isin(train.item)]
    counts = pd.crosstab(train.user, train.item)
    tested = np.unique(test.user)

    def ease(rows, l2=500):
        had = pd.crosstab(rows.user, rows.item).clip(upper=1)
        had = had.reindex_like(counts).fillna(0).astype(float)
        ones = csr_matrix(had)
        inverse = np.linalg.inv((ones.T @ ones).toarray() + l2 * np.eye(had.shape[1]))
        weights = np.eye(had.shape[1]) - inverse / inverse.diagonal()
        return had.loc[tested] @ pd.DataFrame(weights, had.columns, had.columns)

    bought = counts.loc[tested]
    return SimpleNamespace(
        parts={"train": train, "test": test}, ease=ease, scores=ease(train), bought=bought
    )


def top(scores, k=30):
    best = np.argsort(-scores.to_numpy(), axis=1, kind="stable")[:, :k]
    return dict(zip(scores.index, scores.columns.to_numpy()[best].tolist(), strict=True))


def new_items(shop, scores=None):
    return top((shop.scores if scores is None else scores).mask(shop.bought > 0, -np.inf))


def blend(shop, own):
    """Five of each user's own items, by `own`, and then new ones."""
    again, new = top(own.mask(shop.bought == 0, -np.inf), 5), new_items(shop)
    had = shop.bought.gt(0).sum(axis=1)
    return {user: again[user][: had[user]] + new[user] for user in new}


def ndcg_as_served(lists, test):
    wanted, discounts = test.groupby("user").item.agg(set), 1 / np.log2(np.arange(10) + 2)
    return np.mean(
        [
            discounts @ [item in own for item in lists[user][:10]] / discounts[: len(own)].sum()
            for user, own in wanted.items()
        ]
    )


def test_a_candidate_that_lost_its_repeats_does_not_pass(shop):
    noise = np.random.default_rng(0).random(shop.bought.shape)
    recs = {"old": blend(shop, shop.bought * 0 + noise), "lost": new_items(shop)}
    recs["better"] = blend(shop, shop.bought + noise)
    served = Evaluator(**shop.parts, **QUICK, repeats=True).evaluate(recs, gate="old")
    assert served.verdicts == {"lost": "fail", "better": "pass"}
    for name, lists in recs.items():
        expected = ndcg_as_served(lists, shop.parts["test"])
        assert served.value(name, "ndcg") == pytest.approx(expected)

    dropped = Evaluator(**shop.parts, **QUICK, drop_seen=True).evaluate(recs, gate="old")
    assert dropped.verdicts == {"lost": "inconclusive", "better": "pass"}
    [stated] = said(dropped, "gate-inconclusive")
    assert (stated["measured"], stated["as_served"]) == ("pass", {"repeats": "fail"})
    again = dropped.summary.gate.as_served
    assert list(again.change) == pytest.approx(
        list(served.gate.query("algorithm == 'lost'").change)
    )
    assert "--repeats" in str(dropped)


def test_lists_that_open_with_items_out_of_stock_do_not_pass(shop):
    gone = list(shop.bought.columns[:10])
    old = new_items(shop, shop.scores.drop(columns=gone).reindex_like(shop.scores).fillna(-np.inf))
    recs = {"old": old, "stale": {user: gone + own for user, own in old.items()}}
    recs["rarely"] = {user: gone[: user % 100 == 0] + own for user, own in old.items()}
    evaluator = Evaluator(**shop.parts, **QUICK, drop_seen=True, exclude=gone)
    result = evaluator.evaluate(recs, gate="old")
    assert result.verdicts == {"stale": "inconclusive", "rarely": "pass"}
    assert said(result, "gate-inconclusive")[0]["as_served"] == {"excluded": "fail"}
    assert result.summary.gate.as_served.change.max() < -0.9


@pytest.mark.parametrize("split", ["by time", "at random"])
def test_a_candidate_that_was_fitted_on_test_does_not_pass(shop, split):
    parts, both = shop.parts, pd.concat(shop.parts.values())
    if split == "at random":
        pairs = both[["user", "item"]].drop_duplicates()
        held = pairs[pairs.user.isin(shop.scores.index)].sample(frac=0.2, random_state=0)
        parts = {"train": pairs.drop(held.index), "test": held}
    had = pd.crosstab(parts["train"].user, parts["train"].item).reindex_like(shop.scores) > 0
    fitted = {"old": (parts["train"], 20_000), "new": (parts["train"], 500), "leaky": (both, 100)}
    recs = {name: top(shop.ease(*how).mask(had, -np.inf)) for name, how in fitted.items()}
    evaluator = Evaluator(**parts, **QUICK | {"lift": True}, drop_seen=True)
    result = evaluator.evaluate(recs, gate="old")
    assert result.verdicts == {"new": "pass", "leaky": "inconclusive"}
    [stated] = said(result, "gate-inconclusive")
    assert stated["measured"] == "pass"
    if split == "by time":
        assert stated["times_the_reference"] > 2
    else:
        assert list(stated["warnings"]) == ["leaky"]
    assert evaluator.evaluate(recs, gate="old", checks=False).passed


def test_nothing_passes_against_a_reversed_baseline(shop):
    deep = top(shop.scores.mask(shop.bought > 0, -np.inf), 100)
    recs = {"old": {user: own[::-1] for user, own in deep.items()}, "new": deep}
    evaluator = Evaluator(**shop.parts, **QUICK, drop_seen=True)
    result = evaluator.evaluate(recs, gate="old", gate_on="ndcg")
    [stated] = said(result, "gate-inconclusive")
    assert (stated["measured"], stated["warnings"]) == ("pass", {"old": ["lists-reversed"]})


def test_a_more_accurate_candidate_that_fails_on_spade_alone_is_told_of_gate_on(shop):
    noise = np.random.default_rng(0).random(shop.bought.shape)
    recs = {"old": new_items(shop), "again": top(shop.bought + noise)}
    evaluator = Evaluator(**shop.parts, **QUICK, repeats=True)
    result = evaluator.evaluate(recs, gate="old")
    gain = result.value("again", "ndcg") / result.value("old", "ndcg") - 1
    assert said(result, "gate-failed")[0]["accuracy_gain"] == pytest.approx(gain)
    assert "--gate-on" in str(result)
    assert evaluator.evaluate(recs, gate="old", gate_on="ndcg").passed
