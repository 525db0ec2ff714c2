# The checked config, and the paths and functions that the stages share.

import re
import shlex
import sys
from pathlib import Path

# Use this checkout's library, even if another copy is installed.
if (
    SOURCE := Path(str(workflow.current_basedir)).resolve().parents[1] / "src"
).is_dir():
    sys.path.insert(0, str(SOURCE))

from spade_eval.metrics.base import SAME_CATEGORY
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.limits import reference_depth
from spade_eval.workflow import algorithms, resources as sized
from spade_eval.workflow.code import PROJECT
from spade_eval.workflow.config import load_config
from spade_eval.workflow.data_plan import SAMPLE
from spade_eval.workflow.plan import REFERENCE_MODELS, Plan
from spade_eval.workflow.schema import STUDIES

# Snakemake puts this path into its shell commands unquoted.
if " " in sys.executable and Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

if any(word.startswith("--default-storage-provider") for word in sys.argv):
    sys.exit(
        "Error: spade-eval cannot use a storage plugin, as it checks its results where they "
        "lie. Run it in a local or shared folder, and copy that folder afterwards"
    )

try:
    CONFIG = load_config(config, workflow.configfiles)
    # It answers the rules' questions about the config, such as a data set's algorithms.
    # Its methods are in src/spade_eval/workflow/, in plan.py and data_plan.py.
    PLAN = Plan(CONFIG)
except InputError as error:
    sys.exit(f"Error: {error}")

RESULTS = Path(CONFIG.results_dir)
DATASET = RESULTS / "{dataset}"
SEED = DATASET / "seed-{seed}"
LOGS = RESULTS / "logs"
SEED_LOGS = LOGS / "{dataset}" / "seed-{seed}"
TIMINGS = RESULTS / "timings"
SEED_TIMINGS = TIMINGS / "{dataset}" / "seed-{seed}"
LISTS = SEED / "lists" / "{algorithm}.parquet"
SCORES = SEED / "scores" / "{algorithm}.parquet"
# The longer lists that draw an algorithm's curve, for the users of the lift.
DEEP = SEED / "deep" / "{algorithm}.zip"
GEOMETRY = SEED / "geometry.parquet"
SHARD = SEED / "shards" / "{shard}"
INTERACTIONS = DATASET / "interactions.parquet"
ITEMS = DATASET / "items.parquet"
CORE = DATASET / "core.parquet"
MASKS = SEED / "masks.zip"
SPLIT_MASKS = SEED / "split-masks.zip"
GROUPS = SEED / "groups.zip"
DEEPER = SEED / "deep" / "{depth}" / "{algorithm}.zip"
REFERENCE_LISTS = SEED / "reference.zip"
CHOICE = SEED / "tuning" / "{model}.json"
ABLATION = SEED / "ablation.zip"
DIAGNOSTICS = SEED / "inspection.zip"
SUMMARY = DATASET / "summary.zip"
CASES = DATASET / "case-studies.zip"
GEOMETRY_SHARD = SHARD / "geometry.parquet"
SCORES_SHARD = SHARD / "scores" / "{algorithm}.parquet"
PARTS = ("train", "history", "test")
SPLIT = {part: SEED / f"{part}.parquet" for part in PARTS} | {
    "about": SEED / "split.json",
    "times": SEED / "times.parquet",
}
VALIDATION = [SEED / "validation" / f"{part}.parquet" for part in (*PARTS, "times")]
THREADS = sized.threads(CONFIG.max_threads)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def with_samples(datasets):
    """A backtest's windows and the sensitivity study's samples go through the same rules."""
    names = {*datasets, *PLAN.windows(*datasets)}
    return f"(?:{one_of(sorted(names))})(?:{SAMPLE}[0-9.e-]+)?"


wildcard_constraints:
    dataset=with_samples(CONFIG.data),
    seed=r"\d+",
    depth=r"\d+",
    shard=r"\d+",
    algorithm=r"[^/]+",
    model=one_of(algorithms.grids(CONFIG)),
    study=one_of(STUDIES),
    file=r"[^/]+",


def sources_of(dataset, keys):
    unverified = [ancient(str(path)) for path in PLAN.unverified(dataset)]
    return users_files(PLAN.sources(dataset, keys)) + unverified


def metric_plugins(wildcards):
    return users_files(PLAN.metric_files(PLAN.metrics(wildcards.dataset)))


def each(pattern, **values):
    """Expand some wildcards, and leave the others to the rule."""
    return expand(pattern, allow_missing=True, **values)


def of_parent(name):
    """A file that a data set's windows and samples share with it."""
    return lambda w: RESULTS / PLAN.parent(w.dataset) / name


def of_every_split(pattern, dataset, **values):
    """A data set's files: for each of the `values`, window by window, and seed by seed."""
    return expand(pattern, **values, dataset=PLAN.windows(dataset), seed=CONFIG.seeds)


