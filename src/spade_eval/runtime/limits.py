"""Sizes past which work is refused before it starts."""

from numbers import Real

from spade_eval.runtime.errors import InputError
from spade_eval.runtime.memory import free_memory

MAX_K = 1_000
LEAST_DEPTH, DEPTH = 10, 30
"""The reference of the lift must rank the first of these times K items, and may rank the second."""
MAX_LIFT_K = MAX_K // LEAST_DEPTH
MAX_ROWS = 500_000_000
MAX_FILE_BYTES = 20 * 10**9
MAX_LINE_LENGTH = 64 * 10**6
MAX_SHEET_CELLS = 50_000_000


def reference_depth(k: int) -> int:
    """How deep a list the planner chooses from."""
    return min(DEPTH * k, MAX_K)


def study_depth(k: int) -> int:
    """How deep a model's lists go for a study. Re-ranking hardly ever reaches further."""
    return min(40 * k, MAX_K)


def require_k(k: int) -> None:
    if not isinstance(k, Real) or not 1 <= k <= MAX_K or k != int(k):
        raise InputError(f"K must be a whole number from 1 to {MAX_K:,}, not {k!r}")


def require_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows, the limit; sample its users")


def require_bytes(name: str, size: float) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than {MAX_FILE_BYTES // 10**9} GB, the limit")


def require_memory(n_bytes: int, purpose: str, advice: str) -> None:
    available = free_memory()
    if n_bytes > available:
        raise InputError(
            f"{purpose} needs {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is free. {advice}"
        )
