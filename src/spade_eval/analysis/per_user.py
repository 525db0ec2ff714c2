"""Each user's metric values at the table's K, for several algorithms and seeds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.analysis.hits import Values
from spade_eval.analysis.paired import Mean, mean_of
from spade_eval.analysis.resampling import BySeed, Panel, estimate
from spade_eval.metrics.scores import Scores

ESTIMATE_COLUMNS = ["algorithm", "metric", "value", "ci_low", "ci_high", "n_users"]


@dataclass(frozen=True)
class PerUserValues:
    panel: Panel
    values: dict[str, dict[str, BySeed]]
    """By algorithm, and then by metric."""
    new_items: "PerUserValues | None" = None
    """With repeats, the values of the new items alone, which the lifts go by."""

    @property
    def for_lift(self) -> "PerUserValues":
        return self.new_items or self

    def of(self, rows: BySeed) -> "PerUserValues":
        """Only the users at the given rows of each seed."""
        return PerUserValues(
            self.panel.of(rows),
            {
                name: {m: [v[r] for v, r in zip(own[m], rows, strict=True)] for m in own}
                for name, own in self.values.items()
            },
            self.new_items and self.new_items.of(rows),
        )

    def has(self, metric: str) -> bool:
        return all(metric in own for own in self.values.values())

    def n_users(self, metric: str) -> int:
        """How many users have the metric, in the seed with the most."""
        first = next(iter(self.values.values())).get(metric, [np.empty(0)])
        return max(int(np.isfinite(own).sum()) for own in first)

    def mean(self, name: str, metric: str) -> Mean:
        return mean_of(self.panel, self.values[name][metric])

    def samples(self, metric: str, widened: bool = False) -> dict[str, np.ndarray]:
        """By name: the mean in the data, followed by the mean in each resample."""
        having = {name: own[metric] for name, own in self.values.items() if metric in own}
        columns = [np.column_stack(seed) for seed in zip(*having.values(), strict=True)]
        resample = self.panel.widened if widened else self.panel.resample
        return dict(zip(having, resample(columns), strict=True)) if having else {}

    def estimates(self, metrics: Iterable[str]) -> pd.DataFrame:
        rows = [
            (name, metric, *estimate(sample), int(self.panel.count(self.values[name][metric])))
            for metric in metrics
            for name, sample in self.samples(metric, widened=True).items()
        ]
        return pd.DataFrame(rows, columns=ESTIMATE_COLUMNS).dropna(subset="value")


def joined(users: Sequence[pa.Array], by_seed: Sequence[Mapping[str, Values]]) -> PerUserValues:
    """From each seed's values by name. A metric that some seed lacks is left out."""
    values: dict[str, dict[str, BySeed]] = {
        name: {
            metric: [seed[name][metric] for seed in by_seed]
            for metric in own
            if all(metric in seed[name] for seed in by_seed)
        }
        for name, own in by_seed[0].items()
    }
    return PerUserValues(Panel(users), values)


def at_cutoff(
    runs: Mapping[str, Sequence[Scores]], k: int, metrics: Iterable[str]
) -> PerUserValues:
    """Those of the metrics that have values by user."""
    metrics = list(dict.fromkeys(metrics))
    values: dict[str, dict[str, BySeed]] = {
        name: {
            metric: [scores.values(metric)[:, k - 1].copy() for scores in every]
            for metric in metrics
            if any(metric in scores.per_user for scores in every)
        }
        for name, every in runs.items()
    }
    return PerUserValues(Panel([scores.users for scores in next(iter(runs.values()))]), values)
