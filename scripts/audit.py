from spade_eval.workflow.job import Job, run_job
from spade_eval.models.build import build_model
from spade_eval.studies.audit.measure import cheating_lists, score_with_sum
from spade_eval.studies.variants import write_variants
from spade_eval.workflow.context import read_context
from spade_eval.workflow.handover import read_lists


def main(job: Job) -> None:
    k, seed = job.params.k, int(job.wildcards.seed)
    context = read_context(job, k)
    paths = zip(job.params.honest, job.input.lists, strict=True)
    honest = {name: read_lists(path, context.split, k) for name, path in paths}
    models = {name: build_model(seed, **spec) for name, spec in job.params.models.items()}
    cheats = cheating_lists(context, models, job.params.thresholds, k)
    write_variants(job.output[0], score_with_sum(context, honest | cheats))


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
