from pathlib import Path

import pandas as pd
import yaml

from spade_eval.atomic import write_text
from spade_eval.core.objects import read_object
from spade_eval.paper.verdicts import compare_with_paper
from spade_eval.report.document import read_section
from spade_eval.report.html import page
from spade_eval.report.sections import dataset_section, provenance_section
from spade_eval.report.tables import write_tables_of
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    params, tables = job.params, job.stage / "tables"
    published = yaml.safe_load(Path(params.files[0]).read_bytes())
    summaries = {summary.name: summary for summary in map(read_object, job.input.summaries)}
    cases = {Path(path).parent.name: read_object(path)[0] for path in job.input.cases}
    ablation = pd.concat(map(read_object, job.input.ablation))
    lead, details = compare_with_paper(
        published,
        summaries,
        params.used,
        ablation,
        cases,
        params.missing,
        tables,
        job.stage / "figures",
    )
    notes = list(params.missing.values())
    write_tables_of(tables, list(summaries.values()), notes)
    pictures = [read_section(Path(path).parent).blocks for path in job.input.figures]
    sections = [dataset_section(*pair) for pair in zip(summaries.values(), pictures, strict=True)]
    sections = [lead, *sections, *details] if lead.findings else [*sections, details[1]]
    sections += [read_section(Path(path).parent) for path in job.input.studies]
    sections.append(provenance_section(list(summaries.values()), params.settings))
    title = "SPADE report: " + ", ".join(summary.label for summary in summaries.values())
    write_text(tables / "findings.txt", "\n".join(f for s in sections for f in s.findings))
    write_text(job.output.report, page(title, sections, notes))
