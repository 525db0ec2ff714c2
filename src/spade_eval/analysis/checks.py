"""Warnings about experiments whose arithmetic is right and whose results mislead."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.lift import n_users
from spade_eval.analysis.paired import SIGNIFICANCE, paired_test
from spade_eval.analysis.per_user import PerUserValues, joined
from spade_eval.analysis.resampling import ENOUGH_USERS, estimate
from spade_eval.analysis.scorer import Diagnostics
from spade_eval.analysis.summary import About, Checks, Shortfall
from spade_eval.models.registry import TUNED
from spade_eval.runtime.messages import Message

NEAR_RANDOM = 0.25
"""The share of the way from Random's NDCG to Popularity's, below which a model is near Random."""
TIE = 0.1
"""A lead over Popularity's SPADE of less than this share is a tie."""
FAR_AHEAD = 1.25
"""A model with significantly more than this many times a strong reference's NDCG is far ahead."""
STRONG_REFERENCES = ("ease" + TUNED, "slim_capped" + TUNED)


@dataclass(frozen=True)
class Evidence:
    """The models beside the baselines, which are `popularity`, `random` and any recent ones."""

    about: About
    comparison: Comparison
    models: PerUserValues
    baselines: PerUserValues

    def side(self, name: str, baseline: str, metric: str) -> int:
        """1 if the model is significantly above the baseline, -1 if it is below, and else 0.

        A baseline that is also a row of the table is compared by the table's tests, so that the
        two never disagree. Otherwise Bonferroni's correction covers the models.
        """
        theirs, k = self.baselines.values[baseline]["ndcg"], self.about.k
        for row, own in self.models.values.items():
            if metric in self.comparison.info and all(
                np.allclose(a, b) for a, b in zip(own["ndcg"], theirs, strict=True)
            ):
                beats = self.comparison.beats
                return beats(name, row, metric, k) - beats(row, name, metric, k)
        means = self.models.mean(name, metric), self.baselines.mean(baseline, metric)
        test = paired_test(*means, self.about.n_windows)
        return (
            int(np.sign(test.value)) if test.p_value * len(self.models.values) < SIGNIFICANCE else 0
        )


def run_checks(evidence: Evidence, seeds: Sequence[Diagnostics]) -> Checks:
    models, table = evidence.models, evidence.baselines.estimates(["ndcg", "hit_rate", "spade"])
    suspects = {name: why for one in seeds for name, why in one.list_warnings.items()}
    served = {n: 1 - fmean(dict(one.unserved)[n] for one in seeds) for n in seeds[0].given}
    cautions = _mostly_unserved(evidence.about, served)
    served = {name: share for name, share in served.items() if name not in suspects}
    short, same = (
        {n: fmean(one.list_shapes.get(n, {}).get(shape, 0) for one in seeds) for n in served}
        for shape in ("short", "same")
    )
    cautions += _mostly_short(evidence.about, short)
    remarks = _same_for_all(evidence.about, same)
    if models.n_users("ndcg") < ENOUGH_USERS:
        return Checks(table, suspects, cautions=cautions, remarks=remarks)
    far_ahead = _far_ahead(models, seeds, list(served))
    if all(one.is_random_split for one in seeds):
        cautions += [_too_accurate(evidence.about, *own) for own in far_ahead.items()]
    trusted = [name for name in models.values if name not in suspects]
    tested = [metric for metric in ("spade", "ndcg") if models.n_users(metric) >= ENOUGH_USERS]
    shortfalls = _shortfalls(evidence, trusted, tested)
    checks = Checks(table, suspects, shortfalls=shortfalls, cautions=cautions, far_ahead=far_ahead)
    checks = replace(checks, remarks=_weak(evidence, served) + remarks)
    if "spade" not in tested:
        return checks
    checks = replace(checks, outsold=_outsold(evidence, trusted))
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


def _outsold(evidence: Evidence, names: list[str]) -> Message | None:
    if (recent := "recent_popularity") not in evidence.baselines.values:
        return None
    spade = float(evidence.baselines.mean(recent, "spade").value)
    names = [n for n in names if not (_is_named_random(n) or n.lower().startswith("popularity"))]
    own = {n: float(evidence.models.mean(n, "spade").value) for n in names}
    # Lists with the very same value are the recent bestsellers themselves.
    own = {n: value for n, value in own.items() if value < spade and not np.isclose(value, spade)}
    if not own:
        return None
    named = ", ".join(f"{evidence.about.name_of(n)} ({value:.4f})" for n, value in own.items())
    text = (
        f"The recent bestsellers, one ranking for everyone, have at least as much SPADE "
        f"({spade:.4f}) as {named}. Popularity is counted over all of train, so what has only "
        "lately sold well looks obscure. So do not go by SPADE alone."
    )
    return Message("recent-bestsellers", text, spade=spade, models=own)


def _mostly_unserved(about: About, served: Mapping[str, float]) -> list[Message]:
    return [
        Message(
            "most-users-without-list",
            f"{about.name_of(name)} has no list for {1 - share:.0%} of the test users. They score "
            "0, which lowers every metric that counts hits. Make a list for each test user. If the "
            "model serves only some of them, keep only those in test.",
            algorithm=name,
            share=1 - share,
        )
        for name, share in served.items()
        if share < 0.5
    ]


