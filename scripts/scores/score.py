from spade_eval.core.store import read_details, read_lists
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.scores import write_scores
from spade_eval.provenance import loaded_versions
from spade_eval.workflow.context import read_context
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    context, about = read_context(job), read_details(job.input.lists)
    write_scores(
        job.output.scores,
        score_lists(context, read_lists(job.input.lists, context.split), job.params.metrics),
        inputs=about.get("inputs", {}),
        versions=about.get("versions", {}) | loaded_versions(),
    )