def tuning_choice(algorithm):
    base = algorithms.tuned_from(CONFIG, algorithm)
    return each(CHOICE, model=[base] if base else [])


def deep_lists(algorithm, depth):
    return each(DEEPER, algorithm=algorithm, depth=depth)[0]


def shards_of(pattern):
    """With one shard there are none to gather, and the job does the work itself."""
    return each(pattern, shard=range(CONFIG.shards) if CONFIG.shards > 1 else [])


def section_of(study):
    return RESULTS / "studies" / study / "section.json"


def masks_of(wildcards):
    """What the split says that lists must skip, and the user's exclusions and catalogue."""
    data, whole = PLAN.data(wildcards.dataset), PLAN.unsampled(wildcards.dataset)
    given = [MASKS] * bool(data.exclude or data.catalogue)
    own = expand(SPLIT_MASKS, **wildcards)
    return own + expand(given, dataset=whole, seed=wildcards.seed)


def reference_of(wildcards):
    """The file that holds the reference's deep lists."""
    if not CONFIG.has_lift:
        return []
    name = PLAN.reference(wildcards.dataset)["algorithm"]
    if name is None:
        return expand(REFERENCE_LISTS, **wildcards)
    if name in (*PLAN.algorithms(wildcards.dataset), *CONFIG.lists):  # its lists exist
        return expand(DEEP, algorithm=name, **wildcards)
    return expand(deep_lists(name, reference_depth(CONFIG.table_k)), **wildcards)


def own_tables(*keys):
    """The input and the params with which to read the files under these keys of a data set."""
    return dict(
        files=lambda w: users_files(PLAN.own_paths(w.dataset, keys, w.seed)),
        params=dict(
            sources=lambda w: {k: PLAN.own_file(w.dataset, k, w.seed) for k in keys},
            layout=lambda w: PLAN.layout(w.dataset),
        ),
    )


def measured_by(study):
    return SEED / "studies" / f"{study}.zip"


def measurements(wildcards):
    """The tuning study has no job of its own. It reads the scores of the tuned models."""
    if wildcards.study != "tuning":
        return expand(measured_by(wildcards.study), **EVERY_SEED)
    return expand(SCORES, dataset=STUDIED, algorithm=BESIDE_TUNED, seed=CONFIG.seeds)


def cases_of(datasets):
    having = [name for name in datasets if PLAN.data(name).case_studies]
    return expand(CASES, dataset=having)


def studies_in_report():
    """A study that was a target once stays, and stays up to date, until its folder is deleted."""
    asked = {*CONFIG.studies, *sys.argv}
    return [s for s in STUDIES if s in asked or LEDGER.was_made(section_of(s))]


def report_inputs(datasets, studies):
    return {
        "summaries": expand(SUMMARY, dataset=datasets),
        "figures": expand(FIGURES, dataset=datasets),
        "ablation": expand(ABLATION, dataset=PLAN.latest(datasets), seed=CONFIG.seeds),
        "cases": cases_of(datasets),
        "studies": [section_of(study) for study in studies],
    }


def finished_report(wildcards):
    """Tells the last lines of the run that it covers the report."""
    OUTCOME.wants_report = True
    OUTCOME.share()
    return RESULTS / REPORT_STATUS


def category(name):
    """`snakemake --report` runs no job, and shows the files that are there."""

    def of(wildcards):
        ledger = Ledger(RESULTS)
        is_current = all(own.is_current(ledger) for own in OUT_OF_DATE.values())
        warning = "" if is_current else " (OUT OF DATE: run the workflow again)"
        return name.format(**wildcards) + warning

    return of


def features_for(wildcards, model):
    """Only a model that asks for the features is fitted again when they change."""
    is_asked = algorithms.reads_features(CONFIG, model)
    return CONTEXT["item_table"](wildcards) if is_asked else []


def with_lists(primitives):
    return [name for name in primitives if name != SAME_CATEGORY]


OPTIONS = PLAN.options()
WINDOWS = PLAN.windows(*PLAN.datasets)
STUDIED = PLAN.latest(PLAN.datasets)
# A split, with what its lists must pass over.
MASKED = {**SPLIT, "masks": masks_of}
# What scoring needs beside the lists.
CONTEXT = {
    **MASKED,
    "item_table": of_parent("items.parquet"),
    "primitive": each(LISTS, algorithm=with_lists([CONFIG.primitive])),
    "geometry": GEOMETRY,
}
CONTEXT_PARAMS = {
    "options": OPTIONS,
    "primitive": CONFIG.primitive,
    "shared_scale": CONFIG.shared_scale,
}
# What the lift needs. Where the data prove too large for EASE, a sparse model is tuned instead.
REFERENCE = {"reference": reference_of, "validation": VALIDATION}
