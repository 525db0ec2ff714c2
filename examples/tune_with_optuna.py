"""Tune a model for serendipity under a floor on accuracy, and judge it once on the test users.

python tune_with_optuna.py ratings.csv 30
"""

import sys

import optuna

import spade_eval
from spade_eval.models.ease import EASE
from spade_eval.models.rerank import Reranker

SHARE_OF_NDCG = 0.95


def model_of(l2: float, strength: float) -> spade_eval.Model:
    return Reranker(EASE(l2), strength)


def main(log: str, n_trials: int) -> spade_eval.Result:
    parts = spade_eval.split_log(log, seed=1)
    # Train is split once more, so that the test users have no part in the choice.
    inner = spade_eval.split_log(parts["train"], seed=1, core=1)
    validation = spade_eval.Evaluator(
        train=inner["train"], history=inner["history"], test=inner["test"], k=10, metrics=["spade"]
    )
    plain = {l2: validation.score(EASE(l2))["ndcg"] for l2 in (30, 100, 300, 1000)}
    best_l2 = max(plain, key=plain.__getitem__)
    floor = SHARE_OF_NDCG * plain[best_l2]

    def objective(trial: optuna.Trial) -> float:
        l2 = trial.suggest_float("l2", 10, 3000, log=True)
        values = validation.score(model_of(l2, trial.suggest_float("strength", 0, 2)))
        trial.set_user_attr("spade_lift", values["spade_lift"])
        # Under the floor, a trial loses to all that are above it, and the more the further it is.
        return values["spade"] if values["ndcg"] >= floor else values["ndcg"] - floor

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.enqueue_trial({"l2": best_l2, "strength": 0})
    study.optimize(objective, n_trials)
    print(f"Chose {study.best_params}, with {study.best_trial.user_attrs} on validation users.")
    return spade_eval.evaluate(
        recs={"plain": EASE(best_l2), "tuned": model_of(**study.best_params)},
        train=parts["train"],
        history=parts["history"],
        test=parts["test"],
        k=10,
        metrics=["spade"],
    )


if __name__ == "__main__":
    print(main(sys.argv[1], int(sys.argv[2])))
