"""The first sentences of the paper's report: what comes back, and what does not."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from spade_eval.paper.headline import SHOWN_METRICS, SHOWN_MODELS
from spade_eval.paper.nearest import titles
from spade_eval.paper.reproduction import (
    AGREES,
    DEFINED,
    DIFFERS,
    EASE,
    FITTED,
    JUDGED,
    NO_VERDICT,
    NOT_RUN,
    SWAPPED,
    TUNED_EASE,
    UNDECIDED,
    judged,
)
from spade_eval.report.document import listing
from spade_eval.runtime.messages import Message


def lead_findings(
    table: pd.DataFrame, claims: pd.DataFrame, published: Mapping[str, Any], ran: Mapping[str, int]
) -> list[Message]:
    """From a `reproduction_table` and a `claims_table`. `ran` counts each data set's seeds."""
    if not ran:
        return []
    rows = judged(table[~table.metric.isin([FITTED, SWAPPED])])
    rows = rows.assign(model=rows.algorithm.replace(TUNED_EASE, EASE))
    claim = _first_claim(claims, published, ran)
    if rows.empty:
        return [
            Message("paper-no-verdict", "No published value gets a verdict in this run."),
            claim,
        ]
    # A published value comes back if either form of EASE agrees with it.
    best = rows.sort_values("outcome", key=lambda own: own.map(JUDGED.index), kind="stable")
    best = best.drop_duplicates(["dataset", "model", "metric"]).sort_index()
    named = {outcome: _values(best, rows, outcome, published) for outcome in JUDGED}
    open_ = named[UNDECIDED] and f" Undecided, as our seeds disagree: {named[UNDECIDED]}."
    few = " With one seed, a value near the published one can get either verdict by chance."
    good = f"Reproduced from the paper: {named[AGREES] or 'none of its values'}."
    bad = f"Not reproduced: {named[DIFFERS] or 'nothing'}.{open_}" + few * (1 in ran.values())
    columns = ["dataset", "algorithm", "metric", "value", "published"]
    cells = {one: best.loc[best.outcome == one, columns].to_dict("records") for one in JUDGED}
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
