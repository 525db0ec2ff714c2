"""One model's change from another, as a share of the other's value."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from spade_eval.analysis.curve import Curve
from spade_eval.analysis.lift import lift_samples
from spade_eval.analysis.paired import two_sided
from spade_eval.analysis.per_user import PerUserValues
from spade_eval.analysis.summary import LIFT
from spade_eval.metrics.registry import METRICS


@dataclass(frozen=True)
class Change:
    value: float
    baseline_value: float
    covariance: np.ndarray
    """The 2 x 2 covariance matrix of the two values."""
    n_users: int
    least_errors: tuple[float, float]
    """The least standard error toward a loss, and toward a gain.

    Rare users can hold much of a mean, and a sample that lacks them shows no trace of it. So the
    error is at least what one such user would lose of the baseline's value, or add to this one.
    """

    @property
    def share(self) -> float:
        return self.value / self.baseline_value - 1 if self.baseline_value > 0 else np.nan

    def margin(self, loss: float) -> tuple[float, float]:
        """value - (1 - loss) x baseline_value, and its standard error."""
        weights = np.array([1, loss - 1])
        variance = max(weights @ self.covariance @ weights, 0)
        margin = self.value - (1 - loss) * self.baseline_value
        return margin, max(float(np.sqrt(variance)), self.least_errors[int(margin < 0)])

    def p_value(self, loss: float) -> float:
        """Of the paired t-test of the hypothesis that the change is exactly -loss."""
        return float(two_sided(*map(np.array, (*self.margin(loss), self.n_users - 1))))

    def interval(self) -> tuple[float, float]:
        """Fieller's 95% interval: all changes that `p_value` does not reject.

        Where the baseline's value cannot be told from 0, it has no upper end. There is none at all
        if that value is 0, or if the other cannot be told from 0 either.
        """
        values = np.array([self.value, self.baseline_value])
        t = stdtrit(self.n_users - 1, 0.975)
        (c, b), (_, a) = np.outer(values, values) - t**2 * self.covariance
        if not (a > 0 or (c > 0 and self.baseline_value > 0)):
            return np.nan, np.nan
        reach = np.sqrt(max(b * b - a * c, 0))
        low, high = (self.value + t * np.array([-1, 1]) * self.least_errors) / self.baseline_value
        if a <= 0:
            return max(min(c / (b + reach), low), 0) - 1, np.inf
        return max(min((b - reach) / a, low), 0) - 1, max((b + reach) / a, high) - 1

    def row(self) -> dict[str, float]:
        low, high = self.interval()
        values = {"value": self.value, "baseline_value": self.baseline_value, "change": self.share}
        return values | {"ci_low": low, "ci_high": high, "n_users": self.n_users}


def changes(
    per_user: PerUserValues,
    names: Iterable[str],
    baseline: str,
    metrics: Sequence[str],
    curves: Sequence[Curve] = (),
) -> dict[tuple[str, str], Change]:
    """By name and metric. A metric without values for each user is left out."""
    lifts, found = lift_samples(per_user, curves) if LIFT in metrics else {}, {}
    for name in names:
        for metric in metrics:
            pair = name, baseline
            if metric == LIFT and lifts:
                samples = np.array([lifts[one] for one in pair])
                values, drawn = samples[:, 0], samples[:, np.isfinite(samples).all(axis=0)]
                covariance = np.cov(drawn) if drawn.shape[1] > 1 else np.full((2, 2), np.nan)
                users, counted = per_user.for_lift.of([curve.rows for curve in curves]), "spade"
            elif all(metric in per_user.values[one] for one in pair):
                means = [per_user.mean(one, metric) for one in pair]
                values = np.array([own.value for own in means])
                influence = np.array([own.influence for own in means])
                users, counted, n = per_user, metric, means[1].present.sum()
                covariance = influence @ influence.T * n / max(n - 1, 1)
            else:
                continue
            # Where few users have a hit, a loss may just not have shown yet. So the error also
            # counts one more user who loses a typical value, and one who gains it.
            typical, loss = values[1] * _one_more_user(users, baseline, counted)
            _, gain = values[0] * _one_more_user(users, name, counted)
            covariance[0, 0] += 2 * typical**2
            n_users = int(users.panel.count(users.values[baseline][counted]))
            found[name, metric] = Change(
                float(values[0]), float(values[1]), covariance, n_users, (loss, gain)
            )
    return found


def _one_more_user(per_user: PerUserValues, name: str, metric: str) -> np.ndarray:
    """What a typical user would add, and one beyond all those seen, as shares of the total.

    Past any point, a Pareto tail of finite variance averages less than twice that point. So the
    second has twice the largest value, or 1 if that is less and the metric ends there.
    """
    by_seed = [np.abs(np.nan_to_num(own)) for own in per_user.values[name][metric]]
    totals, largest = per_user.panel.totals(by_seed), max(own.max(initial=0) for own in by_seed)
    if not largest:
        return np.zeros(2)
    ends_at_one = metric in METRICS and METRICS[metric].family == "accuracy" and largest <= 1
    shares, beyond = totals / totals.sum(), min(2, 1 / largest) if ends_at_one else 2
    return np.array([shares @ shares, beyond * shares.max()])
