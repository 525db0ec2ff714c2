from dataclasses import replace
from pathlib import Path

import pandas as pd
import yaml

from spade_eval.atomic import write_text
from spade_eval.core.objects import read_object
from spade_eval.paper.claims import claims_table
from spade_eval.paper.reproduction import departures, reproduction_table
from spade_eval.paper.sections import claims_section, reproduction_section
from spade_eval.report.document import read_section
from spade_eval.report.html import page
from spade_eval.report.markup import write_csv
from spade_eval.report.sections import dataset_section, provenance_section
from spade_eval.report.tables import write_tables_of
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    params, tables = job.params, job.stage / "tables"
    published = yaml.safe_load(Path(params.files[0]).read_bytes())
    summaries = {summary.name: summary for summary in map(read_object, job.input.summaries)}
    departed = {
        name: departures(summary, params.used[name], published)
        for name, summary in summaries.items()
        if name in published["datasets"]
    }
    ablation = pd.concat(map(read_object, job.input.ablation))
    ablation = ablation[["dataset", "seed", "similarity", "correlation", "front_size"]]
    cases = {Path(path).parent.name: read_object(path)[0] for path in job.input.cases}
    reproduction = reproduction_table(published, summaries, departed)
    comparisons = {name: summary.comparison for name, summary in summaries.items()}
    ablations = dict(list(ablation.groupby("dataset")))
    claims = claims_table(published, comparisons, ablations, cases, departed, params.missing)
    for name, frame in {
        "reproduction": reproduction,
        "claims": claims,
        "ablation": ablation,
    }.items():
        write_csv(tables / f"{name}.csv", frame)
    notes = list(params.missing.values())
    write_tables_of(tables, list(summaries.values()), notes)
    paper = [
        reproduction_section(reproduction, published, departed),
        claims_section(claims, ablation),
    ]
    pictures = [read_section(Path(path).parent).blocks for path in job.input.figures]
    sections = [dataset_section(*pair) for pair in zip(summaries.values(), pictures, strict=True)]
    sections = [*paper, *sections] if departed else [*sections, replace(paper[1], findings=[])]
    sections += [read_section(Path(path).parent) for path in job.input.studies]
    sections.append(provenance_section(list(summaries.values()), params.settings))
    title = "SPADE report: " + ", ".join(summary.label for summary in summaries.values())
    write_text(tables / "findings.txt", "\n".join(f for s in sections for f in s.findings))
    write_text(job.output.report, page(title, sections, notes))
