from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.summary import read_summary
from spade_eval.atomic import write_text
from spade_eval.report.document import read_section
from spade_eval.report.html import page
from spade_eval.report.sections import dataset_section, provenance_section


def main(job: Job) -> None:
    summaries = [read_summary(folder) for folder in job.input.summaries]
    pictures = [read_section(folder).blocks for folder in job.input.figures]
    paper = [read_section(Path(job.input.verdicts, name)) for name in ("published", "claims")]
    datasets = [dataset_section(*pair) for pair in zip(summaries, pictures, strict=True)]
    sections = [
        *(paper + datasets if job.params.has_paper_data else datasets + paper[::-1]),
        *map(read_section, job.input.studies),
        provenance_section(summaries, job.params.settings),
    ]
    title = "SPADE report: " + ", ".join(summary.label for summary in summaries)
    write_text(job.output[0], page(title, sections, job.params.notes))


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
