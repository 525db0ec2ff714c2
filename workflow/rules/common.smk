# The checked config, and the paths that all stages share.

import os
import re
import shlex
import sys
from pathlib import Path

PROJECT = Path(workflow.basedir)
# Jobs use this checkout's library, even if another copy is installed.
# sys.path reaches those in conda environments, and PYTHONPATH the others.
if (PROJECT / "src").is_dir():
    sys.path.insert(0, str(PROJECT / "src"))
    paths = [sys.path[0], os.getenv("PYTHONPATH")]
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, paths)))
# Snakemake puts this path into its shell commands unquoted.
if " " in sys.executable and Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

from spade_eval.errors import InputError
from spade_eval.workflow import algorithms, resources as sized
from spade_eval.workflow.closing import say_at_exit
from spade_eval.workflow.code import portable
from spade_eval.workflow.plan import SAMPLE, Plan
from spade_eval.workflow.config import validate_config

try:
    CONFIG = validate_config(config)
    PLAN = Plan(CONFIG, PROJECT)
except InputError as error:
    sys.exit(f"Error: {error}")

RESULTS = Path(CONFIG.results_dir)
DATASET = RESULTS / "{dataset}"
SEED = DATASET / "seed-{seed}"
LOGS = RESULTS / "logs"
SEED_LOGS = LOGS / "{dataset}" / "seed-{seed}"
TIMINGS = RESULTS / "timings" / "{dataset}"
LISTS = SEED / "lists" / "{algorithm}.parquet"
SCORES = SEED / "scores" / "{algorithm}.parquet"
GEOMETRY = SEED / "geometry.parquet"
SPLIT = {part: SEED / f"{part}.parquet" for part in ("train", "history", "test")}
SPLIT["about"] = SEED / "split.json"
THREADS = sized.threads(CONFIG.max_threads)
NOTES = list(PLAN.left_out.values())

if workflow.is_main_process:
    say_at_exit(RESULTS, NOTES)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def each(pattern, **values):
    """Expand some wildcards, and leave the others to the rule."""
    return expand(pattern, allow_missing=True, **values)


def of_parent(name):
    """A file that a data set's samples share with it."""
    return lambda w: RESULTS / PLAN.parent(w.dataset) / name


def tuning_choice(algorithm):
    base = algorithms.tuned_from(CONFIG, algorithm)
    return each(SEED / "tuning" / "{model}.json", model=[base] if base else [])


def filled(patterns, wildcards):
    return expand(patterns, dataset=wildcards.dataset, seed=wildcards.seed)


# What scoring needs beside the lists.
CONTEXT = {
    **SPLIT,
    "item_table": of_parent("items.parquet"),
    "primitive": each(LISTS, algorithm=PLAN.ranked(CONFIG.primitive)),
    "geometry": GEOMETRY,
}


wildcard_constraints:
    dataset=f"(?:{one_of(CONFIG.data)})(?:{SAMPLE}[0-9.e-]+)?",
    seed=r"\d+",
    algorithm=r"[^/]+",
    model=one_of(algorithms.grids(CONFIG)),
    file=r"[^/]+",
