"""What scripts that score share: a scoring context and lists, from a job's inputs."""

from collections.abc import Sequence
from pathlib import Path

from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists
from spade_eval.core.split import Split
from spade_eval.core.store import read_details, read_items, read_lists, read_split
from spade_eval.metrics.base import SAME_CATEGORY, Context
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.planes import read_distances
from spade_eval.metrics.scores import Scores, write_scores
from spade_eval.records.provenance import loaded_versions
from spade_eval.workflow.job import Job


def read_context(job: Job) -> Context:
    """From the inputs that common.smk calls CONTEXT, and the params `options` and `k`."""
    split = read_split(vars(job.input))
    primitives = [read_lists(path, split).top(job.params.k) for path in job.input.primitive]
    return Context(
        split,
        primitives[0] if primitives else SAME_CATEGORY,
        features_of(read_items(job.input.item_table), split.items),
        SpadeOptions(**job.params.options),
        distances=read_distances(job.input.geometry),
        seed=job.seed,
    )


def save_scores(path: Path, scores: Scores, lists_path: str) -> None:
    """With what the lists were made from, which may be older than what scored them."""
    about = read_details(lists_path)
    made_from = {"inputs": about.get("inputs", {}), "fitted_with": about.get("versions", {})}
    write_scores(path, scores, versions=loaded_versions(), **made_from)


def named_lists(job: Job, names: Sequence[str], split: Split) -> dict[str, Lists]:
    """The job's input `lists`, cut at the param `k`."""
    paths = zip(names, job.input.lists, strict=True)
    return {name: read_lists(path, split).top(job.params.k) for name, path in paths}
