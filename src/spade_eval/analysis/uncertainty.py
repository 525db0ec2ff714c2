"""Means over users and seeds, their intervals, and paired tests."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from spade_eval.analysis.comparison import Comparison
from spade_eval.core.ids import positions, union
from spade_eval.limits import require_memory
from spade_eval.metrics.scores import Scores
from spade_eval.parallel import blocks, progress

RESAMPLES = 1_000
BOOTSTRAP_SEED = 0
MOST_USERS_TO_RESAMPLE = 20_000
FEWEST_FOR_FORMULA = 300
ROWS_IN_CACHE = 1_024
METRIC_COLUMNS = ["algorithm", "metric", "k", "value", "ci_low", "ci_high", "n_users"]
SEED_COLUMNS = ["seed", "algorithm", "metric", "k", "value", "standard_error", "n_users"]
TEST_COLUMNS = ["metric", "k", "algorithm", "other", "difference", "p_value", "p_holm", "n_users"]

Runs = Mapping[str, Sequence[Scores]]
"""Each algorithm's scores, one per seed."""


def compare(runs: Runs, seeds: Sequence[int]) -> Comparison:
    first = next(iter(runs.values()))
    users = union(*(scores.users for scores in first))
    user_rows = [positions(scores.users, users) for scores in first]
    ks = np.arange(1, first[0].k + 1)
    require_memory(
        8 * len(users) * len(ks) * (len(runs) + len(seeds) + 2),
        f"comparing {len(runs)} algorithms on {len(users):,} users at K = {len(ks)}",
        "Lower K, or compare fewer algorithms at a time",
    )
    weights = _resample(len(users)) if len(users) <= MOST_USERS_TO_RESAMPLE else None
    metrics, by_seed, tests = [], [], []
    not_computed: dict[str, dict[str, str]] = {}
    # A mean over nobody is NaN, and is dropped below.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for metric in progress(first[0].info, "intervals"):
            user_means = {}
            for algorithm, every in runs.items():
                labels = {"algorithm": algorithm, "metric": metric, "k": ks}
                having = [i for i, s in enumerate(every) if metric not in s.not_computed]
                if not having:
                    not_computed.setdefault(metric, {})[algorithm] = every[0].not_computed[metric]
                    continue
                scores, rows = [every[i] for i in having], [user_rows[i] for i in having]
                if metric in scores[0].per_user:
                    values = [s.per_user[metric] for s in scores]
                    moments = [_moments(v) for v in values]
                    each = [_one_seed(own) for own in moments]
                    user_means[algorithm] = _mean_per_user(values, rows, len(users))
                    if weights is None:
                        low, high = _analytic_interval(values, rows, moments, len(users))
                    else:
                        low, high = _interval(values, rows, weights)
                    n_users = np.isfinite(user_means[algorithm]).sum(axis=0)
                else:
                    each = [
                        {"value": s.per_run[metric], "n_users": np.array(len(s.users))}
                        for s in scores
                    ]
                    low = high = np.full(len(ks), np.nan)
                    n_users = len(users)
                value = np.nanmean([one["value"] for one in each], axis=0)
                metrics.append(
                    labels | {"value": value, "ci_low": low, "ci_high": high, "n_users": n_users}
                )
                by_seed += [
                    labels | one | {"seed": seeds[i]} for i, one in zip(having, each, strict=True)
                ]
            tests += [{"metric": metric, "k": ks} | test for test in _paired_tests(user_means)]
    return Comparison(
        list(runs),
        dict(first[0].info),
        _frame(metrics, METRIC_COLUMNS, "value"),
        _frame(by_seed, SEED_COLUMNS, "value"),
        _frame(tests, TEST_COLUMNS, "difference"),
        not_computed,
    )


def _frame(parts: Sequence[Mapping[str, Any]], columns: list[str], needed: str) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=columns)
    shape = np.shape(parts[0]["k"])
    data = {
        c: np.concatenate([np.full(shape, part.get(c, np.nan)) for part in parts]) for c in columns
    }
    return pd.DataFrame(data).dropna(subset=needed).reset_index(drop=True)


class _Moments(NamedTuple):
    """Of each column's values. Squares and cubes are summed around the mean."""

    n: np.ndarray
    mean: np.ndarray
    squares: np.ndarray
    cubes: np.ndarray


def _moments(values: np.ndarray) -> _Moments:
    parts = [values[rows] for rows in blocks(len(values), ROWS_IN_CACHE)]
    total, missing, squares, cubes = np.zeros((4, values.shape[1]))
    for part in parts:
        if np.isnan(own := part.sum(axis=0)).any():
            own, missing = np.nansum(part, axis=0), missing + np.isnan(part).sum(axis=0)
        total += own
    n = len(values) - missing.astype(np.int64)
    mean = total / n
    for part in parts:
        gaps = part - mean
        if missing.any():
            gaps[np.isnan(gaps)] = 0
        squared = gaps * gaps
        squares += squared.sum(axis=0)
        cubes += np.einsum("uk,uk->k", squared, gaps)
    return _Moments(n, mean, squares, cubes)


def _one_seed(moments: _Moments) -> dict[str, np.ndarray]:
    error = np.sqrt(moments.squares / (moments.n - 1) / np.where(moments.n, moments.n, np.nan))
    return {"value": moments.mean, "standard_error": error, "n_users": moments.n}


