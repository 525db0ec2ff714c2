from spade_eval.workflow.job import Job, run_job
from spade_eval.atomic import write_json
from spade_eval.core.store import read_pairs
from spade_eval.metrics.options import SpadeOptions
from spade_eval.studies.tuning.measure import tune, validation_context


def main(job: Job) -> None:
    seed, k = int(job.wildcards.seed), job.params.k
    context = validation_context(
        read_pairs(job.input.train), seed, k, SpadeOptions(**job.params.options)
    )
    write_json(job.output[0], tune(context, job.params.grid, job.params.metric, k, seed))


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
