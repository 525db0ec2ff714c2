"""The whole comparison with the paper: its files, and its sections of the report."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from spade_eval.analysis.summary import Summary, display_name
from spade_eval.paper.ablation import MAX_USERS
from spade_eval.paper.claims import CLAIMS, COVERAGE, NOT_APPLICABLE, RULES, claims_table
from spade_eval.paper.claims import COLUMNS as CLAIM_COLUMNS
from spade_eval.paper.headline import (
    NEAREST_RULE,
    draw_agreement,
    headline_frame,
    headline_table,
    lead_findings,
    nearest_sentences,
    other_values,
)
from spade_eval.paper.reproduction import (
    AGREES,
    COLUMNS,
    NOT_RUN,
    RULE,
    departures,
    reproduction_table,
    titles,
    tuning_departures,
)
from spade_eval.records.atomic import write_text
from spade_eval.report.document import Block, Cell, Section, Table, cells
from spade_eval.report.markup import latex, markdown, write_csv
from spade_eval.report.tables import estimate_cell

TABLE, FIGURE = "paper_table", "published-vs-ours"
ABLATION_COLUMNS = ["dataset", "seed", "similarity", "correlation", "front_size"]


def compare_with_paper(
    published: Mapping[str, Any],
    summaries: Mapping[str, Summary],
    used: Mapping[str, Mapping[str, Any]],
    ablation: pd.DataFrame,
    cases: Mapping[str, pd.DataFrame],
    missing: Mapping[str, str],
    tables: Path,
    figures: Path,
) -> tuple[Section, list[Section]]:
    """Write the comparison into the two folders, and return its lead section and its details.

    `published` is config/published.yaml. The other mappings are by data set: `used` holds the
    resolved settings, and `missing` says why a data set has no summary. Only the lead section has
    findings, and only if one of the paper's data sets was run.
    """
    ran = [name for name in published["datasets"] if name in summaries]
    departed = {name: departures(summaries[name], used[name], published) for name in ran}
    retuned = {name: tuning_departures(used[name], published) for name in ran}
    reproduction = reproduction_table(published, summaries, departed, retuned)
    ablation = ablation.reindex(columns=ABLATION_COLUMNS)
    comparisons = {name: summary.comparison for name, summary in summaries.items()}
    ablations = dict(list(ablation.groupby("dataset")))
    models = {name: used[name]["models"] for name in summaries}
    claims = claims_table(published, comparisons, ablations, cases, departed, missing, models)
    table = headline_table(reproduction, published, {n: departed[n] + retuned[n] for n in ran})
    write_csv(tables / "reproduction.csv", reproduction[COLUMNS])
    write_csv(tables / "claims.csv", claims[CLAIM_COLUMNS])
    write_csv(tables / "ablation.csv", ablation)
    write_csv(tables / f"{TABLE}.csv", headline_frame(reproduction))
    write_text(tables / f"{TABLE}.md", markdown([table]))
    write_text(tables / f"{TABLE}.tex", latex([table]))
    figure = [draw_agreement(figures / FIGURE, reproduction, published)] if ran else []
    # The reasons can name local folders, so they stay out of the table that goes into papers.
    reasons = [
        f"{entry['title']} is missing: {missing[name]}"
        for name, entry in published["datasets"].items()
        if name in missing
    ]
    findings = lead_findings(
        reproduction, claims, published, {n: summaries[n].n_seeds for n in ran}
    )
    nearest = " ".join(nearest_sentences(reproduction, published))
    others = other_values(reproduction, published)
    lead = Section("The paper's table", [table, *others, *reasons, nearest, *figure], findings)
    on_claims = claims_section(claims, ablation, list(summaries))
    return lead, [cells_section(reproduction, published), on_claims]


def cells_section(table: pd.DataFrame, published: Mapping[str, Any]) -> Section:
    """Every published cell that was run, with its verdict."""
    readings = (
        "spade is the stated definition. spade_fitted departs from it in two ways: it counts "
        "popularity and co-occurrence on the test users' histories, and it sums over hits where "
        "SPADE averages. spade_swapped is a control that measures each user's hits on another "
        "user's plane. Both were chosen by looking at the published values for "
        f"{titles(published, published['fitted_on'])}, so agreement there confirms nothing, and "
        "only the other data sets can test them."
    )
    caveat = (
        "The paper is known here from summaries, without its equations or code, so a difference "
        "may lie in them or in our reading of them."
    )
    rows = [
        cells(
            *(titles(published, [r.dataset]), display_name(r.algorithm), r.metric),
            *(Cell(r.verdict, bold=r.verdict == AGREES), r.published),
            estimate_cell(r.metric, r.value, r.ci_low, r.ci_high),
        )
        for r in table[table.verdict != NOT_RUN].itertuples()
    ]
    header = ["Data set", "Model", "Metric", "Verdict", "Published", "This run"]
    caption = f"Published values at K = {published['k']}, beside this run's value."
    notes = [
        entry["note"]
        for name, entry in published["datasets"].items()
        if "note" in entry and (table.verdict[table.dataset == name] != NOT_RUN).any()
    ]
    blocks: list[Block] = [readings, RULE, NEAREST_RULE, caveat]
    blocks.append(Table(caption, header, rows, 4, notes) if rows else "None of them was run.")
    return Section("All published values", blocks)


def claims_section(claims: pd.DataFrame, ablation: pd.DataFrame, ran: Collection[str]) -> Section:
    """Each claim on the data sets in `ran`, even where it could not be judged."""
    blocks: list[Block] = [COVERAGE]
    shown = claims.name.isin(list(ran)) & (claims.verdict != NOT_APPLICABLE)
    for claim, rows in claims[shown].groupby("claim"):
        table = [
            cells(r.dataset, Cell(r.verdict, bold=True), r.evidence) for r in rows.itertuples()
        ]
        caption = f"Claim {claim}: {CLAIMS[claim]}"
        blocks.append(Table(caption, ["Data set", "Verdict", "Evidence"], table, 3, [RULES[claim]]))
    if len(ablation):
        by_kind = ablation.groupby(["dataset", "similarity"], sort=False)
        table = [
            cells(r.dataset, r.similarity, f"{r.correlation:+.3f}", f"{r.front_size:.1f}")
            for r in by_kind[["correlation", "front_size"]].mean().reset_index().itertuples()
        ]
        header = ["Data set", "Similarity", "Correlation with popularity", "Points on the front"]
        caption = (
            f"The similarity ablation: means over seeds and up to {MAX_USERS:,} users in each."
        )
        blocks.append(Table(caption, header, table, 2))
    return Section("The paper's claims", blocks)
