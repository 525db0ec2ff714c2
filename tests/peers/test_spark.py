import shutil
import sys
from pathlib import Path

import pytest
from pyspark.ml.evaluation import RankingEvaluator
from pyspark.ml.recommendation import ALS
from pyspark.sql import SparkSession, functions
from support.recipes import RECIPES, alike, doubts, printed, run_command, run_python

from spade_eval import evaluate

SAME = {"ndcg": "ndcgAtK", "recall": "recallAtK", "precision": "precisionAtK"}
SAME["map"] = "meanAveragePrecisionAtK"
LOCAL = {"spark.ui.enabled": False, "spark.sql.shuffle.partitions": 2}
LOCAL |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


@pytest.fixture
def spark(monkeypatch, tmp_path_factory):
    """Java stays in the folder where it started, so all tests use one, and empty it."""
    (folder := tmp_path_factory.getbasetemp() / "spark").mkdir(exist_ok=True)
    for written in list(folder.glob("*/")):
        shutil.rmtree(written)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.master("local[2]").config(map=LOCAL)
    with builder.getOrCreate() as session:
        yield session


def items_by_user(frame, name):
    items = functions.collect_list(functions.col("item_id").cast("double"))
    return frame.groupBy("user_id").agg(items.alias(name))


def test_spark_equals_us_once_the_history_is_removed(spark, log):
    log.to_parquet(path := Path("log.parquet").resolve())
    train, test = spark.read.parquet(str(path)).randomSplit([0.8, 0.2], seed=0)
    als = ALS(rank=8, maxIter=5, implicitPrefs=True, userCol="user_id", itemCol="item_id", seed=0)
    model = als.setNumBlocks(2).fit(train)
    (_, code), (_, command) = RECIPES["Spark"]
    run_python(code, {"train": train, "test": test, "model": model})
    metrics = run_command(command)
    notes = Path("scores/notes.csv").read_text()
    assert "history item" in notes and "shorter than" not in notes
    again = evaluate(train="train", test="test", recs={"als": "lists"})
    assert not doubts(again)

    items = functions.col("recommendations.item_id").cast("array<double>")
    lists = spark.read.parquet("lists").withColumn("items", items)
    for part, name in ((train, "history"), (test, "label")):
        lists = lists.join(items_by_user(part, name), "user_id")

    def own(prediction):
        frame = lists.withColumn("prediction", prediction).cache()
        return {m: RankingEvaluator(metricName=n, k=10).evaluate(frame) for m, n in SAME.items()}

    ours, with_history = alike("Spark", metrics), own(functions.col("items"))
    assert all(with_history[metric] < ours[metric] for metric in SAME)
    unseen = eval(printed('array_except("items", "history")'), dict(vars(functions)))
    assert own(unseen) == pytest.approx(ours)
