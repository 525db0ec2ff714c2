from pathlib import Path

from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.summary import read_summary
from spade_eval.atomic import replacing_files_in
from spade_eval.report.tables import write_tables_of


def main(job: Job) -> None:
    summaries = [read_summary(folder) for folder in job.input.summaries]
    with replacing_files_in(Path(job.output[0]).parent) as stage:
        write_tables_of(stage, summaries, job.params.notes)


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
