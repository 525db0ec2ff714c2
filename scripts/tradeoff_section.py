from spade_job import Job, grouped, run

from spade_eval.core.objects import read_object
from spade_eval.report.document import write_section
from spade_eval.studies.tradeoff.section import tradeoff_section


def main(job: Job) -> None:
    folder, params = job.output.section.parent, job.params
    found = grouped(list(map(read_object, job.input.measured)), params.labels)
    write_section(folder, tradeoff_section(folder, params.labels, found, params.model, params.k))


if __name__ == "__main__":
    run(main)