def _mostly_short(about: About, shares: Mapping[str, float]) -> list[Message]:
    return [
        Message(
            "most-lists-short",
            f"{share:.0%} of the lists of {about.name_of(name)} are shorter than the {about.k} "
            "places that are scored, once any history items are removed. The empty places count as "
            "misses. Make longer lists, or score fewer places with --table-k (`table_k` in a "
            "config or in Python).",
            algorithm=name,
            share=share,
            k=about.k,
        )
        for name, share in shares.items()
        if share > 0.5
    ]


def _same_for_all(about: About, shares: Mapping[str, float]) -> list[Message]:
    shares = {n: s for n, s in shares.items() if s >= 0.9 and not n.lower().startswith("pop")}
    named = ", ".join(f"{about.name_of(n)} ({share:.0%} of them)" for n, share in shares.items())
    text = (
        f"Users get the same items from {named}, but for those that they already have. If the "
        "lists are meant to be personal, check that the model knows these users' ids."
    )
    return [Message("same-lists", text, shares=shares)] if shares else []


def _far_ahead(
    models: PerUserValues, seeds: Sequence[Diagnostics], names: list[str]
) -> dict[str, float]:
    """NDCG over that of the curve's most accurate point. Any other reference may just be weak."""
    curves = [one.curve for one in seeds if one.curve and one.curve.name in STRONG_REFERENCES]
    if not names or len(curves) < len(seeds) or n_users(curves) < ENOUGH_USERS:
        return {}
    models = models.for_lift.of([curve.rows for curve in curves])
    points = joined(models.panel.by_seed, [curve.points for curve in curves]).samples("ndcg")
    best, ndcg = np.max(list(points.values()), axis=0), models.samples("ndcg")
    return {
        name: float(ndcg[name][0] / best[0])
        for name in names
        if best[0] > 0 and estimate(ndcg[name] - FAR_AHEAD * best).low > 0
    }


def _too_accurate(about: About, name: str, ratio: float) -> Message:
    return Message(
        "too-accurate",
        f"{about.name_of(name)} has {ratio:.1f} times the NDCG of the reference. "
        "The test pairs seem to be drawn at random, so time and order cannot explain that. Unless "
        "the model knows much more than the interactions, it was probably fitted on the test "
        "pairs too, which inflates its accuracy, its SPADE and its lift. Fit it on train alone.",
        algorithm=name,
        ratio=ratio,
    )


def _weak(evidence: Evidence, served: Mapping[str, float]) -> list[Message]:
    """`served` holds the share of users with a list. Only they can show what the lists are."""
    popularity, random, *_ = evidence.baselines.samples("ndcg").values()
    ndcg = evidence.models.samples("ndcg")
    # Where nothing beats Random, being near it is no sign of a mistake.
    if not any(estimate(one - 2 * random).low > 0 for one in (popularity, *ndcg.values())):
        return []
    limit = max(2 * random[0], random[0] + NEAR_RANDOM * (popularity[0] - random[0]))
    weak = {
        name: ndcg[name][0] / share
        for name, share in served.items()
        if share * evidence.models.n_users("ndcg") >= ENOUGH_USERS
        and not _is_named_random(name)
        and ndcg[name][0] < limit * share
    }
    named = ", ".join(f"{evidence.about.name_of(n)} ({own:.4f})" for n, own in weak.items())
    text = (
        f"The lists of {named} are weak in NDCG: Random has {random[0]:.4f} and Popularity "
        f"{popularity[0]:.4f}. That is usual for a model that goes by content, rating or age. "
        "Wrong ids or a reversed order are other possible causes, so check a few lists by title."
    )
    facts = {"ndcg": weak, "random": random[0], "popularity": popularity[0]}
    return [Message("weak-lists", text, **facts)] if weak else []


def _with_separation(checks: Checks, evidence: Evidence, accurate: list[str]) -> Checks:
    """Compare the SPADE of the accurate models with the baselines.

    They are those with more NDCG than Popularity. One of them above both baselines shows that
    SPADE can tell them apart on these data. Failing that, a warning takes evidence to the contrary:
    a lead may just lack the users to be shown.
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
    named = f"Popularity ({popularity:.4f})", f"Random ({random:.4f})"
    over = [one for one, side in zip(named, sides[best], strict=True) if side < 0]
    standing = "significantly below " if over else "not significantly above both "
    finding = Message(
        "spade-not-above-baselines",
        "SPADE alone does not put the accurate models above Popularity and Random: the best, "
        f"{evidence.about.name_of(best)} ({spade[best]:.4f}), is {standing}"
        f"{' and '.join(over or named)}.",
        algorithm=best,
        spade=spade[best],
        popularity=popularity,
        random=random,
    )
    if spade[best] < (1 + TIE) * popularity or any(own[0] < 0 for own in sides.values()):
        cause = (
            "The likely cause is that accurate models hit obvious items, while the fewer hits of "
            "those two are less obvious. Do not rank the models by SPADE alone."
        )
        checks = replace(checks, spade_warning=finding.reworded(f"{finding} {cause}"))
    return replace(checks, unseparated=finding)
