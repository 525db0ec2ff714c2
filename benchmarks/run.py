"""Measure this project beside its peers, and print the tables of docs/performance.md."""

import argparse
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from commands import STAGES, large_score, netflix_workflow, paper_workflow, studies_workflow
from frames import MEDIUM_USERS, tested_users
from large_inputs import NETFLIX_USERS
from measure import Measurement, total
from models import BASELINE, DATASETS, OURS, PAPER_MODELS, Bench, fit_and_rank
from scorers import score_frames
from spade import measure_spade

Row = tuple[str, str, Measurement | None]
"""The work, who did it, and how it went. The first row of a work is what the ratios refer to."""
PEERS = {
    ("ease", "citeulike"): ("lenskit", "scipy", "recpack"),
    ("ease", "ml-1m"): ("lenskit", "cornac", "recpack", "scipy"),
    ("slim", "ml-1m"): ("lenskit", "recpack"),
    ("slim", "citeulike"): ("lenskit", "recpack"),
}


def models(bench: Bench) -> Iterator[Row]:
    for (model, dataset), peers in PEERS.items():
        for tool in (OURS, *peers):
            yield f"{model}, {dataset}", tool, fit_and_rank(bench, tool, model, dataset)


def spade(bench: Bench) -> Iterator[Row]:
    measured = measure_spade(bench)
    yield "SPADE, ml-1m", f"{OURS}, K = 1..30", measured["all K"]
    yield "SPADE, ml-1m", f"{OURS}, K = 10", measured["K = 10"]
    yield "SPADE, ml-1m", "plain NumPy, K = 1..30", measured["plain"]


def workflow(bench: Bench) -> Iterator[Row]:
    cold = paper_workflow(bench, cold=True)
    yield "workflow", OURS, paper_workflow(bench, cold=False)
    yield "workflow", f"{OURS}, first run", cold
    fits = [fit_and_rank(bench, "recpack", m, d) for d in DATASETS for m in PAPER_MODELS]
    ran = [fit for fit in fits if fit]
    yield "workflow", "recpack, fits and NDCG", total(ran) if ran == fits else None


def studies(bench: Bench) -> Iterator[Row]:
    work = "five seeds, all studies"
    yield work, OURS, studies_workflow(bench, OURS)
    yield work, BASELINE, studies_workflow(bench, BASELINE) if bench.baseline else None


def netflix(bench: Bench) -> Iterator[Row]:
    for stage in ("whole", *STAGES):
        work = f"Netflix's shape (generated), {stage}"
        for users in (NETFLIX_USERS, NETFLIX_USERS // 10):
            yield work, f"{users:,} users", netflix_workflow(bench, users)[stage]
        earlier = netflix_workflow(bench, NETFLIX_USERS, BASELINE) if bench.baseline else {}
        yield work, f"{BASELINE}, {NETFLIX_USERS:,} users", earlier.get(stage)


def _medium(bench: Bench, tool: str, metrics: str) -> Measurement | None:
    return score_frames(bench, tool, metrics, tested_users(bench.work / "medium", MEDIUM_USERS))


def accuracy(bench: Bench) -> Iterator[Row]:
    for tool in (OURS, "rectools", BASELINE):
        yield "medium, six accuracy metrics", tool, _medium(bench, tool, "accuracy")


def defaults(bench: Bench) -> Iterator[Row]:
    for tool in (OURS, BASELINE):
        yield "medium, default metrics", tool, _medium(bench, tool, "default")


def extras(bench: Bench) -> Iterator[Row]:
    yield "the lift and the checks, medium", "without", _medium(bench, OURS, "default")
    yield "the lift and the checks, medium", "with", _medium(bench, OURS, "everything")


def million(bench: Bench) -> Iterator[Row]:
    for users, name in ((MEDIUM_USERS, "medium"), (1_000_000, "million")):
        measured = score_frames(bench, OURS, "default", tested_users(bench.work / name, users))
        yield "more users, default metrics", f"{users:,} users", measured


def heavy(bench: Bench) -> Iterator[Row]:
    folder = tested_users(bench.work / "heavy", 2_001, 120_000, heavy=100_000)
    for tool in (OURS, BASELINE):
        yield "one user with 100,000 items", tool, score_frames(bench, tool, "default", folder)


def score(bench: Bench) -> Iterator[Row]:
    for users in (100_000, 1_000_000):
        yield (
            "score, 200,000 items (generated)",
            f"{users:,} train users",
            large_score(bench, users),
        )


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    part.__name__: part
    for group in (
        (models, spade, workflow, score),
        (accuracy, defaults, extras, million, heavy),
        (studies, netflix),
    )
    for part in group
}


def print_rows(rows: Iterator[Row]) -> None:
    first: dict[str, Measurement] = {}
    for work, who, own in rows:
        if own is None:
            print(f"| {work} | {who} | not run: give --peer or --baseline | | | | | |", flush=True)
            continue
        ratio = own.cpu / first.setdefault(work, own).cpu
        quality = ["" if math.isnan(v) else f"{v:.4f}" for v in (own.ndcg, own.objective)]
        costs = [f"{v:.3g}" if v < 100 else f"{v:.0f}" for v in (own.cpu, own.wall, own.gigabytes)]
        print("|", " | ".join([work, who, *costs, f"{ratio:.2f}", *quality]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, default="data", help="holds citeulike/ and ml-1m/")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(__file__).parent / "work",
        help="inputs and peers' results are kept here",
    )
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="NAME=PYTHON",
        help="lenskit, recpack, cornac or rectools",
    )
    parser.add_argument("--baseline", type=Path, help="an earlier checkout, to run beside this one")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    peers = {
        name: str(Path(python).absolute())
        for name, _, python in (p.partition("=") for p in arguments.peer)
    }
    baseline = arguments.baseline and arguments.baseline.resolve()
    bench = Bench(arguments.data_dir.resolve(), arguments.work.resolve(), peers, baseline)
    print("| work | by | CPU s | wall s | peak GB | CPU ratio | NDCG@10 | objective |")
    print("| --- | --- | --: | --: | --: | --: | --: | --: |")
    for name in arguments.only:
        print_rows(PARTS[name](bench))


if __name__ == "__main__":
    main()
