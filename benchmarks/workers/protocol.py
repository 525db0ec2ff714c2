"""What every worker shares. Workers run in their tool's own environment, without spade_eval.

A worker is called as `python WORKER.py MODEL SPLIT_FOLDER OUTPUT.npz`. It times fitting plus the
top 30 for every test user; imports and loading the split are not timed.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse, load_npz

K = 30
EASE_L2, SLIM_L1, SLIM_L2, NEIGHBOURS = 1000.0, 5e-4, 5e-5, 200

Work = Callable[[str, csr_matrix, csr_matrix], tuple[np.ndarray, Any]]
"""From a model's name, train and history, to the top items and SLIM's weights or None."""


def load(part: str) -> csr_matrix:
    return csr_matrix(load_npz(Path(sys.argv[2]) / f"{part}.npz"))


def top_items(scores: Any, history: csr_matrix) -> np.ndarray:
    dense = scores.toarray() if issparse(scores) else np.asarray(scores)
    dense[history.nonzero()] = -np.inf
    best = np.argpartition(-dense, K, axis=1)[:, :K]
    order = np.argsort(-np.take_along_axis(dense, best, 1), axis=1, kind="stable")
    return np.take_along_axis(best, order, 1)


def slim_objective(train: csr_matrix, weights: Any) -> float:
    train, weights = train.astype(np.float64), csr_matrix(weights, dtype=np.float64)
    residual = (train - train @ weights).data
    penalty = SLIM_L1 * np.abs(weights.data).sum() + SLIM_L2 / 2 * (weights.data**2).sum()
    return float(residual @ residual / (2 * train.shape[0]) + penalty)


def serve(work: Work) -> None:
    train, history = load("train"), load("history")
    cpu, wall = time.process_time(), time.perf_counter()
    items, weights = work(sys.argv[1], train, history)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    objective = np.nan if weights is None else slim_objective(train, weights)
    np.savez(sys.argv[3], items=items, cpu=cpu, wall=wall, objective=objective)
