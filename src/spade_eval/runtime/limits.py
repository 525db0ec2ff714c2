"""Sizes past which work is refused before it starts, and the free memory that sets one of them."""

from collections.abc import Iterator
from contextlib import suppress
from numbers import Real
from pathlib import Path

import psutil

from spade_eval.runtime.errors import InputError

MAX_K = 1_000
LEAST_DEPTH, DEPTH = 10, 30
"""A curve's model must rank LEAST_DEPTH x K items per user, and DEPTH x K are used."""
MAX_LIFT_K = MAX_K // LEAST_DEPTH
MOST_USERS, MOST_PAIRS = 20_000, 6_000_000
"""Of the sample on which the lifts are measured."""
MAX_ROWS = 500_000_000
MAX_FILE_BYTES = 20 * 10**9
MAX_LINE_LENGTH = 64 * 10**6
MAX_SHEET_CELLS = 50_000_000
# By cgroup version: the files of the limit and the use, and memory.stat's prefix.
_CGROUP_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def reference_depth(k: int) -> int:
    """How deep a list the planner chooses from."""
    return min(DEPTH * k, MAX_K)


def depth_to_rerank(k: int, table_k: int) -> int:
    """How deep the lists go from which the published re-rankers make lists of k."""
    return max(k, min(LEAST_DEPTH * table_k, MAX_K))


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


def free_memory(root: Path = Path("/")) -> int:
    """How much more this process may take: the host's, or less under SLURM, Docker or ulimit."""
    return max(
        min([psutil.virtual_memory().available, *_free_under_ulimits(), *_free_in_cgroups(root)]), 0
    )


def _free_under_ulimits() -> Iterator[int]:
    with suppress(ImportError):
        import resource

        used = psutil.Process().memory_info()
        taken = {resource.RLIMIT_AS: used.vms, resource.RLIMIT_DATA: getattr(used, "data", 0)}
        for kind, size in taken.items():
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield limit - size


def _free_in_cgroups(root: Path) -> Iterator[int]:
    """A limit may be set on any group above ours, and a container sees its own group as the top."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                own = Path(group.lstrip("/"))
                for folder in (own, *own.parents):
                    yield from _free_in_cgroup(root / "sys/fs/cgroup" / controllers / folder)


def _free_in_cgroup(folder: Path) -> Iterator[int]:
    for limit, used, prefix in _CGROUP_FILES:
        with suppress(OSError, ValueError):
            stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            # Cached files count as used, but give way when memory is needed.
            cached = sum(int(stat.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
            yield int((folder / limit).read_text()) - int((folder / used).read_text()) + cached
