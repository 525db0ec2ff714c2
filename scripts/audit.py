from spade_job import Job, run

from spade_eval.core.objects import read_object, write_object
from spade_eval.studies.audit.measure import audit_split
from spade_eval.workflow.bench import read_bench
from spade_eval.workflow.context import named_lists


def main(job: Job) -> None:
    bench = read_bench(job, job.params.k)
    honest = named_lists(job, job.params.honest, bench.context.split)
    ease, _ = read_object(job.input.deep)
    write_object(job.output.measured, audit_split(bench, honest, ease, job.params.thresholds))


if __name__ == "__main__":
    run(main)
