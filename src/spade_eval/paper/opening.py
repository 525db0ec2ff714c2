"""The paper's report in sentences: what comes back, and which reading of SPADE lies nearest."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from spade_eval.paper.headline import SHOWN_METRICS, SHOWN_MODELS
from spade_eval.paper.reproduction import (
    AGREES,
    DEFINED,
    DIFFERS,
    EASE,
    FITTED,
    NO_VERDICT,
    NOT_RUN,
    OUTCOMES,
    READINGS,
    SWAPPED,
    TUNED_EASE,
    UNDECIDED,
    rounding,
    titles,
    with_outcome,
)
from spade_eval.report.document import listing
from spade_eval.runtime.messages import Message

NAMES = {
    DEFINED: "SPADE as defined",
    FITTED: "a variant fitted to the paper's numbers (spade_fitted)",
    SWAPPED: "a control that measures hits on another user's plane (spade_swapped)",
}
SHORT_NAMES = {DEFINED: NAMES[DEFINED], SWAPPED: "the control"}
LIMITS = (
    " We know the paper only from two summaries, without its equations, so our reading of it may "
    "be what differs. The control in the table below, which measures SPADE wrongly on purpose, was "
    "picked after several hundred other readings."
)
CLOSE = 1.5
NEAREST_RULE = (
    "How far a metric lies from the published SPADE is the geometric mean, over the values that "
    "have a verdict, of the larger value divided by the smaller. Each metric takes tuned or "
    f"untuned EASE, whichever is nearer. A factor of at most {CLOSE} is called close."
)


def lead_findings(
    table: pd.DataFrame, claims: pd.DataFrame, published: Mapping[str, Any], ran: Mapping[str, int]
) -> list[Message]:
    """From a `reproduction_table` and a `claims_table`. `ran` counts each data set's seeds."""
    if not ran:
        return []
    rows = with_outcome(table[~table.metric.isin([FITTED, SWAPPED])])
    rows = rows.assign(model=rows.algorithm.replace(TUNED_EASE, EASE))
    claim = _first_claim(claims, published, ran)
    if rows.empty:
        return [
            Message("paper-no-verdict", "No published value gets a verdict in this run."),
            claim,
        ]
    # A published value comes back if either form of EASE agrees with it.
    best = rows.sort_values("outcome", key=lambda own: own.map(OUTCOMES.index), kind="stable")
    best = best.drop_duplicates(["dataset", "model", "metric"]).sort_index()
    named = {outcome: _values(best, rows, outcome, published) for outcome in OUTCOMES}
    open_ = named[UNDECIDED] and f" Undecided, as our seeds disagree: {named[UNDECIDED]}."
    few = " With one seed, a value near the published one can get either verdict by chance."
    good = f"Reproduced from the paper: {named[AGREES] or 'none of its values'}."
    bad = f"Not reproduced: {named[DIFFERS] or 'nothing'}.{open_}" + few * (1 in ran.values())
    bad += LIMITS * bool(named[DIFFERS])
    columns = ["dataset", "algorithm", "metric", "value", "published"]
    cells = {one: best.loc[best.outcome == one, columns].to_dict("records") for one in OUTCOMES}
    return [
        Message("paper-reproduced", good, agrees=cells[AGREES]),
        Message("paper-not-reproduced", bad, differs=cells[DIFFERS], undecided=cells[UNDECIDED]),
        claim,
    ]


def _values(
    best: pd.DataFrame, rows: pd.DataFrame, outcome: str, published: Mapping[str, Any]
) -> str:
    """The published values with this outcome. `best` has one of `rows` for each."""
    own = best[best.outcome == outcome]
    spade, phrases = own[own.metric == DEFINED], []
    if len(spade) > 1:
        total = (best.metric == DEFINED).sum()
        count = f"all {total}" if len(spade) == total else f"{len(spade)} of the {total}"
        forms = rows.merge(spade[["dataset", "model", "metric"]])
        gap = _factors(forms) if outcome == DIFFERS else ""
        phrases.append(f"{count} SPADE values on {titles(published, spade.dataset)}{gap}")
        own = own.drop(spade.index)
    for (metric, algorithm, reservation), part in own.groupby(
        ["metric", "algorithm", "reservation"]
    ):
        one = part.iloc[0]
        details = [_beside(one.value, one.published)] * (len(part) == 1)
        details += ["which guided how we read these data"] * bool(reservation)
        name = f"{SHOWN_MODELS[algorithm]}'s {SHOWN_METRICS.get(metric, 'SPADE')}"
        aside = f" ({', '.join(details)})" if details else ""
        phrases.append(f"{name} on {titles(published, part.dataset)}{aside}")
    return "; ".join(phrases)


def _beside(value: float, published: str) -> str:
    return f"{value:.{max(3, len(published.partition('.')[2]))}f} here, {published} in the paper"


def _factors(rows: pd.DataFrame) -> str:
    factors = rows.published.astype(float) / rows.value
    if not (rows.value > 0).all() or factors.min() <= 1:
        return ""
    ends = dict.fromkeys(f"{factor:.1f}" for factor in (factors.min(), factors.max()))
    return f", which are {' to '.join(ends)} times as high in the paper as here"


def _first_claim(
    claims: pd.DataFrame, published: Mapping[str, Any], ran: Collection[str]
) -> Message:
    own = claims[(claims.claim == 1) & (claims.reading == DEFINED) & claims.name.isin(list(ran))]
    verbs = {NOT_RUN: "was not tested", NO_VERDICT: "gets no verdict"}
    found = [
        f"{verbs.get(verdict, verdict.replace(UNDECIDED, f'is {UNDECIDED}'))} on "
        + titles(published, part["name"])
        for verdict, part in own.groupby("verdict", sort=False)
    ]
    text = f"The paper's claim that Random and Popularity have the lowest SPADE {listing(found)}."
    return Message("paper-first-claim", text, verdicts=dict(own[["name", "verdict"]].values))


class Gap(NamedTuple):
    factor: float
    with_tuned_ease: bool


def gaps(table: pd.DataFrame) -> dict[str, Gap]:
    """Each reading's distance by NEAREST_RULE, nearest first, from a `reproduction_table`."""
    rows = with_outcome(table[table.metric.isin(READINGS)])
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
    found_on, rows = published["fitted_on"], with_outcome(table[table.metric.isin(READINGS)])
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
