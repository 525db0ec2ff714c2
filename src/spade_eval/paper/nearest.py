"""Which reading of SPADE lies nearest to the published values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from spade_eval.paper.reproduction import (
    DEFINED,
    EASE,
    FITTED,
    READINGS,
    SWAPPED,
    TUNED_EASE,
    judged,
    rounding,
)
from spade_eval.report.document import listing

NAMES = {
    DEFINED: "SPADE as defined",
    FITTED: "a variant fitted to the paper's numbers (spade_fitted)",
    SWAPPED: "a control that measures hits on another user's plane (spade_swapped)",
}
SHORT_NAMES = {DEFINED: NAMES[DEFINED], SWAPPED: "the control"}
CLOSE = 1.5
RULE = (
    "How far a metric lies from the published SPADE is the geometric mean, over the values that "
    "have a verdict, of the larger value divided by the smaller. Each metric takes tuned or "
    f"untuned EASE, whichever is nearer. A factor of at most {CLOSE} is called close."
)


class Gap(NamedTuple):
    factor: float
    with_tuned_ease: bool


def gaps(table: pd.DataFrame) -> dict[str, Gap]:
    """Each reading's distance by RULE, nearest first, from rows of a `reproduction_table`."""
    rows = judged(table[table.metric.isin(READINGS)])
    # A value of 0 has no ratio; it counts as the largest value that the paper would print as 0.
    ours = np.maximum(rows.value, rows.published.map(rounding).astype(float))
    rows = rows.assign(
        gap=np.abs(np.log(ours / rows.published.astype(float))),
        model=rows.algorithm.replace(TUNED_EASE, EASE),
    )
    options = {
        (reading, tuned): own[own.algorithm != (EASE if tuned else TUNED_EASE)]
        .set_index(["dataset", "model"])
        .gap
        for reading, own in rows.groupby("metric")
        for tuned in (False, True)
    }
    if not options:
        return {}
    # Readings are compared on the same cells, so that none gains by lacking a hard one.
    cells = pd.concat(options, axis=1)
    means = cells.loc[:, cells.count() == cells.count().max()].dropna().mean().dropna()
    found: dict[str, Gap] = {}
    for (reading, tuned), mean in means.sort_values(kind="stable").items():
        found.setdefault(reading, Gap(float(np.exp(mean)), bool(tuned)))
    return found


def titles(published: Mapping[str, Any], names: Any) -> str:
    """The paper's data sets among `names`, as running text."""
    return listing([e["title"] for name, e in published["datasets"].items() if name in list(names)])


def _verdict(found: Mapping[str, Gap]) -> str:
    (reading, gap), *rest = found.items()
    how = f"on average a factor of {gap.factor:.2f} apart"
    how += " with tuned EASE" if gap.with_tuned_ease else ""
    beside = [f"{other.factor:.2f} for {SHORT_NAMES[r]}" for r, other in rest if r in SHORT_NAMES]
    how += f", against {listing(beside)}" if beside else ""
    how += "" if SWAPPED in found else " (the control was not run throughout)"
    if gap.factor > CLOSE:
        return f"are close to nothing that we computed, and nearest to {NAMES[reading]}, {how}"
    return f"lie nearest to {NAMES[reading]}, {how}"


def nearest_sentences(table: pd.DataFrame, published: Mapping[str, Any]) -> list[str]:
    """Apart for the data sets on which the variant and the control were found, and the others."""
    found_on, rows = published["fitted_on"], judged(table[table.metric.isin(READINGS)])
    seen, unseen = rows[rows.dataset.isin(found_on)], rows[~rows.dataset.isin(found_on)]
    sentences = []
    if found := gaps(seen):
        sentences += [
            f"On {titles(published, seen.dataset)}, the published SPADE values {_verdict(found)}.",
            "We chose the control and the fitted variant by looking at those values, so only other "
            "data sets can test them.",
        ]
    if found := gaps(unseen):
        where = f"On {titles(published, unseen.dataset)}, which we had not looked at"
        return [*sentences, f"{where}, the published SPADE values {_verdict(found)}."]
    others = titles(published, set(published["datasets"]) - set(found_on))
    return [*sentences, f"This run gives no verdict on {others}."]
