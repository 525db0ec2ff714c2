from spade_eval.atomic import write_json
from spade_eval.core.items import features_of
from spade_eval.core.store import read_items, read_split
from spade_eval.metrics.base import SAME_CATEGORY, Context
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import find_metric
from spade_eval.models.build import build_model
from spade_eval.studies.tuning.measure import tune
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    split, judge, k = read_split(vars(job.input)), job.params.judge, job.params.k
    if isinstance(primitive := judge["primitive"], dict):
        primitive = build_model(job.seed, **primitive).lists_for(split, k)
    elif primitive != SAME_CATEGORY:
        primitive = None  # outside lists cover the test users only
    items = read_items(job.input.item_table) if job.input.item_table else None
    options = SpadeOptions(**judge["options"])
    context = Context(split, primitive, features_of(items, split.items), options)
    metric = find_metric(judge["metric"], judge["folders"])
    write_json(job.output.choice, tune(context, job.params.grid, metric, k, job.seed))
