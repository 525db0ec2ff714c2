from pathlib import Path

import pandas as pd
import yaml
from spade_job import Job, run

from spade_eval.core.objects import read_object
from spade_eval.paper.verdicts import compare_with_paper
from spade_eval.records.atomic import write_text
from spade_eval.report.document import read_section
from spade_eval.report.files import write_tables_of
from spade_eval.report.findings import closing_lines
from spade_eval.report.markup import latex, markdown
from spade_eval.report.publication import datasets_table
from spade_eval.report.sections import provenance_section, report_page


def main(job: Job) -> None:
    params, tables = job.params, job.stage / "tables"
    summaries, missing = list(map(read_object, job.input.summaries)), list(params.missing.values())
    write_tables_of(tables, summaries, missing)
    across = [datasets_table(summaries)]
    across[0].notes.extend(missing)
    write_text(tables / "datasets.md", markdown(across))
    write_text(tables / "datasets.tex", latex(across))
    table, (cells, claims) = compare_with_paper(
        yaml.safe_load(Path(job.input.published).read_bytes()),
        {summary.name: summary for summary in summaries},
        params.used,
        pd.concat(map(read_object, job.input.ablation)),
        {Path(path).parent.name: read_object(path)[0] for path in job.input.cases},
        params.missing,
        tables,
        job.stage / "figures",
    )
    # The paper's table has findings only where one of its data sets was run.
    lead, folded = (table, [cells, claims]) if table.findings else (None, [claims])
    folded += [read_section(Path(path).parent) for path in job.input.studies]
    page = report_page(
        "SPADE report: " + ", ".join(summary.label for summary in summaries),
        summaries,
        [read_section(Path(path).parent).blocks for path in job.input.figures],
        lead=lead,
        folded=[*folded, provenance_section(summaries, params.settings)],
        warnings=missing,
    )
    write_text(job.output.report, page)
    write_text(tables / "findings.txt", closing_lines(summaries, lead, missing) + "\n")


if __name__ == "__main__":
    run(main)
