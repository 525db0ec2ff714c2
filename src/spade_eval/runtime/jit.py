"""Numba kernels that are compiled once per user, not once per job."""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from scipy.sparse import csr_matrix

P = ParamSpec("P")
R = TypeVar("R")
Rows = tuple[np.ndarray, np.ndarray]
WAIT_SECONDS = 60

_compiling = threading.Lock()


def rows_of(matrix: csr_matrix) -> Rows:
    """A CSR pattern for kernels. Unsigned, which spares Numba's check for negative indices."""
    indptr, indices = (a.astype(np.int32, copy=False) for a in (matrix.indptr, matrix.indices))
    return indptr.view(np.uint32), indices.view(np.uint32)


def helper(function: Callable[P, R], cache: bool = False) -> Callable[P, R]:
    """Mark a function that kernels in the same file call."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy", cache=cache)(function)
    return compiled


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` without the GIL, cached outside the installation.

    The cache goes by the content of the kernel's own file, so helpers stay in that file.
    """

    @cache
    def compiled(types: tuple[Any, ...]) -> Callable[P, R]:
        folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("spade-eval") / "numba")
        source = hashlib.sha256(Path(function.__code__.co_filename).read_bytes()).hexdigest()[:16]
        folder /= Path(f"{source}-{numba.__version__}-{np.__version__}", function.__name__)
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            try:
                return _compile_with_cache(function, types, folder)
            except Exception:
                # The disk is full, or a file is damaged, and unpickling that can raise anything.
                # A mistake in the kernel itself is raised again when it is called.
                shutil.rmtree(folder, ignore_errors=True)
        return helper(function)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        with _compiling:
            dispatcher = compiled(tuple(numba.typeof(argument) for argument in args))
        return dispatcher(*args, **kwargs)

    return call


def _compile_with_cache(
    function: Callable[P, R], types: tuple[Any, ...], folder: Path
) -> Callable[P, R]:
    # Numba goes by a file's path and date. With an empty one here, installations share the work.
    (stand_in := folder / "kernel.py").open("a").close()
    code = function.__code__.replace(co_filename=str(stand_in))
    settings: Any = numba.config
    previous, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        dispatcher: Any = helper(FunctionType(code, function.__globals__), cache=True)
    finally:
        settings.CACHE_DIR = previous
    # Of jobs that start together, one compiles and the others load its work.
    # Numba needs no lock, so a folder that cannot be locked costs only time.
    with ExitStack() as locked:
        with suppress(OSError, NotImplementedError):
            locked.enter_context(FileLock(f"{folder}.lock", WAIT_SECONDS))
        dispatcher.compile(types)
    return dispatcher
