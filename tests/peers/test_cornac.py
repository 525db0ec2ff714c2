import pandas as pd
import pytest
from cornac import metrics
from cornac.eval_methods import RatioSplit
from cornac.models import BPR
from support.recipes import alike, doubts, result_of

from spade_eval import evaluate

SAME = {"ndcg": "NDCG", "recall": "Recall", "precision": "Precision", "hit_rate": "HitRatio"}


def fitted(log, **settings):
    """The method, the model and Cornac's own metrics."""
    rows = log.astype({"user_id": str, "item_id": str}).iloc[:, :3].itertuples(False, None)
    method = RatioSplit(list(rows), test_size=0.2, seed=0, **settings)
    model = BPR(k=16, max_iter=100, learning_rate=0.05, seed=0)
    asked = [getattr(metrics, name)(10) for name in SAME.values()]
    found, _ = method.evaluate(model, [*asked, metrics.MRR()], True, show_validation=False)
    return method, model, found.metric_avg_results


@pytest.mark.parametrize(
    "settings",
    [{}, {"rating_threshold": 4}, {"rating_threshold": 4, "val_size": 0.1}],
    ids=["plain", "threshold", "validation"],
)
def test_cornac_equals_us(log, settings):
    method, model, own = fitted(log, **settings)
    result = result_of("Cornac", method=method, model=model)
    expected = {ours: own[f"{theirs}@10"] for ours, theirs in SAME.items()}
    assert alike("Cornac", result.metrics) == pytest.approx(expected)
    assert own["MRR"] > result.value("mine", "mrr")
    assert not doubts(result)


def test_lists_that_skip_low_ratings_score_higher_and_so_do_the_built_in_models(log):
    method, model, own = fitted(log, rating_threshold=4)
    users, items = pd.Index(list(method.global_uid_map)), pd.Index(list(method.global_iid_map))
    train, test = (
        pd.DataFrame({"user": users[user], "item": items[item], "rating": rating})
        for user, item, rating in (method.train_set.uir_tuple, method.test_set.uir_tuple)
    )
    lists = {
        user: model.recommend(user, k=100, remove_seen=True, train_set=method.train_set)
        for user in test.user.unique()
    }
    result = evaluate(train=train, test=test, recs={"mine": lists}, threshold=4)
    assert result.value("mine", "ndcg") > own["NDCG@10"]
    assert not doubts(result)
    popularity = "algorithm == 'popularity' and metric == 'ndcg'"
    plain = result_of("Cornac", method=method, model=model)
    lower, higher = (r.summary.checks.baselines.query(popularity) for r in (plain, result))
    assert lower.value.item() < higher.value.item()
