"""SPADE for five models on ML-1M: this project against the plain version."""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from measure import Measurement, median_of
from models import PAPER_MODELS, Bench, split_of
from plain_spade import plain_spade

from spade_eval.core.lists import Lists
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.models.build import build_model
from spade_eval.models.registry import MODELS


def _timed(work: Callable[[], object]) -> Measurement:
    """In this process. Memory is what the work itself allocates, traced in a separate run."""
    tracemalloc.start()
    work()
    gigabytes = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()

    def once() -> Measurement:
        cpu, wall = time.process_time(), time.perf_counter()
        work()
        return Measurement(time.process_time() - cpu, time.perf_counter() - wall, gigabytes)

    return median_of(7, once)


def measure_spade(bench: Bench) -> dict[str, Measurement]:
    split = split_of(bench, "ml-1m")
    lists = [build_model(1, MODELS[name]).lists_for(split, 30).items for name in PAPER_MODELS]

    def ours(k: int) -> np.ndarray:
        context = Context(split)
        scores = [score_lists(context, Lists(items[:, :k]), ["spade"]) for items in lists]
        return np.array([one.per_user["spade"].mean(axis=0) for one in scores])

    def plain() -> np.ndarray:
        return plain_spade(split.train, split.history, split.test, lists)

    np.testing.assert_allclose(ours(30), plain(), atol=1e-9)
    return {
        "all K": _timed(lambda: ours(30)),
        "K = 10": _timed(lambda: ours(10)),
        "plain": _timed(plain),
    }
