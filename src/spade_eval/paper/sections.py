"""The report's sections on what reproduces."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from spade_eval.paper.claims import CLAIMS, COVERAGE, RULES
from spade_eval.paper.reproduction import AGREES, DIFFERS, FITTED_HERE, NOT_RUN, RULE
from spade_eval.report.document import Cell, Picture, Section, Table, cells, listing, number


def reproduction_section(
    table: pd.DataFrame, published: Mapping[str, Any], departed: Mapping[str, list[str]]
) -> Section:
    fitted_on = listing(published["fitted_on"])
    fitted = (
        "spade_fitted departs from the stated definition in two ways: it counts popularity and "
        "co-occurrence on the test users' histories, and it sums over hits where SPADE averages. "
        f"It was chosen by looking at the published values for {fitted_on}, so agreement there "
        "confirms nothing, and only the other data sets can test it."
    )
    rows = [
        cells(
            *(
                r.dataset,
                r.algorithm,
                r.metric,
                Cell(r.verdict, bold=r.verdict == AGREES),
                r.published,
            ),
            Cell(number(r.value), detail=f"{number(r.ci_low)} to {number(r.ci_high)}"),
        )
        for r in table[table.verdict != NOT_RUN].itertuples()
    ]
    header = ["Data set", "Model", "Metric", "Verdict", "Published", "This run"]
    caption = f"Published cells at K = {published['k']}, beside this run's value and 95% interval."
    blocks: list[str | Table | Picture] = [RULE, fitted]
    if rows:
        blocks.append(Table(caption, header, rows, 4))
        blocks.append(
            "The paper is known here from a summary, without its "
            "equations or code, so a difference "
            "may lie in that summary or in this reading of it."
        )
    return Section("Published values", blocks, _reproduction_findings(table, departed))


def _reproduction_findings(table: pd.DataFrame, departed: Mapping[str, list[str]]) -> list[str]:
    judged = table[table.verdict.str.startswith((AGREES, DIFFERS))]
    kinds = {
        "SPADE cells agree with SPADE as defined": judged.metric == "spade",
        "agree with spade_fitted, a variant fitted to the paper's numbers": judged.metric
        == "spade_fitted",
        "cells of other metrics agree": ~judged.metric.str.startswith("spade"),
    }
    counts = [
        f"{judged[rows].verdict.str.startswith(AGREES).sum()} of {rows.sum()} {words}"
        for words, rows in kinds.items()
        if rows.any()
    ]
    findings = [f"Of the published values, {'; '.join(counts)}."] if counts else []
    if fitted := int((judged.verdict == AGREES + FITTED_HERE).sum()):
        findings[0] += (
            f" {fitted} of the spade_fitted agreements are on data that it was fitted to."
        )
    ease = judged[(judged.metric == "spade") & (judged.algorithm == "ease") & (judged.value > 0)]
    ratios = [
        f"{float(r.published) / r.value:.1f} times ours on {r.dataset}" for r in ease.itertuples()
    ]
    if ratios:
        findings.append(f"The published SPADE of EASE is {listing(ratios)}.")
    findings += [
        f"{dataset} gets no verdict against the paper: {'; '.join(reasons)}."
        for dataset, reasons in departed.items()
        if reasons
    ]
    if absent := [
        name
        for name, rows in table.groupby("dataset", sort=False)
        if (rows.verdict == NOT_RUN).all()
    ]:
        findings.append(f"Not run, and so not compared with the paper: {listing(absent)}.")
    return findings


def claims_section(claims: pd.DataFrame, ablation: pd.DataFrame) -> Section:
    blocks: list[str | Table | Picture] = [COVERAGE]
    findings = []
    shown = claims.dataset.isin(ablation.dataset) & (claims.verdict != "not applicable")
    for claim, rows in claims[shown].groupby("claim"):
        table = [
            cells(r.dataset, Cell(r.verdict, bold=True), r.evidence) for r in rows.itertuples()
        ]
        caption = f"Claim {claim}: {CLAIMS[claim]}"
        blocks.append(Table(caption, ["Data set", "Verdict", "Evidence"], table, 3, [RULES[claim]]))
        verdicts = [
            f"{v} on {listing(list(own.dataset))}" for v, own in rows.groupby("verdict", sort=False)
        ]
        findings.append(f"{caption} Verdict: {'; '.join(verdicts)}.")
    mean = ablation.groupby(["dataset", "similarity"], sort=False).mean().reset_index()
    table = [
        cells(r.dataset, r.similarity, f"{r.correlation:+.3f}", f"{r.front_size:.1f}")
        for r in mean.itertuples()
    ]
    header = ["Data set", "Similarity", "Correlation with popularity", "Points on the front"]
    blocks.append(Table("The similarity ablation: means over users and seeds.", header, table, 2))
    return Section("The paper's claims", blocks, findings)
