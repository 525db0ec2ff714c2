"""Calls of the library, timed in this process."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from measure import Measurement, median_of
from models import PAPER_MODELS, Setup, parts_of, split_of
from plain_spade import plain_spade

from spade_eval import Evaluator
from spade_eval.core.lists import Lists, lists_table
from spade_eval.core.store import pair_tables
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.models.build import build_model
from spade_eval.models.registry import MODELS


def _timed(work: Callable[[], object], repeats: int = 7) -> Measurement:
    """Memory is what the work itself allocates, traced in a separate run."""
    tracemalloc.start()
    work()
    gigabytes = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()

    def once() -> Measurement:
        cpu, wall = time.process_time(), time.perf_counter()
        work()
        return Measurement(time.process_time() - cpu, time.perf_counter() - wall, gigabytes)

    return median_of(repeats, once)


def measure_spade(setup: Setup) -> dict[str, Measurement]:
    """Five models on ML-1M: this project against the plain version."""
    split = split_of(setup, "ml-1m")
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


def measure_evaluator(setup: Setup) -> dict[str, Measurement]:
    split = split_of(setup, "citeulike")
    lists = lists_table(build_model(1, MODELS["itemknn"]).lists_for(split, 10), split).to_pandas()
    parts: dict[str, Any] = {
        name: next(pair_tables(pairs)).to_pandas()
        for name, pairs in parts_of(setup, "citeulike").items()
    }
    prepared = Evaluator(**parts, k=10)
    return {
        "a further score": _timed(lambda: prepared.score(lists)),
        "evaluate": _timed(lambda: Evaluator(**parts, k=10).evaluate({"itemknn": lists}), 3),
    }
