"""Warnings about experiments whose arithmetic is right and whose results mislead."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.measured import Measured
from spade_eval.analysis.paired import SIGNIFICANCE, paired_test
from spade_eval.analysis.resampling import ENOUGH_USERS, estimate
from spade_eval.analysis.summary import About, Checks, Shortfall

NEAR_RANDOM = 0.25
"""The share of the way from Random's NDCG to Popularity's, below which a model is near Random."""
TIE = 0.1
"""A lead over Popularity's SPADE of less than this share is a tie."""


@dataclass(frozen=True)
class Evidence:
    """The models beside the baselines, which are `popularity` and `random`."""

    about: About
    comparison: Comparison
    models: Measured
    baselines: Measured

    def side(self, name: str, baseline: str, metric: str) -> int:
        """1 if the model is significantly above the baseline, -1 if it is below, and else 0.

        A baseline that is also a row of the table is judged by the table's tests, so that the
        two never disagree. Otherwise Bonferroni's correction covers the models.
        """
        theirs, k = self.baselines.values[baseline]["ndcg"], self.about.k
        for row, own in self.models.values.items():
            if metric in self.comparison.info and all(
                np.allclose(a, b) for a, b in zip(own["ndcg"], theirs, strict=True)
            ):
                beats = self.comparison.beats
                return beats(name, row, metric, k) - beats(row, name, metric, k)
        test = paired_test(self.models.mean(name, metric), self.baselines.mean(baseline, metric))
        return (
            int(np.sign(test.value)) if test.p_value * len(self.models.values) < SIGNIFICANCE else 0
        )


def run_checks(
    evidence: Evidence, leaks: Mapping[str, str], given: Mapping[str, Sequence[str]]
) -> Checks:
    """`given` names the lists that we did not fit, each with the notes on its repairs."""
    models, table = evidence.models, evidence.baselines.estimates(["ndcg", "hit_rate", "spade"])
    if models.n_users("ndcg") < ENOUGH_USERS:
        return Checks(table, dict(leaks))
    suspects = _near_random(evidence, given) | dict(leaks)
    trusted = [name for name in models.values if name not in suspects]
    tested = [metric for metric in ("spade", "ndcg") if models.n_users(metric) >= ENOUGH_USERS]
    checks = Checks(table, suspects, shortfalls=_shortfalls(evidence, trusted, tested))
    if "spade" not in tested:
        return checks
    accurate = [name for name in trusted if evidence.side(name, "popularity", "ndcg") > 0]
    return _with_separation(checks, evidence, accurate)


def _is_named_random(name: str) -> bool:
    return bool(re.search(r"(?<![a-z])(rand|rnd)", name.lower()))


def _shortfalls(evidence: Evidence, names: list[str], metrics: list[str]) -> list[Shortfall]:
    # That a baseline is below the other one is no news.
    names = [n for n in names if not (_is_named_random(n) or n.lower().startswith("popularity"))]
    return [
        Shortfall(metric, baseline, below)
        for metric in metrics
        for baseline in ("popularity", "random")
        if (below := [name for name in names if evidence.side(name, baseline, metric) < 0])
    ]


def _near_random(evidence: Evidence, given: Mapping[str, Sequence[str]]) -> dict[str, str]:
    popularity, random = evidence.baselines.samples("ndcg").values()
    ndcg = evidence.models.samples("ndcg")
    # Where nothing beats Random, being near it is no sign of a mistake.
    if not any(estimate(one - 2 * random).low > 0 for one in (popularity, *ndcg.values())):
        return {}
    limit = max(2 * random[0], random[0] + NEAR_RANDOM * (popularity[0] - random[0]))
    suspects = {}
    for name, notes in given.items():
        if ndcg[name][0] < limit and not _is_named_random(name):
            seen = "".join(f" We also {note}." for note in notes if "history item" in note)
            suspects[name] = (
                f"Its NDCG, {ndcg[name][0]:.4f}, is low: Random has {random[0]:.4f} and Popularity "
                f"{popularity[0]:.4f}.{seen} The lists may hold internal indices in place of ids, "
                "or be ranked the wrong way round. Check a few of them by title."
            )
    return suspects


def _with_separation(checks: Checks, evidence: Evidence, accurate: list[str]) -> Checks:
    """Judge the SPADE of the models that are more accurate than Popularity.

    One of them above both baselines shows that SPADE can tell them apart on these data. Failing
    that, a warning takes evidence to the contrary: a lead may just lack the users to be shown.
    """
    sides = {
        name: [evidence.side(name, baseline, "spade") for baseline in ("popularity", "random")]
        for name in accurate
    }
    if not accurate or [1, 1] in sides.values():
        return replace(checks, level_with_popularity=[n for n in accurate if sides[n][0] == 0])
    spade = {name: float(evidence.models.mean(name, "spade").value) for name in accurate}
    popularity, random = (
        evidence.baselines.mean(n, "spade").value for n in ("popularity", "random")
    )
    best = max(spade, key=spade.__getitem__)
    named = f"Popularity ({popularity:.4f})", f"the mean of all random lists ({random:.4f})"
    over = [one for one, side in zip(named, sides[best], strict=True) if side < 0]
    standing = "significantly below " if over else "not significantly above both "
    text = (
        "Raw SPADE does not put the accurate models above the baselines: the best, "
        f"{evidence.about.name_of(best)} ({spade[best]:.4f}), is {standing}"
        f"{' and '.join(over or named)}."
    )
    if spade[best] < (1 + TIE) * popularity or any(own[0] < 0 for own in sides.values()):
        cause = (
            "The likely cause is that accurate models hit near the front, while a baseline's "
            "fewer hits lie farther out. Do not rank the models by raw SPADE."
        )
        return replace(checks, unseparated=text, spade_warning=f"{text} {cause}")
    return replace(checks, unseparated=text)
