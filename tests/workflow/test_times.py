"""The workflow keeps a split's times, and draws the same envelope as `evaluate`."""

import pandas as pd
import pyarrow as pa
import pytest
from support.project import Project

from spade_eval import evaluate, split_log
from spade_eval.datasets.formats.generated import Generator
from spade_eval.models.ease import EASE

MODELS = ["ease_tuned", "recent_popularity"]


def test_a_log_and_an_own_split_get_the_envelope_of_evaluate(tmp_path):
    log = pa.concat_tables(Generator(users=300, items=120, mean_length=25).interactions())
    log = log.select(["user", "item", "time"]).to_pandas()
    parts = split_log(log, split="time")
    for name, frame in (parts | {"log": log}).items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    data = {"log": {"path": "log.csv", "split": "time"}, "own": {n: f"{n}.csv" for n in parts}}
    project = Project(tmp_path, {"data": data, "seeds": [1], "algorithms": MODELS})
    project.run(max_k=10, metrics=["spade"])

    given = {"recs": {"m": EASE()}, "baselines": MODELS, "k": 10, "metrics": ["spade"], "seed": 1}
    expected = evaluate(**parts, **given).model_lift.set_index("algorithm").model_lift[MODELS]
    found = project.table("model_lift").set_index(["dataset", "algorithm"]).model_lift
    for name in data:
        folder = project.results / name / "seed-1"
        assert list(pd.read_parquet(folder / "train.parquet")) == ["user", "item"]
        assert pd.read_parquet(folder / "times.parquet").equals(parts["train"])
        assert list(found[name][MODELS]) == pytest.approx(list(expected))
    assert "envelope of Tuned EASE" in (project.results / "report.html").read_text()
