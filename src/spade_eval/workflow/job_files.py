"""What the jobs that split, tune and fit hand to each other: splits, and the chosen settings."""

from collections.abc import Callable
from typing import Any

from spade_eval.core.split import Split
from spade_eval.core.store import pair_tables, read_details, read_split, write_tables, write_times
from spade_eval.datasets.protocols import PARTS, Parts
from spade_eval.records.atomic import read_json, write_json
from spade_eval.records.provenance import digest_of
from spade_eval.runtime.errors import InputError
from spade_eval.workflow.job import Job


def export_split(
    job: Job, parts: Parts, validation: Callable[[], Parts], about: dict[str, Any], repeats: bool
) -> None:
    """Where train is too small to divide, the validation files are empty, and say why."""
    for name in PARTS:
        details = {"repeats": True} if repeats and name == "test" else None
        write_tables(getattr(job.output, name), pair_tables(parts[name]), details)
    write_times(job.output.times, parts["train"], parts["history"])
    checksums = [digest_of(getattr(job.output, name)) for name in PARTS]
    write_json(job.output.about, about | {"checksums": checksums})
    try:
        inner = validation()
    except InputError as error:
        empty = next(pair_tables(parts["test"])).slice(0, 0)
        for path in job.output.validation:
            write_tables(path, [empty], {"problem": str(error)})
    else:
        *tables, times = job.output.validation
        for name, path in zip(PARTS, tables, strict=True):
            write_tables(path, pair_tables(inner[name]))
        write_times(times, inner["train"], inner["history"])


def read_validation(job: Job, **more: str) -> Split:
    """The input `validation`: its parts and times. `more` are files for `read_split`."""
    paths = dict(zip((*PARTS, "times"), job.input.validation, strict=True))
    if problem := read_details(paths["test"]).get("problem"):
        raise InputError(f"there is no validation split: {problem}")
    return read_split(paths | more)


def chosen_spec(job: Job) -> dict[str, Any]:
    """The settings in the input `tuned` if there is one, and otherwise the param `model`."""
    return read_json(job.input.tuned[0])["chosen"] if job.input.tuned else job.params.model
