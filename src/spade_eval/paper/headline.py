"""The top of the paper's report: its table, its figure, and in sentences what comes back."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import FormatStrFormatter, NullLocator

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
from spade_eval.report.document import Cell, Picture, Table, cells, listing, number
from spade_eval.report.style import FIXED, Frame, Style, panels, picture
from spade_eval.runtime.messages import Message

PUBLISHED = "published"
SHOWN = {DEFINED: "as defined", SWAPPED: "swapped (control)"}
SHOWN_MODELS = {
    EASE: "EASE",
    TUNED_EASE: "Tuned EASE",
    "popularity": "Popularity",
    "random": "Random",
}
COLUMNS = {
    **{(algorithm, DEFINED): name for algorithm, name in SHOWN_MODELS.items()},
    ("random", "primitivity"): "Random Primitivity",
}
SHOWN_METRICS = {
    "ndcg": "NDCG",
    "novelty": "Novelty",
    "primitivity": "Primitivity",
    "cooccurrence": "Co-occurrence",
}
COLOURS = {name: colour for name, (colour, _) in FIXED.items()}
MARKERS = "os^Dv"
CONTROL = (
    "Swapped is a control, not SPADE: each user's hits are measured on another user's plane. We "
    "have not seen the authors' code, and do not claim that it does this, or that the paper is "
    "wrong."
)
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


def _lines(table: pd.DataFrame) -> list[tuple[str, str, list[Any]]]:
    """Data set, kind of line, and for each column its row of `table`, or None for a gap."""
    rows = {(r.dataset, r.algorithm, r.metric): r for r in table.itertuples()}
    lines = []
    for dataset in table.dataset.unique():
        # The paper has one EASE, and the control changes no metric but SPADE.
        stated = [None if a == TUNED_EASE else rows.get((dataset, a, m)) for a, m in COLUMNS]
        defined = [rows.get((dataset, *column)) for column in COLUMNS]
        swapped = [rows.get((dataset, a, SWAPPED)) if m == DEFINED else None for a, m in COLUMNS]
        kinds = zip((PUBLISHED, *SHOWN.values()), (stated, defined, swapped), strict=True)
        lines += [(dataset, kind, own) for kind, own in kinds]
    return lines


def headline_frame(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's table as numbers, from a `reproduction_table`."""
    rows, names = [], ["_".join(column) for column in COLUMNS]
    for dataset, kind, own in _lines(table):
        values = [r and (float(r.published) if kind == PUBLISHED else r.value) for r in own]
        withheld = [n for n, r in zip(names, own, strict=True) if r and r.verdict == NO_VERDICT]
        rows.append([dataset, kind, *values, "" if kind == PUBLISHED else " ".join(withheld)])
    return pd.DataFrame(rows, columns=["dataset", "reading", *names, "no_verdict"])


def _cell(row: Any, kind: str = "") -> Cell:
    if row is None or kind == PUBLISHED:
        return Cell(row.published if row else "")
    if row.outcome == NOT_RUN:
        return Cell(NOT_RUN)
    if row.outcome == NO_VERDICT:
        return Cell(number(row.value), mark="x")
    # A control that agrees, or a value that guided a choice, is no success, and is not in bold.
    is_success = row.outcome == AGREES and not row.reservation and row.metric != SWAPPED
    return Cell(f"{number(row.value)} {row.outcome}", bold=is_success)


