"""The thread budget, and work in blocks of bounded memory."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from spade_eval.runtime.progress import progress

T = TypeVar("T")
BLOCK_CELLS = 4_000_000

_budget: ContextVar[int | None] = ContextVar("threads", default=None)
_SET_PER_THREAD = ["openmp", "mkl"]
_changing_limits = threading.Lock()
_limits: list[tuple[int, bool]] = []
_originals: dict[str, tuple[Callable[[int], object], int]] = {}


def thread_count() -> int:
    if budget := _budget.get():
        return budget
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def limit_threads(threads: int | None) -> Iterator[None]:
    """Hold our kernels, OpenMP and Arrow to `threads`; None keeps the current budget.

    BLAS gets one thread. Its threads spin while they wait for each other, which on a busy machine
    costs many times the work itself, so `map_blocks` spreads our own products instead.
    """
    token = _budget.set(threads or thread_count())
    try:
        with limit_libraries(thread_count(), threaded_blas=False):
            yield
    finally:
        _budget.reset(token)


@contextmanager
def limit_libraries(threads: int, threaded_blas: bool = True) -> Iterator[None]:
    """Hold BLAS, OpenMP and Arrow to `threads`. Use this, and never threadpoolctl itself.

    Most have one setting for the whole process. Where blocks overlap, the lowest limit holds,
    and the last block to end puts back what the first one found.
    """
    pools = _thread_pools(len(sys.modules))
    own = {"openmp": threads, "blas": threads if threaded_blas else 1}
    with pools.select(internal_api=_SET_PER_THREAD).limit(limits=own):
        try:
            with _changing_limits:
                _limits.append((threads, threaded_blas))
                _remember_original_limits(pools)
                _apply_limits()
            yield
        finally:
            with _changing_limits:
                _limits.remove((threads, threaded_blas))
                _apply_limits()


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the libraries takes longer than scoring a small split, and imports load new ones."""
    return ThreadpoolController()


def _remember_original_limits(pools: ThreadpoolController) -> None:
    for pool in pools.lib_controllers:
        if pool.internal_api not in _SET_PER_THREAD:
            _originals.setdefault(pool.filepath, (pool.set_num_threads, pool.num_threads))
    # Looked up, not imported: the download environment has no Arrow.
    if arrow := sys.modules.get("pyarrow"):
        _originals.setdefault("pyarrow", (arrow.set_cpu_count, arrow.cpu_count()))


def _apply_limits() -> None:
    lowest, threaded_blas = min(_limits, default=(0,))[0], any(wanted for _, wanted in _limits)
    for name, (set_threads, original) in _originals.items():
        limit = lowest if threaded_blas or name == "pyarrow" else 1
        set_threads(limit if _limits else original)
    if not _limits:
        _originals.clear()


def blocks(n_rows: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def shard_rows(n_rows: int, shard: int, shards: int) -> slice:
    """One of `shards` consecutive, nearly equal parts, counted from 0. It may be empty."""
    if not 0 <= shard < shards:
        raise ValueError(f"there is no shard {shard} of {shards}")
    return slice(n_rows * shard // shards, n_rows * (shard + 1) // shards)


def map_blocks(work: Callable[[slice], T], n_rows: int, size: int, label: str) -> list[T]:
    """Run `work` on consecutive slices of the rows. It gains from threads if it frees the GIL."""
    parts = blocks(n_rows, size)
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(progress(pool.map(work, parts), label, len(parts)))