def _mean_per_user(values: list[np.ndarray], rows: list[np.ndarray], n_users: int) -> np.ndarray:
    if len(values) == 1 and np.array_equal(rows[0], np.arange(n_users)):
        return values[0]
    total, count = np.zeros((2, n_users, values[0].shape[1]))
    for seed_values, seed_rows in zip(values, rows, strict=True):
        total[seed_rows] += np.nan_to_num(seed_values)
        count[seed_rows] += np.isfinite(seed_values)
    return total / count


def _resample(n_users: int) -> np.ndarray:
    """How often each user is drawn in each resample; shared by all algorithms and metrics."""
    rng = np.random.default_rng(BOOTSTRAP_SEED)
    weights = np.empty((RESAMPLES, n_users), np.uint8)
    for row in weights:
        row[:] = np.bincount(rng.integers(n_users, size=n_users), minlength=n_users)
    return np.ascontiguousarray(weights.T)


def _interval(values: list[np.ndarray], rows: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The 95% percentile interval. A drawn user brings their values from every seed."""
    means = []
    for seed_values, seed_rows in zip(values, rows, strict=True):
        present = np.isfinite(seed_values)
        columns = np.hstack(
            [np.nan_to_num(seed_values), present[:, :1] if present.all() else present]
        )
        sums = np.zeros((columns.shape[1], RESAMPLES))
        for part in blocks(len(seed_rows), 256):
            sums += columns[part].T @ weights[seed_rows[part]].astype(np.float64)
        means.append(sums[: seed_values.shape[1]] / sums[seed_values.shape[1] :])
    resampled = np.nanmean(means, axis=0)
    percentile = np.nanpercentile if np.isnan(resampled).any() else np.percentile
    return percentile(resampled, [2.5, 97.5], axis=1)


def _analytic_interval(
    values: list[np.ndarray], rows: list[np.ndarray], moments: list[_Moments], n_users: int
) -> np.ndarray:
    """What the bootstrap's percentiles tend to, by the Cornish-Fisher expansion.

    The term for skewness keeps it close to the bootstrap where only a few users have a hit.
    """
    if len(values) == 1:
        n, value, squares, cubes = moments[0]
        variance, third = squares / n**2.0, cubes / n**3.0
    else:
        # How far each user pulls the mean over seeds, through all the seeds that test them.
        pulls, n_seeds = np.zeros((n_users, values[0].shape[1])), sum(m.n > 0 for m in moments)
        for seed_values, seed_rows, own in zip(values, rows, moments, strict=True):
            pulls[seed_rows] += np.nan_to_num((seed_values - own.mean) / (own.n * n_seeds))
        _, _, variance, third = _moments(pulls)
        value = np.nanmean([own.mean for own in moments], axis=0)
    z = ndtri([[0.025], [0.975]])
    ends = value + z * np.sqrt(variance) + (z * z - 1) / 6 * np.nan_to_num(third / variance)
    # No resample's mean can leave the range of the values.
    least = np.nanmean([np.nanmin(own, axis=0) for own in values], axis=0)
    most = np.nanmean([np.nanmax(own, axis=0) for own in values], axis=0)
    ends = np.clip(ends, np.minimum(least, value), np.maximum(most, value))
    if (few := np.mean([own.n for own in moments], axis=0) < FEWEST_FOR_FORMULA).any():
        ends[:, few] = _interval_of_few([own[:, few] for own in values], rows, n_users)
    return ends


def _interval_of_few(values: list[np.ndarray], rows: list[np.ndarray], n_users: int) -> np.ndarray:
    """The bootstrap over all users, drawn only for the few who have a value."""
    kept = [np.isfinite(own).any(axis=1) for own in values]
    rows = [own[flags] for own, flags in zip(rows, kept, strict=True)]
    users = np.unique(np.concatenate(rows))
    chances = np.append(np.full(len(users), 1 / n_users), 1 - len(users) / n_users)
    draws = np.random.default_rng(BOOTSTRAP_SEED).multinomial(n_users, chances, RESAMPLES)
    values = [own[flags] for own, flags in zip(values, kept, strict=True)]
    return _interval(values, [np.searchsorted(users, own) for own in rows], draws.T)


def _paired_tests(user_means: Mapping[str, np.ndarray]) -> list[dict[str, object]]:
    tests: list[dict[str, object]] = []
    for algorithm, other in combinations(user_means, 2):
        differences = _one_seed(_moments(user_means[algorithm] - user_means[other]))
        mean, n_users = differences["value"], differences["n_users"]
        # Values that differ by rounding alone would give a t of any size.
        t = np.where(np.abs(mean) < 1e-12, 0, np.abs(mean) / differences["standard_error"])
        p = np.where(n_users > 1, 2 * stdtr(n_users - 1, -t), np.nan)
        tests.append(
            {
                "algorithm": algorithm,
                "other": other,
                "difference": mean,
                "p_value": p,
                "n_users": n_users,
            }
        )
    if tests:
        for test, adjusted in zip(
            tests, holm(np.array([t["p_value"] for t in tests])), strict=True
        ):
            test["p_holm"] = adjusted
    return tests


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction within each column; NaN is no test."""
    order = np.argsort(p_values, axis=0)
    remaining = np.isfinite(p_values).sum(axis=0) - np.arange(len(p_values))[:, None]
    stepped = np.maximum.accumulate(np.take_along_axis(p_values, order, 0) * remaining)
    adjusted = np.empty_like(p_values)
    np.put_along_axis(adjusted, order, np.minimum(stepped, 1), 0)
    return adjusted
