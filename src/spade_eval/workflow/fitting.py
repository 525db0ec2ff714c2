"""What the scripts that fit a model share."""

from typing import Any

from spade_eval.core.split import Split
from spade_eval.core.store import read_details, read_split
from spade_eval.records.atomic import read_json
from spade_eval.runtime.errors import InputError
from spade_eval.workflow.job import Job


def chosen_spec(job: Job) -> dict[str, Any]:
    """The settings in the input `tuned` if there is one, and otherwise the param `model`."""
    return read_json(job.input.tuned[0])["chosen"] if job.input.tuned else job.params.model


def read_validation(job: Job) -> Split:
    """The input `validation`: its train, history and test."""
    paths = dict(zip(("train", "history", "test"), job.input.validation, strict=True))
    if problem := read_details(paths["test"]).get("problem"):
        raise InputError(f"there is no validation split: {problem}")
    return read_split(paths)
