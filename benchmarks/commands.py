"""Whole commands, timed from outside: start-up, reading and writing included."""

import shutil
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd
from large_inputs import generated_split, netflix_shaped, with_further_files
from measure import Measurement, median_of, run, total
from models import OURS, PAPER_MODELS, Setup

COMMAND = (sys.executable, "-m", "spade_eval")
SEED = "results/netflix/seed-1"
SIZES = {
    "small": (6_000, 2_000, 40),
    "medium": (30_000, 30_000, 17),
    "large": (300_000, 300_000, 17),
}
"""Users, items and a user's mean number of items."""
PARTS = ("train", "history", "test")
STUDIES = ("sensitivity", "audit", "tradeoff", "tuning")
STAGES = {
    "reading": ["results/netflix/interactions.parquet"],
    "splitting": ["splits"],
    "fitting": [f"{SEED}/lists/{model}.parquet" for model in PAPER_MODELS],
    "scoring": [f"{SEED}/scores/{model}.parquet" for model in PAPER_MODELS],
    "analysis and report": ["all"],
}


def _fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _ndcg(metrics: Path, algorithm: str) -> float:
    table = pd.read_csv(metrics).query("metric == 'ndcg' and k == 10")
    return table[table.algorithm == algorithm].value.iloc[0]


@cache
def _warmed(setup: Setup, tool: str) -> dict[str, str]:
    """The tool's environment, once its kernels are compiled."""
    run([*COMMAND, "demo"], _fresh(setup.work / "demo"), **setup.environment(tool))
    return setup.environment(tool)


def demo(setup: Setup, cold: bool) -> Measurement:
    """`cold` starts without any compiled kernel."""
    kernels = _fresh(setup.work / "kernels") if cold else setup.work / "kernels"
    return run([*COMMAND, "demo"], _fresh(setup.work / "demo"), NUMBA_CACHE_DIR=str(kernels))


def paper_workflow(setup: Setup, tool: str, *studies: str) -> Measurement:
    """CiteULike and ML-1M with five seeds."""
    config = ("datasets=[citeulike,ml-1m]", f"data_dir={setup.data_dir}")
    folder, environment = _fresh(setup.work / f"workflow-{tool}"), _warmed(setup, tool)
    return run([*COMMAND, "run", *studies, "--config", *config], folder, **environment)


@cache
def netflix_workflow(setup: Setup, users: int, tool: str = OURS) -> dict[str, Measurement]:
    """The whole run without the user cap, one stage after the other."""
    data_dir = netflix_shaped(setup.work / f"netflix-{users}", users)
    folder = _fresh(setup.work / f"workflow-{users}-{tool}")
    environment = _warmed(setup, tool)
    config = (
        "datasets=[netflix]",
        "seeds=[1]",
        f"data_dir={data_dir}",
        "data={netflix: {max_users: null}}",
    )
    measured = {
        stage: run([*COMMAND, "run", *targets, "--config", *config], folder, **environment)
        for stage, targets in STAGES.items()
    }
    whole = total(list(measured.values()))
    whole.ndcg = _ndcg(folder / "results" / "tables" / "metrics.csv", "ease")
    # Snakemake's start-up would flatter how a stage grows.
    idle = run([*COMMAND, "run", "--config", *config], folder, **environment)
    for own in measured.values():
        own.cpu, own.wall = own.cpu - idle.cpu, own.wall - idle.wall
    return {"whole": whole, **measured}


def split_folder(setup: Setup, size: str) -> Path:
    return with_further_files(generated_split(setup.work / size, *SIZES[size]))


def backtest(setup: Setup, size: str, cutoffs: Sequence[str]) -> Measurement:
    """Two built-in models with one seed, tested on the 90 days after each cutoff."""
    words = ["--data", split_folder(setup, size) / "log.parquet", "--cutoff", ",".join(cutoffs)]
    words += ["--horizon", "90d", "--config", "seeds=[1]", "algorithms=[itemknn,popularity]"]
    return run([*COMMAND, "run", *words], _fresh(setup.work / "backtest"), **_warmed(setup, OURS))


@cache
def on_split(setup: Setup, size: str, words: str, tool: str) -> Measurement:
    """One of the commands that read a split. The medium one compiles the large one's kernels."""
    if size == "large":
        on_split(setup, "medium", words, tool)
    folder = split_folder(setup, size)
    parts = PARTS[:2] if "--plan " in words else PARTS
    files = [w for part in parts if f"--{part} " not in words for w in (f"--{part}", f"{part}.csv")]
    if words.startswith("explain"):
        files += ["--user", str(pd.read_csv(folder / "recs.csv", nrows=1).user[0])]

    def once() -> Measurement:
        out = _fresh(folder / "out") / ("far.csv" if words.startswith("rerank") else "")
        return run([*COMMAND, *words.split(), *files, "--out", out], folder, **_warmed(setup, tool))

    return median_of(1 if size == "large" else 3, once)
