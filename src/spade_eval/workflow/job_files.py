"""What the jobs that split, tune and fit hand to each other: splits, and the chosen settings."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from spade_eval.core.split import Split
from spade_eval.core.store import pair_tables, read_details, read_split, timed_tables, write_tables
from spade_eval.core.times import times_in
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
    write_tables(job.output.times, _times_of(parts))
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


def _times_of(parts: Parts) -> Iterator[pa.Table]:
    """Each pair of train and history once, with its time. There are no rows without times."""
    train, history = parts["train"], parts["history"]
    if train.times is None:
        yield from timed_tables(replace(train.select(np.arange(0)), times=np.empty(0)))
    else:
        yield from timed_tables(train)
        yield from timed_tables(history.select(np.isnan(times_in(train, history))))


def read_validation(job: Job, **more: str) -> Split:
    """The input `validation`: its train, history and test. `more` are files for `read_split`."""
    paths = dict(zip(PARTS, job.input.validation, strict=True))
    if problem := read_details(paths["test"]).get("problem"):
        raise InputError(f"there is no validation split: {problem}")
    return read_split(paths | more)


def chosen_spec(job: Job) -> dict[str, Any]:
    """The settings in the input `tuned` if there is one, and otherwise the param `model`."""
    return read_json(job.input.tuned[0])["chosen"] if job.input.tuned else job.params.model
