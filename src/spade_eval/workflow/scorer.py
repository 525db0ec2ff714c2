"""What the scripts that score share: a SplitScorer and lists, from a job's inputs."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from spade_eval.analysis.curve import require_depth
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists
from spade_eval.core.objects import read_object
from spade_eval.core.split import Split
from spade_eval.core.store import read_details, read_items, read_lists, read_split
from spade_eval.metrics.base import SAME_CATEGORY, Context
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.planes import read_distances
from spade_eval.metrics.scores import Scores, write_scores
from spade_eval.models.reference import Reference, fit_reference, reference_from
from spade_eval.records.provenance import loaded_versions
from spade_eval.workflow.job import Job
from spade_eval.workflow.job_files import read_validation


def read_scorer(job: Job) -> SplitScorer:
    """From the inputs that common.smk calls CONTEXT, and the params of CONTEXT_PARAMS and `k`.

    It gives the lift if the rule has the param `reference`, and the inputs of REFERENCE.
    """
    params, split = job.params, read_split(vars(job.input))
    items, k = read_items(job.input.item_table), getattr(params, "table_k", params.k)
    primitives = [read_lists(path, split).top(params.k) for path in job.input.primitive]
    context = Context(
        split,
        primitives[0] if primitives else SAME_CATEGORY,
        features_of(items, split.items),
        SpadeOptions(**params.options),
        params.shared_scale,
        read_distances(job.input.geometry),
        job.seed,
    )
    if getattr(params, "reference", None) is None:
        return SplitScorer(context, k, None, items)
    fit = partial(_reference, job, split, k)
    return SplitScorer(context, k, fit, items, is_known_random=params.reference["is_random"])


def _reference(job: Job, split: Split, k: int) -> Reference:
    if isinstance(stored := read_object(job.input.reference[0]), Reference):
        return stored
    (lists, settings, *_), asked = stored, job.params.reference
    found = reference_from(asked["algorithm"], lists, split, k, settings)
    if asked["is_default"]:
        return fit_reference(split, k, job.seed, None, lambda *_: read_validation(job), found)
    return require_depth(split, found, k) if asked["is_outside"] else found


def named_lists(job: Job, names: Sequence[str], split: Split) -> dict[str, Lists]:
    """The job's input `lists`, cut at the param `k`."""
    paths = zip(names, job.input.lists, strict=True)
    return {name: read_lists(path, split).top(job.params.k) for name, path in paths}


def save_scores(path: Path, scores: Scores, lists_path: str) -> None:
    """With what the lists were made from, which may be older than what scored them."""
    about = read_details(lists_path)
    made_from = {"inputs": about.get("inputs", {}), "fitted_with": about.get("versions", {})}
    write_scores(path, scores, versions=loaded_versions(), **made_from)
