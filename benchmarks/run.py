"""Measure this project beside its peers, and print the tables of docs/performance.md."""

import argparse
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from commands import (
    SIZES,
    STAGES,
    STUDIES,
    backtest,
    demo,
    netflix_workflow,
    on_split,
    paper_workflow,
    split_folder,
)
from frames import MEDIUM_USERS, tested_users
from in_process import measure_evaluator, measure_spade
from large_inputs import NETFLIX_USERS, WRITERS, deep_lists_as
from measure import Measurement
from models import OURS, Setup, fit_and_rank
from scorers import score_frames

Row = tuple[str, str, Measurement | None]
"""The work, who did it, and how it went. The first row of a work is what the ratios refer to."""
PEERS = {
    ("ease", "citeulike"): ("lenskit", "scipy", "recpack"),
    ("ease", "ml-1m"): ("lenskit", "cornac", "recpack", "scipy"),
    ("slim", "ml-1m"): ("lenskit", "recpack"),
    ("slim", "citeulike"): ("lenskit", "recpack"),
}
SCORE = "score --recs recs.csv "
CUTOFFS = ("2023-01-01", "2023-04-01", "2023-07-01")
GATE = "score --no-lift --gate old --recs new=deep.csv "
FEATURES = (
    SCORE,
    "score --recs deep.csv",
    SCORE + "--train timed-train.csv --history timed-history.csv",
    SCORE + "--no-lift",
    SCORE + "--no-lift --groups groups.csv",
    SCORE + "--no-lift --titles titles.csv",
    SCORE + "--no-lift --features embeddings.csv",
    SCORE + "--no-lift --features wide.parquet",
    SCORE + "--no-lift --catalogue catalogue.csv",
    "score --no-lift --repeats --test repeats-test.csv --recs repeats-recs.csv",
    GATE + "old=recs.csv",
    GATE + "old=recs.csv --exclude exclude.csv",
    GATE + "old=repeats-recs.csv --drop-seen --test repeats-test.csv",
    "explain --recs recs.csv --titles titles.csv",
    "rerank --recs deep.csv --save-plan plan.json",
    "rerank --recs deep.csv --plan plan.json",
    "rerank --recs one-user.csv --plan plan.json",
)


def models(setup: Setup) -> Iterator[Row]:
    for (model, dataset), peers in PEERS.items():
        for tool in (OURS, *peers):
            yield f"{model}, {dataset}", tool, fit_and_rank(setup, tool, model, dataset)


def spade(setup: Setup) -> Iterator[Row]:
    measured = measure_spade(setup)
    yield "SPADE, ml-1m", f"{OURS}, K = 1..30", measured["all K"]
    yield "SPADE, ml-1m", f"{OURS}, K = 10", measured["K = 10"]
    yield "SPADE, ml-1m", "plain NumPy, K = 1..30", measured["plain"]


def workflow(setup: Setup) -> Iterator[Row]:
    yield "demo", "first run", demo(setup, cold=True)
    yield "demo", OURS, demo(setup, cold=False)
    for tool in setup.checkouts:
        yield "five seeds", tool, paper_workflow(setup, tool)


def backtests(setup: Setup) -> Iterator[Row]:
    for size in ("small", "medium"):
        yield f"{size}, three windows", OURS, backtest(setup, size, CUTOFFS)


def studies(setup: Setup) -> Iterator[Row]:
    for tool in setup.checkouts:
        yield "five seeds, all studies", tool, paper_workflow(setup, tool, *STUDIES)


def netflix(setup: Setup) -> Iterator[Row]:
    for stage in ("whole", *STAGES):
        for tool in setup.checkouts:
            measured = netflix_workflow(setup, NETFLIX_USERS, tool)[stage]
            yield f"Netflix's shape (generated), {stage}", tool, measured


def _medium(setup: Setup, tool: str, metrics: str) -> Measurement | None:
    return score_frames(
        setup, tool, metrics, tested_users(setup.work / f"frames-{MEDIUM_USERS}", MEDIUM_USERS)
    )


def accuracy(setup: Setup) -> Iterator[Row]:
    for tool in (*setup.checkouts, "rectools"):
        yield "200,000 users, six accuracy metrics", tool, _medium(setup, tool, "accuracy")


def million(setup: Setup) -> Iterator[Row]:
    for users in (MEDIUM_USERS, 1_000_000):
        folder = tested_users(setup.work / f"frames-{users}", users)
        yield "default metrics", f"{users:,} users", score_frames(setup, OURS, "default", folder)


def heavy(setup: Setup) -> Iterator[Row]:
    folder = tested_users(setup.work / "heavy", 2_001, 120_000, heavy=100_000)
    yield "one user with 100,000 items", OURS, score_frames(setup, OURS, "default", folder)


def score(setup: Setup) -> Iterator[Row]:
    for size in SIZES:
        for tool in setup.checkouts:
            yield f"{size}, score", tool, on_split(setup, size, SCORE, tool)


def features(setup: Setup) -> Iterator[Row]:
    for words in FEATURES:
        for size in ("medium", "large"):
            yield words, size, on_split(setup, size, words, OURS)


def formats(setup: Setup) -> Iterator[Row]:
    """The lists are read, and scored on NDCG alone. A sheet cannot hold the large ones."""
    for extension in ("csv", *WRITERS):
        for size in ["medium"] if extension == "xlsx" else ["medium", "large"]:
            name = deep_lists_as(split_folder(setup, size), extension)
            yield name, size, on_split(setup, size, f"score --recs {name} --metrics ndcg", OURS)


def evaluator(setup: Setup) -> Iterator[Row]:
    for call, measured in measure_evaluator(setup).items():
        yield "Evaluator, citeulike", call, measured


PARTS: dict[str, Callable[[Setup], Iterator[Row]]] = {
    part.__name__: part
    for group in (
        (models, spade, accuracy, million, heavy, evaluator),
        (score, features, formats, workflow, backtests, studies, netflix),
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
    setup = Setup(arguments.data_dir.resolve(), arguments.work.resolve(), peers, baseline)
    print("| work | by | CPU s | wall s | peak GB | CPU ratio | NDCG@10 | objective |")
    print("| --- | --- | --: | --: | --: | --: | --: | --: |")
    for name in arguments.only:
        print_rows(PARTS[name](setup))


if __name__ == "__main__":
    main()
