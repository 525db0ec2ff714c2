"""One CiteULike split, lists from other tools, and values from a separate implementation."""

import pandas as pd
import pytest

from spade_eval import Layout
from spade_eval.cli.main import main
from spade_eval.core.split import build_split
from spade_eval.inputs.reader import Inputs
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.models.build import build_model
from spade_eval.models.registry import MODELS

PARTS = ("train", "history", "test")


@pytest.fixture
def folder(real_data):
    return real_data / "reference" / "citeulike"


def test_score_reproduces_every_expected_value(folder, tmp_path):
    expected = pd.read_csv(folder / "expected.csv")
    words = [word for part in PARTS for word in (f"--{part}", f"{folder / part}.csv")]
    words += ["--recs", *(f"{folder / name}.csv" for name in expected.algorithm.unique())]
    assert (
        main(
            [
                "score",
                *words,
                "--metrics",
                ",".join(expected.metric.unique()),
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    both = expected.merge(pd.read_csv(tmp_path / "metrics.csv"), on=["algorithm", "metric", "k"])
    assert len(both) == len(expected) > 100
    assert (both.value_x - both.value_y).abs().max() < 1e-6


@pytest.mark.parametrize(
    ("model", "reference", "tolerance"),
    [
        ("ease", "lenskit_ease", 0.001),
        ("slim", "lenskit_slim", 0.001),
        ("itemknn", "recpack_itemknn", 0.003),
    ],
)
def test_models_are_as_accurate_as_other_tools(folder, model, reference, tolerance):
    expected = pd.read_csv(folder / "expected.csv").set_index(["algorithm", "metric", "k"]).value
    split = build_split(*(Inputs(Layout()).pairs(folder / f"{part}.csv", part) for part in PARTS))
    scores = score_lists(
        Context(split), build_model(0, MODELS[model]).lists_for(split, 10), ["ndcg"]
    )
    assert scores.at(10)["ndcg"] == pytest.approx(expected[reference, "ndcg", 10], abs=tolerance)
