from spade_job import Job, run

from spade_eval.workflow.report import write_report


@run
def main(job: Job) -> None:
    write_report(job.stage, vars(job.input), **vars(job.params))
