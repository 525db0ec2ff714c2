from dataclasses import replace
from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.summary import read_summary
from spade_eval.atomic import write_text
from spade_eval.report.document import read_section
from spade_eval.report.html import page
from spade_eval.report.sections import dataset_section, provenance_section


def main(job: Job) -> list[str]:
    summaries = [read_summary(folder) for folder in job.input.summaries]
    pictures = [read_section(folder).blocks for folder in job.input.figures]
    published, claims = (read_section(Path(job.input.verdicts, n)) for n in ("published", "claims"))
    datasets = [dataset_section(*pair) for pair in zip(summaries, pictures, strict=True)]
    if job.params.has_paper_data:
        sections = [published, claims, *datasets]
    else:
        # Other data lead with their own findings. spade_fitted never appears unexplained.
        fitted = any("spade_fitted" in summary.comparison.info for summary in summaries)
        sections = [*datasets, replace(claims, findings=[]), *([published] if fitted else [])]
    sections += map(read_section, job.input.studies)
    sections.append(provenance_section(summaries, job.params.settings))
    title = "SPADE report: " + ", ".join(summary.label for summary in summaries)
    write_text(job.output[0], page(title, sections, job.params.notes))
    return [finding for section in datasets for finding in section.findings]


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
