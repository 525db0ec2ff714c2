import pytest
from lenskit import batch, topn_pipeline
from lenskit.als import ImplicitMFScorer
from lenskit.data import from_interactions_df
from lenskit.metrics import RunAnalysis, ranking
from lenskit.splitting import SampleFrac, sample_users
from support.recipes import alike, doubts, printed, result_of

from spade_eval import evaluate


def test_lenskit_equals_us_with_the_printed_settings(log):
    split = sample_users(from_interactions_df(log), 300, SampleFrac(0.25, rng=0), rng=0)
    pipeline = topn_pipeline(ImplicitMFScorer(embedding_size=8, epochs=5, weight=5))
    pipeline.train(split.train)
    recs, ten = (batch.recommend(pipeline, split.test.keys(), n, n_jobs=1) for n in (100, 10))
    result = result_of("LensKit", split=split, recs=recs)

    def own(metric, lists=recs):
        analysis = RunAnalysis()
        analysis.add_metric(eval(metric, dict(vars(ranking))))
        return analysis.measure(lists, split.test).list_summary()["mean"].item()

    same = {"precision": "Precision", "hit_rate": "Hit", "mrr": "RecipRank"}
    same["map"] = "AveragePrecision"
    expected = {ours: own(f"{theirs}(10)") for ours, theirs in same.items()}
    assert alike("LensKit", result.metrics) == pytest.approx(expected)
    ndcg, recall = (result.value("mine", metric) for metric in ("ndcg", "recall"))
    assert own("NDCG(10)") != pytest.approx(ndcg) and own("Recall(10)") > recall
    assert own(printed("NDCG(10, weight=LogRankWeight(offset=1))")) == pytest.approx(ndcg)
    assert own(printed("Recall()"), ten) == pytest.approx(recall)
    assert not doubts(result)

    recs.save_parquet("recs.parquet")
    train = split.train.interaction_table(format="pandas", original_ids=True)
    saved = evaluate(train=train, test=split.test_df, recs={"mine": "recs.parquet"}, lift=False)
    assert saved.value("mine", "ndcg") == ndcg
