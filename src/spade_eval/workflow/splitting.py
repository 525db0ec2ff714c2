"""Splitting a log in Python, by the workflow's own steps."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa

from spade_eval.core.store import timed_tables, write_tables
from spade_eval.datasets.formats import log as log_format
from spade_eval.datasets.formats.source import Source, not_empty
from spade_eval.datasets.prepare import prepare, split_for_seed, timed_positives, with_log_times
from spade_eval.inputs.files import Given, as_file
from spade_eval.runtime.errors import InputError
from spade_eval.workflow.config import load_config
from spade_eval.workflow.data_plan import DataPlan


def split_log(log: Given, seed: int = 1, **settings: Any) -> dict[str, pd.DataFrame]:
    """The train, history and test that the workflow makes of this log with this seed.

    settings: the keys of a data set in the config, such as threshold, core, split, cutoff,
        horizon, max_users, train_share and columns. For a log in order, without times, pass
        `File(log, ordered=True)`.

    >>> log = {f"user {n}": ["a", "b", "c", "d", "e"] for n in range(10)}
    >>> parts = split_log(log, seed=1)
    >>> {name: len(frame) for name, frame in parts.items()}
    {'train': 40, 'history': 8, 'test': 2}

    Unless the split is at random, train and history have a column `time`.
    With `repeats`, they have a pair as often as it occurred, at its latest time.
    Pass them on as `Evaluator(**parts)`.
    """
    file = {"path": "log", "ordered": as_file(log).ordered}
    config = load_config({"seeds": [seed], "data": {"log": {"path": file} | settings}})
    plan = DataPlan(config)
    if plan.windows("log") != ["log"]:
        raise InputError("split_log makes one split; call it with each `cutoff`, and a `horizon`")
    source = Source([], plan.reading("log") | {"path": log})
    with TemporaryDirectory() as folder:
        write_tables(
            path := Path(folder, "log"), not_empty(log_format.interactions(source), source)
        )
        core = prepare(path, **plan.filtering("log"))
        parts, _ = split_for_seed(core.parts, config.seeds[0], **plan.splitting("log"))
        if dating := plan.dating("log"):
            rows = timed_positives(path, dating["protocol"]["threshold"])
            parts = with_log_times(parts, *rows, **dating)
    if settings.get("repeats"):
        parts |= {name: parts[name].occurrences() for name in ("train", "history")}
    for text in (*source.warnings, *core.warnings):
        warnings.warn(text, stacklevel=2)
    return {name: pa.concat_tables(timed_tables(own)).to_pandas() for name, own in parts.items()}
