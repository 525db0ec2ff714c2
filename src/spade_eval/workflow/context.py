"""A scoring context from a job's inputs."""

from spade_eval.workflow.job import Job
from spade_eval.core.items import features_of
from spade_eval.core.store import read_split
from spade_eval.metrics.base import SAME_CATEGORY, Context
from spade_eval.metrics.options import SpadeOptions
from spade_eval.workflow.handover import read_distances, read_items, read_lists


def read_context(job: Job, k: int) -> Context:
    """From the inputs that common.smk calls CONTEXT, and params.options."""
    split = read_split(job.input)
    primitive = (
        read_lists(job.input.primitive[0], split, k) if job.input.primitive else SAME_CATEGORY
    )
    stored = read_distances(job.input.geometry)
    return Context(
        split,
        primitive,
        features_of(read_items(job.input.item_table), split.items),
        SpadeOptions(**job.params.options),
        distances={SpadeOptions(**options): distances for options, distances in stored},
    )
