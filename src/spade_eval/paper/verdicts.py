"""The whole comparison with the paper: its files, and its sections of the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from spade_eval.analysis.summary import Summary
from spade_eval.paper.claims import COLUMNS as CLAIM_COLUMNS
from spade_eval.paper.claims import claims_table
from spade_eval.paper.headline import draw_agreement, headline_frame, headline_table, other_values
from spade_eval.paper.nearest import nearest_sentences
from spade_eval.paper.opening import lead_findings
from spade_eval.paper.reproduction import COLUMNS, departures, reproduction_table, tuning_departures
from spade_eval.paper.sections import cells_section, claims_section
from spade_eval.records.atomic import write_text
from spade_eval.report.document import Section
from spade_eval.report.markup import latex, markdown, write_csv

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
    claims = claims_table(
        published,
        {name: summary.comparison for name, summary in summaries.items()},
        dict(list(ablation.groupby("dataset"))),
        cases,
        departed,
        missing,
        {name: used[name]["models"] for name in summaries},
    )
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
    return lead, [
        cells_section(reproduction, published),
        claims_section(claims, ablation, list(summaries)),
    ]
