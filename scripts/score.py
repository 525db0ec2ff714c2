from spade_eval.workflow.job import Job, run_job
from spade_eval.core.store import read_details
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.scores import write_scores
from spade_eval.provenance import loaded_versions
from spade_eval.workflow.context import read_context
from spade_eval.workflow.handover import read_lists


def main(job: Job) -> None:
    context = read_context(job, job.params.k)
    lists, about = (
        read_lists(job.input.lists, context.split, job.params.k),
        read_details(job.input.lists),
    )
    write_scores(
        job.output[0],
        score_lists(context, lists, job.params.metrics),
        settings=job.params.recorded,
        inputs=about.get("inputs", {}),
        versions=about.get("versions", {}) | loaded_versions(),
    )


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
