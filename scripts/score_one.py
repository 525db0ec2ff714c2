from spade_job import Job, run

from spade_eval.core.store import read_lists
from spade_eval.metrics.registry import select_metrics
from spade_eval.metrics.scores import read_scores
from spade_eval.workflow.scorer import read_scorer, save_scores


@run
def main(job: Job) -> None:
    scorer = read_scorer(job)
    lists = read_lists(job.input.lists, scorer.context.split).top(job.params.k)
    metrics = select_metrics(job.params.metrics, folders=job.params.metrics)
    if hasattr(job.wildcards, "shard"):
        scores = scorer.shard_scores(lists, metrics, *job.shard)
    else:
        scores = scorer.scores(lists, metrics, list(map(read_scores, job.input.shards)))
    save_scores(job.output.scores, scores, job.input.lists)
