"""The names under which a run can write, so that its folder can be checked before any work."""

import re
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from spade_eval.report.names import ALWAYS_WRITTEN, FIGURES, FORMATS, WORKFLOW_TABLE_FILES
from spade_eval.workflow.algorithms import fitted_names, grids
from spade_eval.workflow.data_plan import SAMPLE
from spade_eval.workflow.schema import STUDIES, Config

TABLES = (*ALWAYS_WRITTEN, "seeds.csv", "sizes.csv")
ACROSS_DATASETS = ("datasets.md", "datasets.tex")
PAPER_TABLES = (
    "reproduction.csv",
    "claims.csv",
    "ablation.csv",
    "findings.txt",
    "paper_table.csv",
    "paper_table.md",
    "paper_table.tex",
)
_PICTURES = (
    "figures/published-vs-ours",
    *(
        f"figures/{{dataset}}/{name}"
        for name in (*FIGURES, "case-study-[0-9]", "case-study-[0-9][0-9]")
    ),
    *(f"studies/{study}/{{dataset}}" for study in ("audit", "tradeoff", "tuning")),
    *(f"studies/sensitivity/{{dataset}}-{name}" for name in ("factors", "agreement")),
)
UNDECLARED = (
    *(f"{name}.{kind}" for name in _PICTURES for kind in FORMATS),
    *(f"studies/{name}/{name}.csv" for name in STUDIES),
    "studies/sensitivity/agreement.csv",
    "studies/audit/planted.csv",
    "studies/audit/lift.csv",
    *(f"{folder}tables/{name}" for folder in ("", "{dataset}/") for name in WORKFLOW_TABLE_FILES),
)
"""What jobs write beside their rules' outputs, as it depends on the data which of it there is."""


def written_names(config: Config, declared: Iterable[str]) -> set[str]:
    """Glob patterns within `results_dir`, from the rules' outputs, logs and benchmarks."""
    results = Path(config.results_dir)
    paths = map(Path, declared)
    names = [path.relative_to(results).as_posix() for path in paths if path.is_relative_to(results)]
    values = {
        "dataset": [*config.data, *(f"{name}{SAMPLE}*" for name in config.data)],
        "algorithm": [*fitted_names(config), *config.lists],
        "model": list(grids(config)),
        "seed": ["[0-9]*"],
    }
    patterns = set()
    for name in (*names, *UNDECLARED):
        # A download's file is known by its checksum instead.
        if "{file}" not in name or name.startswith(("logs/", "timings/")):
            keys = re.findall(r"\{(\w+)\}", name)
            for chosen in product(*(values.get(key, "*") for key in keys)):
                patterns.add(name.format(**dict(zip(keys, chosen, strict=True))))
    return patterns
