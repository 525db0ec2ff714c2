"""Every metric's mean over users and seeds at every K, with intervals and paired tests."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.paired import Mean, holm, mean_of, paired_test
from spade_eval.analysis.resampling import Panel, interval, mean_of_known
from spade_eval.metrics.scores import Scores
from spade_eval.runtime.limits import require_memory
from spade_eval.runtime.parallel import blocks
from spade_eval.runtime.progress import progress

METRIC_COLUMNS = ["algorithm", "metric", "k", "value", "ci_low", "ci_high", "n_users"]
SEED_COLUMNS = ["seed", "algorithm", "metric", "k", "value", "standard_error", "n_users"]
TEST_COLUMNS = ["metric", "k", "algorithm", "other", "difference", "p_value", "p_holm", "n_users"]

Runs = Mapping[str, Sequence[Scores]]
"""Each algorithm's scores, one per seed."""
Row = dict[str, Any]
"""Columns of a table, each with a value for every K or one for all."""


def compare(
    runs: Runs, seeds: Sequence[int], untested: Collection[str] = (), n_windows: int = 1
) -> Comparison:
    """The `untested` get their values and intervals, but no place among the `algorithms`."""
    first = next(iter(runs.values()))
    panel, ks = Panel([scores.users for scores in first]), np.arange(1, first[0].k + 1)
    require_memory(
        9 * len(panel.users) * len(ks) * (len(runs) + len(seeds) + 2),
        f"comparing {len(runs)} algorithms on {len(panel.users):,} users at K = {len(ks)}",
        "Lower K, or compare fewer algorithms at a time",
    )
    metrics, by_seed, tests = [], [], []
    tested = [name for name in runs if name not in untested]
    not_computed: dict[str, dict[str, str]] = {}
    for metric in progress(first[0].info, "intervals"):
        means: dict[str, Mean] = {}
        for algorithm, every in runs.items():
            if all(metric in scores.not_computed for scores in every):
                if algorithm in tested:
                    not_computed.setdefault(metric, {})[algorithm] = every[0].not_computed[metric]
                continue
            if any(metric in scores.per_user for scores in every):
                values = [scores.values(metric) for scores in every]
                overall, per_seed = _over_users(panel, values)
                if algorithm in tested and len(tested) > 1:
                    means[algorithm] = mean_of(panel, values)
            else:
                overall, per_seed = _over_runs(panel, every, metric)
            labels = {"algorithm": algorithm, "metric": metric, "k": ks}
            metrics.append(labels | overall)
            by_seed += [labels | one | {"seed": s} for s, one in zip(seeds, per_seed, strict=True)]
        tests += [{"metric": metric, "k": ks} | test for test in _tests(means, n_windows)]
    return Comparison(
        tested,
        dict(first[0].info),
        _frame(metrics, METRIC_COLUMNS, "value"),
        _frame(by_seed, SEED_COLUMNS, "value"),
        _frame(tests, TEST_COLUMNS, "difference"),
        not_computed,
    )


def _over_users(panel: Panel, values: list[np.ndarray]) -> tuple[Row, list[Row]]:
    low, high = interval(panel.widened(values))
    per_seed = list(map(_in_one_seed, values))
    value = mean_of_known(np.array([own["value"] for own in per_seed]))
    n_users = per_seed[0]["n_users"] if len(values) == 1 else panel.count(values)
    return {"value": value, "ci_low": low, "ci_high": high, "n_users": n_users}, per_seed


def _in_one_seed(values: np.ndarray) -> Row:
    total, n = values.sum(axis=0), np.full(values.shape[1], len(values))
    if has_gaps := np.isnan(total).any():
        total, n = np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0)
    mean, squares = total / np.where(n, n, np.nan), np.zeros(len(n))
    for rows in blocks(len(values), 1 << 11):  # small enough for the CPU's cache
        deviations = np.nan_to_num(values[rows] - mean) if has_gaps else values[rows] - mean
        squares += np.einsum("uk,uk->k", deviations, deviations)
    error = np.sqrt(squares / np.where(n > 1, n * (n - 1), np.nan))
    return {"value": mean, "standard_error": error, "n_users": n}


def _over_runs(panel: Panel, every: Sequence[Scores], metric: str) -> tuple[Row, list[Row]]:
    values = pd.DataFrame([s.per_run.get(metric, np.full(s.k, np.nan)) for s in every])
    per_seed = [
        {"value": own, "n_users": len(users)}
        for own, users in zip(values.to_numpy(), panel.by_seed, strict=True)
    ]
    return {"value": values.mean().to_numpy(), "n_users": len(panel.users)}, per_seed


def _tests(means: Mapping[str, Mean], n_windows: int) -> list[Row]:
    found = {(a, b): paired_test(means[a], means[b], n_windows) for a, b in combinations(means, 2)}
    if not found:
        return []
    adjusted = holm(np.array([test.p_value for test in found.values()]))
    return [
        {"algorithm": algorithm, "other": other, "difference": test.value}
        | {"p_value": test.p_value, "p_holm": p_holm, "n_users": test.n_users}
        for ((algorithm, other), test), p_holm in zip(found.items(), adjusted, strict=True)
    ]


def _frame(parts: Sequence[Row], columns: list[str], needed: str) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=columns)
    shape = np.shape(parts[0]["k"])
    data = {
        c: np.concatenate([np.full(shape, part.get(c, np.nan)) for part in parts]) for c in columns
    }
    return pd.DataFrame(data).dropna(subset=needed).reset_index(drop=True)
