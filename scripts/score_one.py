from spade_job import Job, run

from spade_eval.core.store import read_lists
from spade_eval.metrics.compute import gather_scores, score_lists, score_shard
from spade_eval.metrics.registry import select_metrics
from spade_eval.metrics.scores import read_scores
from spade_eval.workflow.context import read_context, save_scores


def main(job: Job) -> None:
    context = read_context(job)
    lists = read_lists(job.input.lists, context.split)
    metrics = select_metrics(job.params.metrics, job.params.folders)
    if hasattr(job.wildcards, "shard"):
        scores = score_shard(context, lists, metrics, *job.shard)
    elif job.input.shards:
        scores = gather_scores(context, lists, metrics, list(map(read_scores, job.input.shards)))
    else:
        scores = score_lists(context, lists, metrics)
    save_scores(job.output.scores, scores, job.input.lists)


if __name__ == "__main__":
    run(main)
