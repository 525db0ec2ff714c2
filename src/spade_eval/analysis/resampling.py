"""A bootstrap over users whose cost does not grow with their number.

Past LOTS users, a hash of the id deals them into that many lots, and whole lots are drawn. The
lots are random, so the intervals are the same, and a user is in the same lot in every seed.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.analysis.uncertainty import BOOTSTRAP_SEED, RESAMPLES

LOTS = 4_096
ENOUGH_USERS = 30
"""With fewer, resampling says too little for a verdict or a warning."""
MODELS, BASELINES, CURVE = "models", "baselines", "curve"
"""The kinds of lists that are measured."""

Samples = dict[str, dict[str, np.ndarray]]
"""By kind and then by name: the mean in the data, followed by the mean in each resample."""


@dataclass(frozen=True)
class Totals:
    """Some test users' values in one seed, added up by lot."""

    keys: np.ndarray
    users: np.ndarray
    with_plane: np.ndarray
    sums: dict[str, dict[str, dict[str, np.ndarray]]] = field(default_factory=dict)
    """By metric, kind and name."""

    def counts(self, metric: str) -> np.ndarray:
        return self.with_plane if metric == "spade" else self.users


def add_up(
    users: pa.Array,
    has_plane: np.ndarray,
    measured: Iterable[tuple[str, str, Mapping[str, np.ndarray]]],
    selections: Sequence[np.ndarray],
) -> list[Totals]:
    """Totals for each selection of users' rows. `measured` yields kind, name and values."""
    hashes = pd.util.hash_array(users.to_numpy(zero_copy_only=False), categorize=False)
    totals, lots = [], []
    for rows in selections:
        own = hashes[rows] % np.uint64(LOTS) if len(rows) > LOTS else hashes[rows]
        keys, lot = np.unique(own, return_inverse=True)
        totals.append(Totals(keys, np.bincount(lot), np.bincount(lot, has_plane[rows])))
        lots.append(lot)
    for kind, name, values in measured:
        for metric, column in values.items():
            filled = np.nan_to_num(column)
            for total, rows, lot in zip(totals, selections, lots, strict=True):
                of_kind = total.sums.setdefault(metric, {}).setdefault(kind, {})
                of_kind[name] = np.bincount(lot, filled[rows])
    return totals


def users_in(seeds: Sequence[Totals], metric: str) -> int:
    """How many users have the metric, in the seed with the most."""
    return int(max(totals.counts(metric).sum() for totals in seeds))


def resample(seeds: Sequence[Totals]) -> dict[str, Samples]:
    """Means over users and then seeds, by metric. A drawn user brings their values of all seeds."""
    keys = np.concatenate([totals.keys for totals in seeds])
    if max(len(np.unique(keys)), users_in(seeds, "ndcg")) > LOTS:
        keys = keys % np.uint64(LOTS)
    distinct, lot = np.unique(keys, return_inverse=True)
    size, rng = len(distinct), np.random.default_rng(BOOTSTRAP_SEED)
    weights = np.ones((size, 1 + RESAMPLES))
    for column in weights.T[1:]:
        column[:] = np.bincount(rng.integers(size, size=size), minlength=size)
    means: dict[tuple[str, str, str], list[np.ndarray]] = {}
    ends = np.cumsum([len(totals.keys) for totals in seeds])
    samples: dict[str, Samples] = {}
    # A mean over nobody is NaN.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for totals, own in zip(seeds, np.split(lot, ends[:-1]), strict=True):
            drawn = weights[own]
            for metric, kinds in totals.sums.items():
                names = [(metric, kind, name) for kind in kinds for name in kinds[kind]]
                sums = np.array([totals.counts(metric), *(kinds[k][n] for _, k, n in names)])
                counts, *rows = sums @ drawn
                for key, row in zip(names, rows, strict=True):
                    means.setdefault(key, []).append(row / counts)
        for (metric, kind, name), by_seed in means.items():
            # Rounding keeps equal lists equal, whatever order the sums were taken in.
            mean = np.nanmean(by_seed, axis=0).round(12)
            samples.setdefault(metric, {}).setdefault(kind, {})[name] = mean
    return samples


def interval(sample: np.ndarray, n_tests: int = 1) -> tuple[float, float]:
    """The 95% percentile interval. Its ends are resamples, as some may be infinite."""
    drawn = np.sort(sample[1:][~np.isnan(sample[1:])])
    if not len(drawn):
        return np.nan, np.nan
    tail = int(0.025 / n_tests * (len(drawn) - 1))
    return float(drawn[tail]), float(drawn[-1 - tail])


def exceeds(sample: np.ndarray, other: np.ndarray, n_tests: int = 1) -> bool:
    """Whether the interval of the difference lies above 0, with Bonferroni's correction."""
    return interval(sample - other, n_tests)[0] > 0


def estimates(seeds: Sequence[Totals], samples: Mapping[str, Samples], kind: str) -> pd.DataFrame:
    """algorithm, metric, value, ci_low, ci_high and n_users, for the lists of one kind."""
    rows = [
        (name, metric, sample[0], *interval(sample), users_in(seeds, metric))
        for metric, kinds in samples.items()
        for name, sample in kinds.get(kind, {}).items()
    ]
    columns = ["algorithm", "metric", "value", "ci_low", "ci_high", "n_users"]
    return pd.DataFrame(rows, columns=columns).dropna(subset="value")
