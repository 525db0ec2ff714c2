"""Writing a seed's split and its validation split, for our rules and for the user's."""

from collections.abc import Callable
from typing import Any

from spade_eval.core.store import pair_tables, write_tables
from spade_eval.datasets.protocols import PARTS, Parts
from spade_eval.records.atomic import write_json
from spade_eval.records.provenance import digest_of
from spade_eval.runtime.errors import InputError
from spade_eval.workflow.job import Job


def export_split(
    job: Job, parts: Parts, validation: Callable[[], Parts], about: dict[str, Any]
) -> None:
    """Where train is too small to divide, the validation files are empty, and say why."""
    for name in PARTS:
        write_tables(getattr(job.output, name), pair_tables(parts[name]))
    checksums = [digest_of(getattr(job.output, name)) for name in PARTS]
    write_json(job.output.about, about | {"checksums": checksums})
    try:
        inner = validation()
    except InputError as error:
        empty = next(pair_tables(parts["test"])).slice(0, 0)
        for path in job.output.validation:
            write_tables(path, [empty], {"problem": str(error)})
    else:
        for name, path in zip(PARTS, job.output.validation, strict=True):
            write_tables(path, pair_tables(inner[name]))
