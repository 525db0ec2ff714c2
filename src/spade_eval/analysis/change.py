"""One model's change from another, as a share of the other's value."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from spade_eval.analysis.curve import Curve
from spade_eval.analysis.lift import lift_samples
from spade_eval.analysis.paired import two_sided
from spade_eval.analysis.per_user import PerUserValues
from spade_eval.analysis.summary import LIFT


@dataclass(frozen=True)
class Change:
    value: float
    baseline_value: float
    covariance: np.ndarray
    """The 2 x 2 covariance matrix of the two values."""
    n_users: int

    @property
    def share(self) -> float:
        return self.value / self.baseline_value - 1 if self.baseline_value > 0 else np.nan

    def margin(self, loss: float) -> tuple[float, float]:
        """value - (1 - loss) x baseline_value, and its standard error."""
        weights = np.array([1, loss - 1])
        variance = max(weights @ self.covariance @ weights, 0)
        return self.value - (1 - loss) * self.baseline_value, float(np.sqrt(variance))

    def p_value(self, loss: float) -> float:
        """Of the paired t-test of the hypothesis that the change is exactly -loss."""
        return float(two_sided(*map(np.array, (*self.margin(loss), self.n_users - 1))))

    def interval(self) -> tuple[float, float]:
        """Fieller's 95% interval: all changes that the paired t-test does not reject.

        There is none where the baseline's value cannot be told from 0.
        """
        values = np.array([self.value, self.baseline_value])
        terms = np.outer(values, values) - stdtrit(self.n_users - 1, 0.975) ** 2 * self.covariance
        (c, b), (_, a) = terms
        if not a > 0:
            return np.nan, np.nan
        reach = np.sqrt(max(b * b - a * c, 0))
        return max((b - reach) / a, 0) - 1, (b + reach) / a - 1

    def times_the_users(self, loss: float) -> float:
        """How many times as many users would make this margin significant, with 80% power."""
        margin, error = self.margin(loss)
        return ((ndtri(0.975) + ndtri(0.8)) * error / margin) ** 2 if margin else np.nan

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
    """By name and metric, on one split. A metric without values for each user is left out."""
    lifts, found = lift_samples(per_user, curves) if LIFT in metrics else {}, {}
    for name in names:
        for metric in metrics:
            pair = name, baseline
            if metric == LIFT and lifts:
                samples = np.array([lifts[one] for one in pair])
                values, drawn = samples[:, 0], samples[:, np.isfinite(samples).all(axis=0)]
                covariance = np.cov(drawn) if drawn.shape[1] > 1 else np.full((2, 2), np.nan)
                theirs = per_user.for_lift.values[baseline]["spade"][0][curves[0].rows]
            elif all(metric in per_user.values[one] for one in pair):
                means = [per_user.mean(one, metric) for one in pair]
                values = np.array([own.value for own in means])
                influence = np.array([own.influence for own in means])
                theirs = per_user.values[baseline][metric][0][means[1].present]
                covariance = influence @ influence.T * len(theirs) / max(len(theirs) - 1, 1)
            else:
                continue
            # Where few users have a hit, a loss may just not have shown yet. So the error also
            # counts one more user who loses a typical value, and one who gains it.
            if total := theirs.sum():
                covariance[0, 0] += 2 * (values[1] * (theirs**2).sum() / total**2) ** 2
            found[name, metric] = Change(
                float(values[0]), float(values[1]), covariance, len(theirs)
            )
    return found
