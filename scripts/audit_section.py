from spade_job import Job, grouped, run

from spade_eval.core.objects import read_object
from spade_eval.metrics.options import SpadeOptions
from spade_eval.report.document import write_section
from spade_eval.studies.audit.measure import planted_check
from spade_eval.studies.audit.section import audit_section


def main(job: Job) -> None:
    folder, params, k = job.output.section.parent, job.params, job.params.k
    audits = grouped(list(map(read_object, job.input.measured)), params.labels)
    planted = [planted_check(seed, k, SpadeOptions(**params.options)) for seed in params.seeds]
    write_section(folder, audit_section(folder, params.labels, audits, planted, k))


if __name__ == "__main__":
    run(main)
