# The checked config, and the paths and functions that the stages share.

import os
import re
import shlex
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

# Jobs use this checkout's library, even if another copy is installed.
if (
    SOURCE := Path(str(workflow.current_basedir)).resolve().parents[1] / "src"
).is_dir():
    sys.path.insert(0, str(SOURCE))
    paths = [str(SOURCE), os.getenv("PYTHONPATH")]
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, paths)))

from spade_eval.runtime.limits import MAX_LIFT_K, reference_depth
from spade_eval.runtime.errors import InputError
from spade_eval.inputs.files import files_behind
from spade_eval.workflow import algorithms, closing, dispatch, resources as sized
from spade_eval.workflow.code import PROJECT, code
from spade_eval.workflow.config import load_config
from spade_eval.workflow.data_plan import SAMPLE
from spade_eval.workflow.ledger import CLOCK, Ledger
from spade_eval.workflow.plan import Plan

# Snakemake puts this path into its shell commands unquoted.
if " " in sys.executable and Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

try:
    CONFIG = load_config(config, workflow.configfiles)
    PLAN = Plan(CONFIG)
except InputError as error:
    sys.exit(f"Error: {error}")

RESULTS = Path(CONFIG.results_dir)
DATASET = RESULTS / "{dataset}"
SEED = DATASET / "seed-{seed}"
LOGS = RESULTS / "logs"
SEED_LOGS = LOGS / "{dataset}" / "seed-{seed}"
LISTS = SEED / "lists" / "{algorithm}.parquet"
SCORES = SEED / "scores" / "{algorithm}.parquet"
# An algorithm's lists to the depth of the reference curve, if they draw it.
DEEP = SEED / "deep" / "{algorithm}.zip"
GEOMETRY = SEED / "geometry.parquet"
PARTS = ("train", "history", "test")
SPLIT = {part: SEED / f"{part}.parquet" for part in PARTS} | {
    "about": SEED / "split.json"
}
VALIDATION = {part: SEED / "validation" / f"{part}.parquet" for part in PARTS}
THREADS = sized.threads(CONFIG.max_threads)

DEPLOYED = bool(workflow.deployment_settings.deployment_method)
ENVIRONMENTS = [path.read_text() for path in sorted((PROJECT / "envs").glob("*.yaml"))]
LEDGER = Ledger(RESULTS, "".join(ENVIRONMENTS) if DEPLOYED else "")
JOB_RULES = set()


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


def deep_lists(algorithm, depth):
    return each(rules.fit_deep.output.deep, algorithm=algorithm, depth=depth)[0]


def shards_of(pattern):
    """With one shard there are none to gather, and the job does the work itself."""
    return each(pattern, shard=range(CONFIG.shards) if CONFIG.shards > 1 else [])


def cases_of(datasets):
    having = [name for name in datasets if PLAN.data(name).case_studies]
    return expand(rules.case_studies.output, dataset=having)


def section_of(study):
    return RESULTS / "studies" / study / "section.json"


def tables_in(folder, names):
    return {name.replace(".", "_"): folder / "tables" / name for name in names}


def studies_in_report():
    """A study that was asked for once stays, and stays up to date, until its folder is deleted."""
    asked = {*CONFIG.studies, *workflow.dag_settings.targets}
    return [s for s in STUDIES if s in asked or LEDGER.was_made(section_of(s))]


def report_inputs(datasets, studies):
    return {
        "summaries": expand(rules.summarise.output, dataset=datasets),
        "figures": expand(rules.figures.output.section, dataset=datasets),
        "ablation": expand(rules.ablation.output, dataset=datasets, seed=CONFIG.seeds),
        "cases": cases_of(datasets),
        "studies": [section_of(study) for study in studies],
    }


def resolved(values, wildcards):
    return {key: v(wildcards) if callable(v) else v for key, v in values.items()}


def clock(name):
    """The input that makes a job of this rule run again, unless its record is current."""
    JOB_RULES.add(name)

    def of_job(wildcards):
        own = getattr(rules, name)
        output = min(expand(own.output, **wildcards))
        LEDGER.want(output, resolved(own.params, wildcards))
        return ancient(CLOCK) if LEDGER.is_current(output) else CLOCK

    return of_job


def run_job(input, output, params, wildcards, threads, log):
    """Run the script that params.code names, or yield the shell command that does."""
    named = {"input": input, "output": output, "params": params, "wildcards": wildcards}
    order = dispatch.order_for(LEDGER, threads, log, **named)
    if DEPLOYED:
        with dispatch.as_command(order) as command:
            yield command
    elif not (dispatch.fork if workflow.is_main_process else dispatch.job.run)(order):
        raise WorkflowError(f"{closing.JOB_FAILED}; see {log}")


def masks_of(wildcards):
    parent = PLAN.parent(wildcards.dataset)
    return [RESULTS / parent / "masks.zip"] if PLAN.masking(parent) else []


def reference_of(wildcards):
    """The file that holds the reference's deep lists."""
    name = PLAN.reference(wildcards.dataset)
    if CONFIG.table_k > MAX_LIFT_K:
        return []
    if name is None:
        return expand(rules.fit_reference.output, **wildcards)
    if name in (*PLAN.algorithms(wildcards.dataset), *CONFIG.lists):
        return expand(DEEP, algorithm=name, **wildcards)
    return expand(deep_lists(name, reference_depth(CONFIG.table_k)), **wildcards)


REFERENCE = {
    "reference": lambda w: PLAN.reference(w.dataset),
    "is_outside": CONFIG.reference in CONFIG.lists,
}
# A split, with what its lists must pass over.
MASKED = {**SPLIT, "masks": masks_of}
# What scoring needs beside the lists.
CONTEXT = {
    **MASKED,
    "item_table": of_parent("items.parquet"),
    "primitive": each(LISTS, algorithm=PLAN.ranked(CONFIG.primitive)),
    "geometry": GEOMETRY,
}
