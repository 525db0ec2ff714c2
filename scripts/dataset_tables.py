from spade_job import Job, run

from spade_eval.core.objects import read_object
from spade_eval.report.files import write_tables_of


def main(job: Job) -> None:
    write_tables_of(job.output.done.parent / "tables", [read_object(job.input.summary)])
    job.output.done.touch()


if __name__ == "__main__":
    run(main)
