from pathlib import Path

import pytest
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.trainer import Trainer
from recbole.utils import get_model, init_seed
from support.recipes import RECIPES, alike, doubts, printed, run_python

METRICS = {"ndcg": "NDCG", "recall": "Recall", "precision": "Precision"}
METRICS |= {"hit_rate": "Hit", "mrr": "MRR", "map": "MAP"}
SETTINGS = {
    "BPR": {"embedding_size": 16, "epochs": 15},
    "SASRec": {
        **{"n_layers": 1, "n_heads": 1, "hidden_size": 16, "inner_size": 16, "epochs": 4},
        **{"hidden_dropout_prob": 0, "attn_dropout_prob": 0, "train_batch_size": 256},
        "train_neg_sample_args": None,
        "MAX_ITEM_LIST_LENGTH": 30,
        "eval_args": {"split": {"LS": "valid_and_test"}, "order": "TO", "mode": "full"},
    },
}


def fitted(name, log, monkeypatch):
    """What a run of RecBole leaves, and a function that gives its own metrics."""
    monkeypatch.setattr("sys.argv", ["recbole"])
    Path("log").mkdir()
    header = ["user_id:token", "item_id:token", "rating:float", "timestamp:float"]
    log.to_csv("log/log.inter", sep="\t", header=header, index=False)
    settings = {
        **{"data_path": ".", "load_col": {"inter": ["user_id", "item_id", "timestamp"]}},
        **{"metrics": list(METRICS.values()), "metric_decimal_place": 8, "learning_rate": 0.01},
    }
    config = Config(name, "log", config_dict=settings | SETTINGS[name])
    init_seed(0, True)
    dataset = create_dataset(config)
    train, valid, test = data_preparation(config, dataset)
    model = get_model(name)(config, train.dataset)
    trainer = Trainer(config, model)
    trainer.fit(train, saved=False, verbose=False)

    def own_metrics():
        found = trainer.evaluate(test, load_best_model=False)
        return {ours: found[f"{theirs.lower()}@10"] for ours, theirs in METRICS.items()}

    names = {"dataset": dataset, "train_data": train, "valid_data": valid, "test_data": test}
    return names | {"model": model}, own_metrics


def test_bpr_equals_recbole_and_the_built_in_models_skip_the_validation_items(log, monkeypatch):
    names, own_metrics = fitted("BPR", log, monkeypatch)
    [(_, code)] = RECIPES["RecBole"]
    result = run_python(code, names)["result"]
    assert alike("RecBole", result.metrics) == pytest.approx(own_metrics(), abs=1e-6)
    assert not doubts(result)
    unfair = run_python(code.replace("exclude=", "# "), names)["result"]
    popularity = "algorithm == 'popularity' and metric == 'ndcg'"
    with_them, without = (r.summary.checks.baselines.query(popularity) for r in (unfair, result))
    assert with_them.value.item() < without.value.item()


def test_sasrec_equals_recbole_once_it_skips_the_history(log, monkeypatch):
    log = log.sort_values("timestamp").groupby("user_id").tail(30)
    names, own_metrics = fitted("SASRec", log, monkeypatch)
    scope = run_python(RECIPES["RecBole"][0][1], names)
    result, model = scope["result"], names["model"]
    assert scope["history"].nnz + scope["test"].nnz == len(log)
    assert own_metrics()["ndcg"] < result.value("mine", "ndcg")
    assert not doubts(result)

    predict = model.full_sort_predict
    ending = printed("scores.scatter(1, interaction[self.ITEM_SEQ], -torch.inf)")
    model.full_sort_predict = lambda rows: eval(
        ending, {"scores": predict(rows), "interaction": rows, "self": model, "torch": torch}
    )
    assert alike("RecBole", result.metrics) == pytest.approx(own_metrics(), abs=1e-6)
