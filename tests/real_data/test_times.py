"""On data with times, a simple use of time is not above the reference, and a better model is."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from support.messages import said

from spade_eval import Evaluator, File, split_log
from spade_eval.models.ease import EASE

QUICK = {"k": 10, "metrics": ["spade", "ndcg"]}


def lifts(result, name):
    own = (table.set_index("algorithm").loc[name] for table in (result.lift, result.model_lift))
    return tuple(own)


def test_the_last_weeks_bestsellers_are_not_above_the_reference(real_data):
    log = pd.read_csv(real_data / "samples/online-retail/log.csv.gz", dtype={"StockCode": str})
    names = {"CustomerID": "user", "StockCode": "item", "InvoiceDate": "time"}
    log = log[(log.Quantity > 0) & (log.InvoiceDate < "2011-12")].rename(columns=names)
    log = log[list(names.values())].dropna()
    parts = split_log(log, split="time", cutoff="2011-11-01")
    week = log[log.time.between("2011-10-25", "2011-11-01") & log.item.isin(parts["train"].item)]
    best = week.groupby("item").user.nunique().nlargest(600).rename("score").reset_index()
    recs = {"week": parts["test"][["user"]].drop_duplicates().merge(best, how="cross")}

    result = Evaluator(**parts, **QUICK).evaluate(recs, baselines=["ease_tuned"])
    lists, model = lifts(result, "week")
    assert (lists.verdict, model.verdict) == ("below", "on")
    assert (lists.spade_lift, model.model_lift) == pytest.approx((0.56, 0.99), abs=0.04)
    assert "ease_tuned" in said(result, "recent-bestsellers")[0]["models"]

    without = {name: frame[["user", "item"]] for name, frame in parts.items()}
    result = Evaluator(**without, **QUICK).evaluate(recs)
    lists, model = lifts(result, "week")
    assert lists.spade_lift > 1.5 and {lists.verdict, model.verdict} == {"needs times"}
    assert said(result, "times-needed") == [{"algorithms": ["week"]}]


def test_recency_is_on_the_reference_and_a_markov_chain_is_above(real_data):
    log = pd.read_csv(
        real_data / "data/ml-1m/ratings.dat", sep=":", usecols=[0, 2, 4, 6], names=range(7)
    )
    log = log.set_axis(["user", "item", "rating", "time"], axis=1)
    parts = split_log(log, threshold=4, split="leave-last-out")
    evaluator = Evaluator(train=parts["train"], test=parts["test"], **QUICK)
    train = parts["train"].sample(frac=1, random_state=0).sort_values(["user", "time"])
    users = pd.Index(evaluator.users).get_indexer(train.user)
    items = pd.Index(evaluator.items).get_indexer(train.item)
    later = train.groupby("user").cumcount(ascending=False).to_numpy()
    shape = len(evaluator.users), len(evaluator.items)

    def history(half_life):
        return csr_matrix((0.5 ** (later / half_life), (users, items)), shape)

    steps = np.zeros((shape[1], shape[1]))
    for gap in (1, 2, 3):
        rows = np.flatnonzero(later >= gap)
        np.add.at(steps, (items[rows], items[rows + gap]), 1)
    totals = steps.sum(axis=1) + 1
    steps /= np.sqrt(np.outer(totals, totals))
    recency = EASE(1000).fit(history(np.inf)).score(history(3))
    scores = {"recency": recency, "markov": history(2) @ steps}
    axes = {"users": evaluator.users, "items": evaluator.items}
    result = evaluator.evaluate({n: File(own, **axes) for n, own in scores.items()}, checks=False)
    lists, model = lifts(result, "recency")
    assert (lists.verdict, model.verdict) == ("below", "on")
    assert (lists.spade_lift, model.model_lift) == pytest.approx((0.81, 1.01), abs=0.04)
    lists, model = lifts(result, "markov")
    assert (lists.verdict, model.verdict) == ("ahead on both", "above")
