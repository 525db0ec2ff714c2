from spade_eval.workflow.job import Job, run_job
from spade_eval.metrics.options import SpadeOptions
from spade_eval.studies.audit.measure import planted_check
from spade_eval.studies.variants import write_variants


def main(job: Job) -> None:
    options = SpadeOptions(**job.params.options)
    write_variants(job.output[0], planted_check(int(job.wildcards.seed), job.params.k, options))


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
