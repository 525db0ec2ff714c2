"""The tables and the page that cover all the data sets of a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from spade_eval.analysis.summary import exit_status
from spade_eval.core.objects import read_object
from spade_eval.paper.verdicts import compare_with_paper
from spade_eval.records.atomic import write_json, write_text
from spade_eval.report.document import read_section
from spade_eval.report.files import write_tables_of
from spade_eval.report.markup import latex, markdown
from spade_eval.report.publication import datasets_table
from spade_eval.report.sections import provenance_section, report_page
from spade_eval.report.terminal import closing_lines
from spade_eval.runtime.messages import Message
from spade_eval.workflow.console import REPORT_STATUS


def write_report(
    folder: Path,
    inputs: Mapping[str, Any],
    settings: Mapping[str, Any],
    used: Mapping[str, Any],
    missing: Mapping[str, str],
) -> None:
    """From the inputs and params of the rule html_report."""
    tables = folder / "tables"
    warnings = [Message("missing-from-report", why, name=name) for name, why in missing.items()]
    summaries = list(map(read_object, inputs["summaries"]))
    across = [datasets_table(summaries)]
    across[0].notes.extend(warnings)
    write_text(tables / "datasets.md", markdown(across))
    write_text(tables / "datasets.tex", latex(across))
    table, (cells, claims) = compare_with_paper(
        yaml.safe_load(Path(inputs["published"]).read_bytes()),
        {summary.name: summary for summary in summaries},
        used,
        pd.concat(map(read_object, inputs["ablation"])),
        {Path(path).parent.name: read_object(path)[0] for path in inputs["cases"]},
        missing,
        tables,
        folder / "figures",
    )
    # The paper's table has findings only where one of its data sets was run.
    lead, folded = (table, [cells, claims]) if table.findings else (None, [claims])
    folded += [read_section(Path(path).parent) for path in inputs["studies"]]
    found = [finding for section in (table, *folded) for finding in section.findings]
    write_tables_of(tables, summaries, warnings, found)
    page = report_page(
        "SPADE report: " + ", ".join(summary.label for summary in summaries),
        summaries,
        [read_section(Path(path).parent).blocks for path in inputs["figures"]],
        lead=lead,
        folded=[*folded, provenance_section(summaries, settings)],
        warnings=warnings,
    )
    write_text(folder / "report.html", page)
    write_text(tables / "findings.txt", closing_lines(summaries, lead, warnings) + "\n")
    write_json(folder / REPORT_STATUS, {"exit_status": exit_status(summaries)})
