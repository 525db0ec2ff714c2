"""Published values beside ours. Nothing computed from the data depends on this module."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from spade_eval.analysis.summary import Summary
from spade_eval.datasets.official import is_official
from spade_eval.report.document import listing

COLUMNS = ["dataset", "algorithm", "metric", "published", "value", "ci_low", "ci_high", "verdict"]
"""Of the file. The frame also has the verdict's two parts, `outcome` and `reservation`."""
AGREES, UNDECIDED, DIFFERS = OUTCOMES = "agrees", "undecided", "differs"
NOT_RUN, NO_VERDICT = "not run", "no verdict"
FITTED_HERE, FOUND_HERE = "fitted to this data set", "control, found on this data set"
DEFINED, FITTED, SWAPPED = "spade", "spade_fitted", "spade_swapped"
READINGS = (DEFINED, FITTED, SWAPPED)
"""The metrics that are set beside each published SPADE value."""
EASE, TUNED_EASE = "ease", "ease_tuned"
RULE = (
    "A value agrees if our mean over S seeds is within 2 s sqrt(1 + 1/S) of the published one, "
    "plus half a unit of its last printed digit, where s is one split's standard error over users. "
    "Otherwise it differs, or is undecided if our seeds lie on both sides of the published value."
)


def _differences(prefix: str, actual: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    return [
        f"{prefix}{key} is {actual.get(key)}, not {value}"
        for key, value in wanted.items()
        if actual.get(key) != value
    ]


def departures(
    summary: Summary, used: Mapping[str, Any], published: Mapping[str, Any]
) -> list[str]:
    """How a run differs from the paper's protocol or data. `used` holds its resolved settings."""
    protocol, data = published["protocol"], used["data"]
    found = [
        *_differences("", used, {"primitive": protocol["primitive"]}),
        *_differences("", data, protocol["data"] | published["datasets"][summary.name]["data"]),
        *_differences("spade.", used["spade"], protocol["spade"]),
    ]
    for name, wanted in protocol["models"].items():
        if name in used["models"]:
            found += _differences(f"{name}.", used["models"][name], wanted | {"reranked": False})
    raw: Any = next((row for row in summary.sizes.to_dict("records") if row["step"] == "raw"), {})
    if not is_official(raw, data.get("raw_counts"), data.get("verified", False)):
        found.append("the data differ from the official files")
    return found


def tuning_departures(used: Mapping[str, Any], published: Mapping[str, Any]) -> list[str]:
    """How the tuning of EASE differs from the fixed one. This costs only its own rows."""
    if TUNED_EASE not in used["models"]:
        return []
    actual = used["models"][TUNED_EASE]
    grid = {key: sorted(values) for key, values in actual.get("grid", {}).items()}
    wanted = published["protocol"][TUNED_EASE] | {"reranked": False}
    return _differences(f"{TUNED_EASE}.", {**actual, "grid": grid}, wanted)


def rounding(published: str) -> float:
    """Half a unit of the last printed digit."""
    return 0.5 * 10.0 ** int(Decimal(published).as_tuple().exponent)


def tolerance(published: str, seeds: pd.DataFrame) -> float:
    """How far our mean may lie from a published value, by RULE."""
    spread = np.nan_to_num(np.sqrt((seeds.standard_error**2).mean()))
    return rounding(published) + 2 * spread * np.sqrt(1 + 1 / len(seeds))


def outcome_of(published: str, value: float, seeds: pd.DataFrame) -> str:
    """By RULE. Seeds that disagree can take a verdict away, and never make a value agree."""
    if abs(value - float(published)) <= tolerance(published, seeds):
        return AGREES
    return UNDECIDED if seeds.value.min() <= float(published) <= seeds.value.max() else DIFFERS


def _cells(published: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for dataset, entry in published["datasets"].items():
        for metric, cells in entry["cells"].items():
            readings = READINGS if metric == DEFINED else (metric,)
            for ours, (model, text) in product(readings, cells.items()):
                for algorithm in (EASE, TUNED_EASE) if model == EASE else (model,):
                    yield dataset, algorithm, ours, text


def _reservation(published: Mapping[str, Any], dataset: str, metric: str) -> str:
    """Marks a cell that we looked at in making a choice, so that it cannot test that choice."""
    if dataset in published["fitted_on"] and metric in (FITTED, SWAPPED):
        return FITTED_HERE if metric == FITTED else FOUND_HERE
    return FITTED_HERE if metric in published["datasets"][dataset].get("fitted_to", ()) else ""


def reproduction_table(
    published: Mapping[str, Any],
    summaries: Mapping[str, Summary],
    departed: Mapping[str, list[str]],
    retuned: Mapping[str, list[str]] | None = None,
) -> pd.DataFrame:
    """A row for each published cell and each way to read it.

    `departed` and `retuned` hold each data set's `departures` and `tuning_departures`.
    """
    k, rows = published["k"], []
    for dataset, algorithm, metric, text in _cells(published):
        comparison = summaries[dataset].comparison if dataset in summaries else None
        estimate = comparison.estimate(algorithm, metric, k) if comparison else None
        if not comparison or not estimate or np.isnan(estimate.value):
            outcome = NOT_RUN
        elif departed[dataset] or (algorithm == TUNED_EASE and (retuned or {}).get(dataset)):
            outcome = NO_VERDICT
        elif metric in published["not_comparable"]:
            outcome = "not comparable"
        else:
            seeds = comparison.seeds
            seeds = seeds[
                (seeds.algorithm == algorithm) & (seeds.metric == metric) & (seeds.k == k)
            ]
            outcome = outcome_of(text, estimate.value, seeds)
        reservation = _reservation(published, dataset, metric) if outcome in OUTCOMES else ""
        verdict = f"{outcome} ({reservation})" if reservation else outcome
        values = estimate or [np.nan] * 3
        rows.append((dataset, algorithm, metric, text, *values, verdict, outcome, reservation))
    return pd.DataFrame(rows, columns=[*COLUMNS, "outcome", "reservation"])


def with_outcome(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a `reproduction_table` that have a verdict."""
    return table[table.outcome.isin(OUTCOMES)]


def titles(published: Mapping[str, Any], names: Any) -> str:
    """The paper's data sets among `names`, as running text."""
    return listing([e["title"] for name, e in published["datasets"].items() if name in list(names)])