def headline_table(
    table: pd.DataFrame, published: Mapping[str, Any], withheld: Mapping[str, list[str]]
) -> Table:
    """The paper's table for print. `withheld` says why a data set's cells have no verdict."""
    ran = set(table.dataset[table.verdict != NOT_RUN])
    rows = [
        cells(titles(published, [name] * (kind == PUBLISHED)), kind, *(_cell(r, kind) for r in own))
        for name, kind, own in _lines(table)
        if kind == PUBLISHED or name in ran
    ]
    notes = [
        "A value agrees if it is as near to the published one as another draw of the users would "
        "be. It is not known whether the paper tuned EASE, so both forms are given.",
        CONTROL,
    ]
    notes += [
        f"On {titles(published, [name])}, values marked x get no verdict: {'; '.join(reasons)}."
        for name, reasons in withheld.items()
        if reasons and name in ran
    ]
    if absent := titles(published, set(table.dataset) - ran):
        notes.append(f"This run has no values for {absent}.")
    caption = (
        f"SPADE of each model, and Random's Primitivity, at K = {published['k']}: the paper's "
        "values, and this run's means over seeds."
    )
    return Table(caption, ["Data set", "Values", *COLUMNS.values()], rows, 2, notes)


def other_values(table: pd.DataFrame, published: Mapping[str, Any]) -> list[Table]:
    """The published values that have no place in the paper's table, if any was run."""
    rows = []
    for r in table[~table.metric.isin(READINGS) & (table.outcome != NOT_RUN)].itertuples():
        if (r.algorithm, r.metric) not in COLUMNS:
            model, metric = SHOWN_MODELS[r.algorithm], SHOWN_METRICS[r.metric]
            rows.append(cells(titles(published, [r.dataset]), model, metric, r.published, _cell(r)))
    header = ["Data set", "Model", "Metric", "Published", "This run"]
    return [Table("The other published values.", header, rows, 3)] if rows else []


def _plot(
    axes: Any, rows: pd.DataFrame, limits: tuple[float, float], markers: dict[str, str]
) -> None:
    axes.plot(limits, limits, color="#999999", linewidth=0.8, label="diagonal")
    for r in rows.itertuples():
        x, colour = float(r.published), COLOURS[r.algorithm]
        axes.vlines(x, max(r.ci_low, limits[0]), r.ci_high, color=colour, linewidth=1)
        face = "white" if r.verdict == NO_VERDICT else colour
        look = {"color": colour, "markersize": 6, "markerfacecolor": face}
        axes.plot(x, r.value, markers[r.dataset], label=f"{r.dataset} {r.algorithm}", **look)
    if rows.empty:
        axes.text(0.3, 0.75, NOT_RUN, ha="center", transform=axes.transAxes)
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    axes.set(xlabel="Published SPADE", ylabel="This run")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator())


def draw_agreement(path: Path, table: pd.DataFrame, published: Mapping[str, Any]) -> Picture:
    """A panel for SPADE and one for the control, with a point for each value that is above 0."""
    stated = table[table.metric.isin(SHOWN)]
    rows = stated[stated.value > 0]
    values = [*stated.published.astype(float), *rows.value]
    limits = min(values) / 1.8, max(values) * 1.8
    markers = dict(zip(published["datasets"], MARKERS, strict=False))
    legend: dict[str, Style] = {
        name: {"color": COLOURS[model], "linewidth": 5}
        for model, name in SHOWN_MODELS.items()
        if model in set(rows.algorithm)
    }
    black = {"color": "black", "linestyle": "none"}
    legend |= {
        titles(published, [n]): black | {"marker": markers[n]} for n in rows.dataset.unique()
    }
    if np.any(rows.verdict == NO_VERDICT):
        legend["Hollow: no verdict"] = black | {"marker": "o", "fillstyle": "none"}
    headings = {DEFINED: "SPADE as defined", SWAPPED: "Control: another user's plane"}
    with panels(path, "", 2, legend, frame=Frame(3.6, 3.63)) as grid:
        for axes, (metric, heading) in zip(grid, headings.items(), strict=True):
            _plot(axes, rows[rows.metric == metric], limits, markers)
            axes.set_title(heading)
    caption = (
        "Published SPADE against this run's, on log axes. A point on the diagonal matches the "
        "paper. Bars are 95% intervals. The second panel shows a control, not SPADE."
    )
    if np.any(table.value[table.metric.isin(SHOWN)] == 0):
        caption += " Values of 0 cannot be drawn on these axes."
    return picture(path, caption)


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
