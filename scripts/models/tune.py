from functools import partial

from spade_eval.analysis.bench import Bench
from spade_eval.analysis.summary import LIFT
from spade_eval.core.items import features_of
from spade_eval.core.store import read_items, read_split
from spade_eval.metrics.base import SAME_CATEGORY, Context
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import find_metric, select_metrics
from spade_eval.models.build import build_model
from spade_eval.models.reference import fit_reference
from spade_eval.models.tuning import Judge, thinned, tune
from spade_eval.records.atomic import write_json
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    split, judge, k = thinned(read_split(vars(job.input))), job.params.judge, job.params.k
    if isinstance(primitive := judge["primitive"], dict):
        primitive = build_model(job.seed, **primitive).lists_for(split, k)
    elif primitive != SAME_CATEGORY:
        primitive = None  # outside lists cover the test users only
    items = read_items(job.input.item_table) if job.input.item_table else None
    options = SpadeOptions(**judge["options"])
    context = Context(split, primitive, features_of(items, split.items), options)
    by_lift = judge["metric"] == LIFT
    metric = find_metric("spade" if by_lift else judge["metric"], judge["folders"])
    bench = Bench(context, k, partial(fit_reference, split, k, job.seed) if by_lift else None)
    name, metrics = LIFT if by_lift else metric.name, select_metrics([metric])
    by = Judge(name, lambda lists: bench.values(lists, metrics).get(name), metric.higher_is_better)
    write_json(job.output.choice, tune(split, job.params.grid, by, k, job.seed))
