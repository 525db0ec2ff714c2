"""Tuning by any metric. It is loaded by name, so that tuning by NDCG depends on no other."""

from functools import partial

from spade_eval.analysis.scorer import SplitScorer
from spade_eval.analysis.summary import LIFTS, MODEL_LIFT
from spade_eval.core.items import features_of
from spade_eval.core.split import Split
from spade_eval.core.store import read_items
from spade_eval.metrics.base import SAME_CATEGORY, Context
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import find_metric, select_metrics
from spade_eval.models.build import build_model
from spade_eval.models.reference import fit_reference
from spade_eval.models.tuning import Objective
from spade_eval.workflow.job import Job


def by_metric(job: Job, split: Split, k: int) -> Objective:
    asked = job.params.objective
    if isinstance(primitive := asked["primitive"], dict):
        primitive = build_model(job.seed, **primitive).lists_for(split, k)
    elif primitive != SAME_CATEGORY:
        primitive = None  # outside lists cover the test users only
    items = read_items(job.input.item_table) if job.input.item_table else None
    options = SpadeOptions(**asked["options"])
    context = Context(
        split, primitive, features_of(items, split.items), options, asked["shared_scale"]
    )
    by_lift = asked["metric"] in LIFTS
    metric = find_metric("spade" if by_lift else asked["metric"], asked["folders"])
    scorer = SplitScorer(
        context, k, partial(fit_reference, split, k, job.seed) if by_lift else None
    )
    name, metrics = asked["metric"] if by_lift else metric.name, select_metrics([metric])
    return Objective(
        name,
        lambda lists: scorer.values(lists, metrics).get(name),
        metric.higher_is_better,
        lift_k=k if name == MODEL_LIFT else 0,
    )
