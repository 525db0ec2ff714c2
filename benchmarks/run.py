"""Measure this project beside its peers, and print the tables of docs/performance.md."""

import argparse
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from commands import STAGES, large_score, netflix_workflow, paper_workflow
from large_inputs import NETFLIX_USERS
from measure import Measurement, total
from models import DATASETS, OURS, PAPER_MODELS, Bench, fit_and_rank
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


def netflix(bench: Bench) -> Iterator[Row]:
    for stage in ("whole", *STAGES):
        for users in (NETFLIX_USERS // 10, NETFLIX_USERS):
            yield (
                f"Netflix's shape (generated), {stage}",
                f"{users:,} users",
                netflix_workflow(bench, users)[stage],
            )


def score(bench: Bench) -> Iterator[Row]:
    for users in (100_000, 1_000_000):
        yield (
            "score, 200,000 items (generated)",
            f"{users:,} train users",
            large_score(bench, users),
        )


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    part.__name__: part for part in (models, spade, workflow, netflix, score)
}


def print_rows(rows: Iterator[Row]) -> None:
    first: dict[str, Measurement] = {}
    for work, who, own in rows:
        if own is None:
            print(f"| {work} | {who} | not run: give --peer | | | | | |", flush=True)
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
        help="lenskit, recpack or cornac",
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    peers = {
        name: str(Path(python).absolute())
        for name, _, python in (p.partition("=") for p in arguments.peer)
    }
    bench = Bench(arguments.data_dir.resolve(), arguments.work.resolve(), peers)
    print("| work | by | CPU s | wall s | peak GB | CPU ratio | NDCG@10 | objective |")
    print("| --- | --- | --: | --: | --: | --: | --: | --: |")
    for name in arguments.only:
        print_rows(PARTS[name](bench))


if __name__ == "__main__":
    main()
