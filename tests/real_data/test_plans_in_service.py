"""A saved plan on what is really served: odd items, raw ratings, single users and repeats."""

import json

import numpy as np
import pandas as pd
import pytest

from spade_eval import Evaluator, InputError, rerank
from spade_eval.cli.main import main
from spade_eval.core.lists import lists_table
from spade_eval.inputs.loading import load
from spade_eval.models.ease import EASE


def top_200(**parts):
    split = load(**parts).split
    return lists_table(EASE(300).lists_for(split, 200), split).to_pandas()


class Films:
    """ML-1M with all its ratings, and a plan for a loss of 2% that was learnt at threshold 4."""

    def __init__(self, folder):
        names = ["user", "item", "rating"]
        log = pd.read_csv(folder / "ratings.dat", sep=":", usecols=[0, 2, 4], names=names)
        is_tested, is_held = log.user % 5 == 0, np.random.default_rng(0).random(len(log)) < 0.2
        self.known = {"train": log[~is_tested], "history": log[is_tested & ~is_held]}
        parts = self.known | {"test": log[is_tested & is_held], "threshold": 4}
        self.recs = top_200(**parts)
        self.plan = rerank(**parts, recs=self.recs).plan
        self.evaluator = Evaluator(**parts, k=10, metrics=["ndcg", "spade"], lift=False)
        self.before = self.evaluator.score(self.recs)

    def served(self, recs, **more):
        return rerank(**self.known | more, recs=recs, plan=self.plan).lists

    def require_the_promise(self, lists):
        after = self.evaluator.score(lists.drop(columns="distance"))
        assert after["ndcg"] / self.before["ndcg"] > 0.975
        assert after["spade"] / self.before["spade"] > 1.25


@pytest.fixture(scope="module")
def films(real_data):
    return Films(real_data / "data" / "ml-1m")


@pytest.mark.parametrize("kind", ["not in train", "rare"])
def test_odd_items_at_the_end_of_the_lists_stay_there(films, kind):
    counts = films.known["train"].query("rating >= 4").item.value_counts()
    odd = np.arange(9_000, 9_010) if kind == "not in train" else counts.index[counts == 12][:10]
    recs, odd = films.recs.copy(), np.array(odd, str)
    recs.loc[recs["rank"] > 190, "item"] = np.tile(odd, recs.user.nunique())
    # In someone's history, an item gets a place on the planes, far from every front.
    other = pd.DataFrame({"user": 9_999, "item": odd.astype(int), "rating": 5})
    lists = films.served(recs, threshold=4, history=pd.concat([films.known["history"], other]))
    assert lists.item.isin(odd).mean() <= (0 if kind == "not in train" else 0.001)
    films.require_the_promise(lists)


def test_the_plan_brings_its_threshold(films):
    films.require_the_promise(lists := films.served(films.recs))
    assert lists.equals(films.served(films.recs, threshold=4))


def test_a_user_alone_gets_the_list_that_they_get_in_a_batch(films):
    batch = films.served(films.recs, threshold=4)
    for user in films.recs.user.unique()[:3]:
        history = films.known["history"].query(f"user == {user}")
        alone = films.served(films.recs[films.recs.user == user], history=history, threshold=4)
        assert alone.equals(batch[batch.user == user].reset_index(drop=True))


def test_a_price_that_is_no_number_is_refused_and_nothing_is_written(films, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    films.plan.save(path := tmp_path / "plan.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"price": float("nan")}))
    for name, frame in (films.known | {"recs": films.recs}).items():
        frame.to_parquet(f"{name}.parquet")
    words = [word for n in ("train", "history", "recs") for word in (f"--{n}", f"{n}.parquet")]
    assert main(["rerank", *words, "--plan", "plan.json", "--out", "far.csv"]) == 1
    assert not (tmp_path / "far.csv").exists()
    with pytest.raises(InputError, match="`price`"):
        rerank(**films.known, recs=films.recs, plan=path)


def test_the_shops_repeats_stay_in_place_and_the_loss_is_that_of_the_whole_lists(real_data):
    log = pd.read_csv(real_data / "samples" / "online-retail" / "log.csv.gz", dtype=str)
    log = log[log.Quantity.astype(int) > 0].dropna(subset="CustomerID")
    pairs = pd.DataFrame({"user": log.CustomerID.str[:5], "item": log.StockCode.str.upper()})
    train, test = pairs[is_early := log.InvoiceDate < "2011-11-01"], pairs[~is_early]
    new = top_200(train=train, test=test, drop_seen=True).drop(columns="score")
    again = train.value_counts().reset_index().groupby("user").head(4).drop(columns="count")
    again["rank"] = again.groupby("user").cumcount() + 1
    blend = pd.concat([again[again.user.isin(new.user)], new]).sort_values("rank", kind="stable")
    blend["rank"] = blend.groupby("user").cumcount() + 1

    result = rerank(train=train, test=test, recs=blend, repeats=True)
    later = rerank(train=train, recs=blend, plan=result.plan)
    evaluator = Evaluator(train=train, test=test, repeats=True, k=10, lift=False)
    before, expected = evaluator.score(blend, "ndcg,spade"), blend.merge(again[["user", "item"]])
    for lists in (later.lists, result.lists):
        kept = lists.merge(train.drop_duplicates())[["user", "item", "rank"]]
        assert {*kept.itertuples(index=False)} == {*expected.itertuples(index=False)}
        after = evaluator.score(lists.drop(columns="distance"), "ndcg,spade")
        assert after["ndcg"] / before["ndcg"] > 0.975 and after["spade"] / before["spade"] > 1.1
    reported = result.changes.set_index("metric").after
    assert [reported.ndcg, reported.spade] == pytest.approx([after["ndcg"], after["spade"]])
