"""Whole commands, timed from outside: start-up, reading and writing included."""

import shutil
import sys
from functools import cache
from pathlib import Path

import pandas as pd
from large_inputs import large_split, netflix_shaped
from measure import Measurement, run, total
from models import OURS, PAPER_MODELS, Bench

COMMAND = (sys.executable, "-m", "spade_eval")
SEED = "results/netflix/seed-1"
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


def paper_workflow(bench: Bench, cold: bool) -> Measurement:
    """CiteULike and ML-1M with one seed. `cold` starts without any compiled kernel."""
    folder = _fresh(bench.work / "workflow")
    config = ("datasets=[citeulike,ml-1m]", "seeds=[1]", f"data_dir={bench.data_dir}")
    kernels = bench.work / "kernels"
    if cold:
        _fresh(kernels)
    return run([*COMMAND, "run", "--config", *config], folder, NUMBA_CACHE_DIR=str(kernels))


def studies_workflow(bench: Bench, tool: str) -> Measurement:
    """CiteULike and ML-1M with five seeds and all four studies, once the kernels are compiled."""
    environment = bench.environment(tool)
    command = (*COMMAND, "run", *STUDIES, "--config", f"data_dir={bench.data_dir}")
    run([*COMMAND, "demo"], _fresh(bench.work / f"demo-{tool}"), **environment)
    config = ("datasets=[citeulike,ml-1m]", "seeds=[1,2,3,4,5]")
    return run([*command, *config], _fresh(bench.work / f"studies-{tool}"), **environment)


@cache
def netflix_workflow(bench: Bench, users: int, tool: str = OURS) -> dict[str, Measurement]:
    """The whole run without the user cap, one stage after the other."""
    data_dir = netflix_shaped(bench.work / f"netflix-{users}", users)
    folder = _fresh(bench.work / f"workflow-{users}-{tool}")
    environment = bench.environment(tool)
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


@cache
def large_score(bench: Bench, train_users: int) -> Measurement:
    folder = large_split(bench.work / f"split-{train_users}", train_users)
    files = [word for part in ("train", "history", "test") for word in (f"--{part}", f"{part}.csv")]
    measured = run(
        [*COMMAND, "score", *files, "--recs", "itemknn=recs.csv", "--out", "out"], folder
    )
    measured.ndcg = _ndcg(folder / "out" / "metrics.csv", "itemknn")
    return measured
