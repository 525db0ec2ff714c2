"""The report's sections on what reproduces."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from spade_eval.analysis.summary import display_name
from spade_eval.paper import nearest
from spade_eval.paper.ablation import MAX_USERS
from spade_eval.paper.claims import (
    CLAIMS,
    COVERAGE,
    NOT_APPLICABLE,
    RULES,
)
from spade_eval.paper.nearest import titles
from spade_eval.paper.reproduction import (
    AGREES,
    NOT_RUN,
    RULE,
)
from spade_eval.report.document import Block, Cell, Section, Table, cells, number

Blocks = list[Block]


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
            Cell(number(r.value), detail=f"{number(r.ci_low)} to {number(r.ci_high)}"),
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
    blocks: Blocks = [readings, RULE, nearest.RULE, caveat]
    blocks.append(Table(caption, header, rows, 4, notes) if rows else "None of them was run.")
    return Section("All published values", blocks)


def claims_section(claims: pd.DataFrame, ablation: pd.DataFrame, ran: Collection[str]) -> Section:
    """Each claim on the data sets in `ran`, even where it could not be judged."""
    blocks: Blocks = [COVERAGE]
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
