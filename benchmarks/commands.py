"""Whole commands, timed from outside: start-up, reading and writing included."""

import shutil
import sys
from functools import cache
from pathlib import Path

import pandas as pd
from large_inputs import large_split, netflix_shaped
from measure import Measurement, run
from models import Bench

COMMAND = (sys.executable, "-m", "spade_eval")
STAGES = {
    "reading": ["read"],
    "splitting": ["filter", "split"],
    "scoring": ["geometry", "score-*", "summarise"],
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


@cache
def netflix_workflow(bench: Bench, users: int) -> dict[str, Measurement]:
    """The whole run without the user cap, and Snakemake's own record of its stages."""
    data_dir = netflix_shaped(bench.work / f"netflix-{users}", users)
    folder = _fresh(bench.work / f"workflow-{users}")
    config = (
        "datasets=[netflix]",
        "seeds=[1]",
        f"data_dir={data_dir}",
        "data={netflix: {max_users: null}}",
    )
    measured = {"whole": run([*COMMAND, "run", "--config", *config], folder)}
    measured["whole"].ndcg = _ndcg(folder / "results" / "tables" / "metrics.csv", "ease")
    for stage, jobs in STAGES.items():
        paths = [p for job in jobs for p in (folder / "results" / "timings").rglob(f"{job}.tsv")]
        table = pd.concat(pd.read_csv(path, sep="\t") for path in paths)
        gigabytes = table.max_rss.max() * 2**20 / 1e9
        measured[stage] = Measurement(table.cpu_time.sum(), table.s.sum(), gigabytes)
    return measured


@cache
def large_score(bench: Bench, train_users: int) -> Measurement:
    folder = large_split(bench.work / f"split-{train_users}", train_users)
    files = [word for part in ("train", "history", "test") for word in (f"--{part}", f"{part}.csv")]
    measured = run(
        [*COMMAND, "score", *files, "--recs", "itemknn=recs.csv", "--out", "out"], folder
    )
    measured.ndcg = _ndcg(folder / "out" / "metrics.csv", "itemknn")
    return measured
