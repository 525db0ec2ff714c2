"""Published values beside ours. Nothing computed from the data depends on this module."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from spade_eval.analysis.summary import Summary
from spade_eval.datasets.official import is_official

COLUMNS = ["dataset", "algorithm", "metric", "published", "value", "ci_low", "ci_high", "verdict"]
AGREES, DIFFERS, NOT_RUN, NO_VERDICT = "agrees", "differs", "not run", "no verdict"
FITTED_HERE = " (fitted to this data set)"
RULE = (
    "A cell agrees if our mean over S seeds is within 2 s sqrt(1 + 1/S) of the published value, "
    "plus half a unit of its last printed digit. s is how much one split's value varies: the "
    "larger of its standard error over users and the standard deviation between seeds."
)


def departures(
    summary: Summary, used: Mapping[str, Any], published: Mapping[str, Any]
) -> list[str]:
    """How a run differs from the paper's protocol or data. `used` holds its resolved settings."""
    protocol = published["protocol"]
    sections = [
        ("", used, {"primitive": protocol["primitive"]}),
        ("", used["data"], protocol["data"] | published["datasets"][summary.name]["data"]),
        ("spade.", used["spade"], protocol["spade"]),
        *(
            (f"{name}.", used["models"][name], wanted | {"reranked": False})
            for name, wanted in protocol["models"].items()
            if name in used["models"]
        ),
    ]
    found = [
        f"{prefix}{key} is {actual.get(key)}, not {value}"
        for prefix, actual, wanted in sections
        for key, value in wanted.items()
        if actual.get(key) != value
    ]
    data, sizes = used["data"], summary.sizes.to_dict("records")
    raw = next((row for row in sizes if row["step"] == "raw"), {})
    if not is_official(raw, data.get("raw_counts"), data.get("verified", False)):
        found.append("the data differ from the official files")
    return found


def tolerance(published: str, seeds: pd.DataFrame) -> float:
    rounding = 0.5 * 10.0 ** int(Decimal(published).as_tuple().exponent)
    spread = np.nanmax([0, np.sqrt((seeds.standard_error**2).mean()), seeds.value.std()])
    return rounding + 2 * spread * np.sqrt(1 + 1 / len(seeds))


def _cells(published: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for dataset, entry in published["datasets"].items():
        for metric, cells in entry["cells"].items():
            for ours in ("spade", "spade_fitted") if metric == "spade" else (metric,):
                yield from ((dataset, algorithm, ours, text) for algorithm, text in cells.items())


def reproduction_table(
    published: Mapping[str, Any],
    summaries: Mapping[str, Summary],
    departed: Mapping[str, list[str]],
) -> pd.DataFrame:
    k, rows = published["k"], []
    for dataset, algorithm, metric, text in _cells(published):
        comparison = summaries[dataset].comparison if dataset in summaries else None
        estimate = comparison.estimate(algorithm, metric, k) if comparison else None
        if not comparison or not estimate:
            verdict = NOT_RUN
        elif departed[dataset]:
            verdict = NO_VERDICT
        elif metric in published["not_comparable"]:
            verdict = "not comparable"
        else:
            seeds = comparison.seeds
            seeds = seeds[
                (seeds.algorithm == algorithm) & (seeds.metric == metric) & (seeds.k == k)
            ]
            close = abs(estimate.value - float(text)) <= tolerance(text, seeds)
            verdict = AGREES if close else DIFFERS
            if metric == "spade_fitted" and dataset in published["fitted_on"]:
                verdict += FITTED_HERE
        rows.append((dataset, algorithm, metric, text, *(estimate or [np.nan] * 3), verdict))
    return pd.DataFrame(rows, columns=COLUMNS)
