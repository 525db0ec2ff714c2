"""Algorithms side by side: values, intervals and paired tests."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from spade_eval.analysis.paired import SIGNIFICANCE
from spade_eval.analysis.resampling import Estimate
from spade_eval.metrics.scores import MetricInfo


@dataclass(frozen=True)
class Comparison:
    algorithms: list[str]
    info: dict[str, MetricInfo]
    metrics: pd.DataFrame
    """algorithm, metric, k, value, ci_low, ci_high, n_users"""
    seeds: pd.DataFrame
    """seed, algorithm, metric, k, value, standard_error, n_users"""
    tests: pd.DataFrame
    """metric, k, algorithm, other, difference, p_value, p_holm, n_users"""
    not_computed: dict[str, dict[str, str]]
    """The reason, by metric and algorithm."""

    @cached_property
    def _estimates(self) -> dict[tuple[str, str, int], Estimate]:
        rows = self.metrics.itertuples(index=False)
        return {(r.algorithm, r.metric, r.k): Estimate(r.value, r.ci_low, r.ci_high) for r in rows}

    @cached_property
    def _significantly_above(self) -> set[tuple[str, str, str, int]]:
        rows = self.tests[self.tests.p_holm < SIGNIFICANCE].itertuples(index=False)
        return {
            (r.algorithm, r.other, r.metric, r.k)
            if r.difference > 0
            else (r.other, r.algorithm, r.metric, r.k)
            for r in rows
        }

    def estimate(self, algorithm: str, metric: str, k: int) -> Estimate | None:
        return self._estimates.get((algorithm, metric, k))

    def values(self, metric: str, k: int) -> dict[str, float]:
        """The algorithms that have a value, best first."""
        found = {a: e.value for a in self.algorithms if (e := self.estimate(a, metric, k))}
        descending = metric not in self.info or self.info[metric].higher_is_better
        return dict(sorted(found.items(), key=lambda entry: entry[1], reverse=descending))

    def beats(self, algorithm: str, other: str, metric: str, k: int) -> bool:
        """Whether `algorithm` is significantly better, after Holm's correction."""
        pair = (algorithm, other) if self.info[metric].higher_is_better else (other, algorithm)
        return (*pair, metric, k) in self._significantly_above

    def winner(self, metric: str, k: int, without: Collection[str] = ()) -> str | None:
        """The algorithm that is significantly better than every other, if there is one."""
        names = [name for name in self.values(metric, k) if name not in without]
        beats_all = all(self.beats(names[0], other, metric, k) for other in names[1:])
        return names[0] if len(names) > 1 and beats_all else None
