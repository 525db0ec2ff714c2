"""Serendipity of one recommended set."""

from collections.abc import Iterable
from numbers import Real

from spade_eval.runtime.errors import InputError, examples

METHOD = "Ge, Delgado-Battenfeld and Jannach (2010), after Murakami, Mori and Orihara (2008)"


def _ids(values: Iterable[object], name: str) -> set[str]:
    if isinstance(values, str):
        raise InputError(f"{name} must be a collection of ids, not the single text {values!r}")
    ids = set()
    for value in values:
        if value is None or value != value:
            raise InputError(f"{name} has a missing id")
        ids.add(str(int(value)) if isinstance(value, Real) and value % 1 == 0 else str(value))  # type: ignore[call-overload]
    return ids


def set_report(
    recommended: Iterable[object],
    baseline: Iterable[object],
    relevant: Iterable[object],
    universe: Iterable[object] | None = None,
) -> dict[str, float | int | str]:
    """Compare a recommended set with a baseline's and with the relevant items.

        serendipity = estimate = |(recommended - baseline) & relevant| / |recommended|
        unexpectedness = |recommended - baseline| / |recommended|

    Order and repeats are ignored, and 0/0 is 0. The universe defaults to the union of the three;
    an id outside a given one is an error. Here the baseline lacks 2, 3 and 4, and 3 is relevant:

    >>> report = set_report(recommended=[1, 2, 3, 4], baseline=[1, 9], relevant=[1, 3, 5])
    >>> report["unexpectedness"], report["serendipity"]
    (0.75, 0.25)
    """
    rs, pm = _ids(recommended, "recommended"), _ids(baseline, "baseline")
    rel = _ids(relevant, "relevant")
    everything = rs | pm | rel if universe is None else _ids(universe, "universe")
    if outside := (rs | pm | rel) - everything:
        raise InputError(f"ids outside the universe: {examples(sorted(outside))}")
    serendipitous, size = (rs - pm) & rel, max(len(rs), 1)
    return {
        "estimate": len(serendipitous) / size,
        "serendipity": len(serendipitous) / size,
        "unexpectedness": len(rs - pm) / size,
        "precision": len(rs & rel) / size,
        "recall": len(rs & rel) / max(len(rel), 1),
        "n_unexpected": len(rs - pm),
        "n_serendipitous": len(serendipitous),
        "n_recommended": len(rs),
        "n_baseline": len(pm),
        "n_relevant": len(rel),
        "n_universe": len(everything),
        "tp": len(rs & rel),
        "fp": len(rs - rel),
        "fn": len(rel - rs),
        "tn": len(everything - rs - rel),
        "method": METHOD,
    }
