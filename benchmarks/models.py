"""Fitting and ranking, by this project and by its peers, on one split."""

import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
from measure import Measurement, median_of, remembered, run
from scipy.sparse import save_npz

from spade_eval.core.lists import Lists
from spade_eval.core.split import Split, build_split
from spade_eval.core.store import write_tables
from spade_eval.datasets.formats.registry import FORMATS
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.prepare import prepare, split_for_seed
from spade_eval.datasets.protocols import Parts
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists

WORKERS = Path(__file__).resolve().parent / "workers"
DATASETS = {"citeulike": ("citeulike", None), "ml-1m": ("movielens-dat", 4.0)}
PAPER_MODELS = ("ease", "slim", "itemknn", "popularity", "random")
OURS, BASELINE = "spade_eval", "baseline"


@dataclass(frozen=True, eq=False)
class Setup:
    data_dir: Path
    work: Path
    peers: dict[str, str]
    """The Python program of each peer's environment."""
    baseline: Path | None = None
    """An earlier checkout of this project, which runs in our environment."""

    @property
    def checkouts(self) -> list[str]:
        return [OURS, BASELINE] if self.baseline else [OURS]

    def environment(self, tool: str) -> dict[str, str]:
        if tool != BASELINE or not self.baseline:
            return {}
        kernels = self.work / "baseline-kernels"
        return {"PYTHONPATH": str(self.baseline / "src"), "NUMBA_CACHE_DIR": str(kernels)}


@cache
def parts_of(setup: Setup, dataset: str) -> Parts:
    """The workflow's split for seed 1."""
    log, (format_name, threshold) = setup.work / dataset / "log.parquet", DATASETS[dataset]
    source = Source(sorted((setup.data_dir / dataset).rglob("*.*")))
    write_tables(log, import_module(FORMATS[format_name]).interactions(source))
    return split_for_seed(prepare(log, threshold).parts, seed=1)[0]


@cache
def split_of(setup: Setup, dataset: str) -> Split:
    """It is also saved as matrices for the workers."""
    split = build_split(**(parts := parts_of(setup, dataset)), repeats=False)
    for name in parts:
        save_npz(setup.work / dataset / f"{name}.npz", getattr(split, name))
    return split


@cache
def fit_and_rank(setup: Setup, tool: str, model: str, dataset: str) -> Measurement | None:
    """None for a peer that is neither given nor remembered from an earlier run."""
    split, folder = split_of(setup, dataset), setup.work / dataset
    python = {OURS: sys.executable, "scipy": sys.executable, **setup.peers}.get(tool)

    def once() -> Measurement:
        print(f"running {tool}: {model} on {dataset}", file=sys.stderr)
        whole = run([python, WORKERS / f"with_{tool}.py", model, folder, "out.npz"], folder)
        out = np.load(folder / "out.npz")
        ndcg = score_lists(Context(split), Lists(out["items"]), ["ndcg"]).at(10)["ndcg"]
        times = float(out["cpu"]), float(out["wall"])
        return Measurement(*times, whole.gigabytes, ndcg, float(out["objective"]))

    if tool == OURS:
        return median_of(3, once)
    record = folder / f"{tool}-{model}.json"
    return remembered(record, lambda: median_of(3, once)) if python or record.exists() else None
