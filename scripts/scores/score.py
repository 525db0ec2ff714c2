from spade_eval.core.store import read_details, read_lists
from spade_eval.metrics.compute import gather_scores, score_lists, score_shard
from spade_eval.metrics.registry import select_metrics
from spade_eval.metrics.scores import read_scores, write_scores
from spade_eval.records.provenance import loaded_versions
from spade_eval.workflow.context import read_context
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    context, about = read_context(job), read_details(job.input.lists)
    lists = read_lists(job.input.lists, context.split)
    metrics = select_metrics(job.params.metrics, job.params.folders)
    if hasattr(job.wildcards, "shard"):
        scores = score_shard(context, lists, metrics, *job.shard)
    elif job.input.shards:
        scores = gather_scores(context, lists, metrics, list(map(read_scores, job.input.shards)))
    else:
        scores = score_lists(context, lists, metrics)
    versions = about.get("versions", {}) | loaded_versions()
    write_scores(job.output.scores, scores, inputs=about.get("inputs", {}), versions=versions)
