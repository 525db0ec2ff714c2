"""Warnings about experiments whose arithmetic is right and whose results mislead."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from spade_eval.analysis.resampling import (
    BASELINES,
    ENOUGH_USERS,
    MODELS,
    Samples,
    Totals,
    estimates,
    exceeds,
    users_in,
)
from spade_eval.analysis.summary import About, Checks

NEAR_RANDOM = 0.25
"""The share of the way from Random's NDCG to Popularity's, below which a model is near Random."""
TIE = 0.1
"""A lead over Popularity's SPADE of less than this share is a tie."""


def run_checks(
    about: About,
    seeds: Sequence[Totals],
    samples: Mapping[str, Samples],
    leaks: Mapping[str, str],
    given: Mapping[str, Sequence[str]],
) -> Checks:
    """`given` names the lists that we did not fit, each with the notes on its repairs."""
    suspects = dict(leaks)
    if users_in(seeds, "ndcg") >= ENOUGH_USERS:
        suspects = _near_random(samples["ndcg"], given) | suspects
    checks = Checks(estimates(seeds, samples, BASELINES), suspects)
    if "spade" not in samples or users_in(seeds, "spade") < ENOUGH_USERS:
        return checks
    ndcg = samples["ndcg"]
    accurate = {
        name: spade
        for name, spade in samples["spade"][MODELS].items()
        if name not in suspects and exceeds(ndcg[MODELS][name], ndcg[BASELINES]["popularity"])
    }
    return _with_separation(checks, about, accurate, samples["spade"][BASELINES])


def _near_random(ndcg: Samples, given: Mapping[str, Sequence[str]]) -> dict[str, str]:
    popularity, random = (ndcg[BASELINES][name] for name in ("popularity", "random"))
    # Where nothing beats Random, being near it is no sign of a mistake.
    if not any(exceeds(one, 2 * random) for one in (popularity, *ndcg[MODELS].values())):
        return {}
    limit = max(2 * random[0], random[0] + NEAR_RANDOM * (popularity[0] - random[0]))
    suspects = {}
    for name, notes in given.items():
        own = ndcg[MODELS][name]
        if own[0] < limit and not re.search(r"(?<![a-z])(rand|rnd)", name.lower()):
            seen = "".join(f" We also {note}." for note in notes if "history item" in note)
            suspects[name] = (
                f"Its NDCG, {own[0]:.4f}, is low: Random has {random[0]:.4f} and Popularity "
                f"{popularity[0]:.4f}.{seen} The lists may hold internal indices in place of ids, "
                "or be ranked the wrong way round. Check a few of them by title."
            )
    return suspects


def _with_separation(
    checks: Checks,
    about: About,
    accurate: Mapping[str, np.ndarray],
    baselines: Mapping[str, np.ndarray],
) -> Checks:
    """Judge the SPADE of the models that are more accurate than Popularity.

    One of them above both baselines shows that SPADE can tell them apart on these data. Failing
    that, a warning takes evidence to the contrary: a lead may just lack the users to be shown.
    """
    popularity, random, tests = baselines["popularity"], baselines["random"], len(accurate)
    if not accurate or any(
        exceeds(own, popularity, tests) and exceeds(own, random, tests) for own in accurate.values()
    ):
        level = [name for name, own in accurate.items() if not exceeds(own, popularity)]
        return replace(checks, level_with_popularity=level)
    best = max(accurate, key=lambda name: accurate[name][0])
    text = (
        "Raw SPADE does not separate the accurate models from the baselines: the best, "
        f"{about.name_of(best)} ({accurate[best][0]:.4f}), is not significantly above both "
        f"Popularity ({popularity[0]:.4f}) and the mean of all random lists ({random[0]:.4f})."
    )
    is_tied = accurate[best][0] < (1 + TIE) * popularity[0]
    if is_tied or any(exceeds(popularity, own, tests) for own in accurate.values()):
        cause = (
            "The likely cause is that accurate models hit near the front, while a baseline's "
            "fewer hits lie farther out. Do not rank the models by raw SPADE."
        )
        return replace(checks, unseparated=text, spade_warning=f"{text} {cause}")
    return replace(checks, unseparated=text)
