"""The names under which a run can write, so that its folder can be checked before any work."""

import os
from itertools import product
from string import Formatter

from spade_eval.records.ledger import Ledger
from spade_eval.report.names import FIGURES, FORMATS, WORKFLOW_TABLE_FILES
from spade_eval.workflow.algorithms import fitted_names, grids
from spade_eval.workflow.console import REPORT_STATUS
from spade_eval.workflow.data_plan import SAMPLE, DataPlan
from spade_eval.workflow.schema import STUDIES, Config

_CHECKED = "SPADE_EVAL_CHECKED"
PAPER_TABLES = (
    *("reproduction.csv", "claims.csv", "ablation.csv", "findings.txt"),
    *("paper_table.csv", "paper_table.md", "paper_table.tex"),
)
REPORT_TABLES = (*WORKFLOW_TABLE_FILES, *PAPER_TABLES, "datasets.md", "datasets.tex")
STUDY_TABLES = tuple(
    f"{name}.csv" for name in (*STUDIES, "agreement", "planted", "lift", "model_lift", "matched")
)
_PICTURES = (
    "figures/published-vs-ours",
    *(f"figures/{{dataset}}/{name}" for name in (*FIGURES, "case-study-[0-9]*")),
    *(f"studies/{{study}}/{{dataset}}{end}" for end in ("", "-factors", "-agreement")),
)
_OF_A_DATASET = (
    *("interactions.parquet", "items.parquet", "core.parquet", "summary.zip", "case-studies.zip"),
    *(f"tables/{name}" for name in WORKFLOW_TABLE_FILES),
)
_OF_A_SEED = (
    *("{part}.parquet", "validation/{part}.parquet", "split.json"),
    *("masks.zip", "split-masks.zip", "groups.zip"),
    *("lists/{algorithm}.parquet", "deep/{algorithm}.zip", "deep/*/{algorithm}.zip"),
    *("reference.zip", "tuning/{model}.json", "studies/{study}.zip", "ablation.zip"),
    *("geometry.parquet", "scores/{algorithm}.parquet", "inspection.zip"),
    *("shards/*/geometry.parquet", "shards/*/scores/{algorithm}.parquet"),
)
_STEPS_OF_A_SEED = (
    *("split", "masks", "groups", "reference", "rerank", "geometry", "score"),
    *("{study}", "tune-{model}"),
    *("fit-{algorithm}", "fit-{algorithm}/*", "import-{algorithm}", "score-{algorithm}"),
    *("shard-*/geometry", "shard-*/score-{algorithm}"),
)
_STEPS = (
    *("report", "{study}", "{dataset}/download-*", "{dataset}/read", "{dataset}/read-items"),
    *(f"{{dataset}}/{n}" for n in ("filter", "summarise", "case-studies", "figures")),
    *(f"{{dataset}}/seed-[0-9]*/{name}" for name in _STEPS_OF_A_SEED),
)
WRITTEN = (
    *("report.html", REPORT_STATUS, "figures/{dataset}/section.json"),
    *(f"tables/{name}" for name in REPORT_TABLES),
    *(f"studies/{{study}}/{name}" for name in (*STUDY_TABLES, "section.json")),
    *(f"{name}.{kind}" for name in _PICTURES for kind in FORMATS),
    *(f"{{dataset}}/{name}" for name in _OF_A_DATASET),
    *(f"{{dataset}}/seed-[0-9]*/{name}" for name in _OF_A_SEED),
    *(f"logs/{name}.log" for name in _STEPS),
    *(f"timings/{name}.tsv" for name in _STEPS),
)


def written_names(config: Config) -> set[str]:
    """Glob patterns within `results_dir`."""
    datasets = [*config.data, *(f"{n}/cutoff-*" for n in config.data if config.data[n].cutoff)]
    values = {
        "dataset": [*datasets, *(f"{name}{SAMPLE}*" for name in datasets)],
        "algorithm": [*fitted_names(config), *config.lists, *config.method_options.reranked],
        "model": list(grids(config)),
        "part": ["train", "history", "test", "times"],
        "study": list(STUDIES),
    }
    patterns = set()
    for name in WRITTEN:
        keys = [key for _, key, _, _ in Formatter().parse(name) if key]
        for chosen in product(*(values[key] for key in keys)):
            patterns.add(name.format(**dict(zip(keys, chosen, strict=True))))
    return patterns


def check_folders(plan: DataPlan, ledger: Ledger) -> None:
    """Snakemake deletes a job's outputs before it starts, so no user's file may have such a name.

    Jobs on a cluster read the rules again. They inherit the variable, and skip the check.
    """
    if os.getenv(_CHECKED) != (folder := str(ledger.results.resolve())):
        ledger.open(written_names(plan.config), plan.input_files())
        _ = plan.outdated_downloads  # refuses a user's file in `cache_dir`
        os.environ[_CHECKED] = folder
