"""How much more memory this process may take: the host's, or less under SLURM, Docker or ulimit."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# By cgroup version: the files of the limit and the use, and memory.stat's prefix.
_CGROUP_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def free_memory(root: Path = Path("/")) -> int:
    return max(min([psutil.virtual_memory().available, *_in_limits(), *_in_cgroups(root)]), 0)


def _in_limits() -> Iterator[int]:
    with suppress(ImportError):
        import resource

        used = psutil.Process().memory_info()
        taken = {resource.RLIMIT_AS: used.vms, resource.RLIMIT_DATA: getattr(used, "data", 0)}
        for kind, size in taken.items():
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield limit - size


def _in_cgroups(root: Path) -> Iterator[int]:
    """A limit may be set on any group above ours, and a container sees its own group as the top."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                own = Path(group.lstrip("/"))
                for folder in (own, *own.parents):
                    yield from _in_cgroup(root / "sys/fs/cgroup" / controllers / folder)


def _in_cgroup(folder: Path) -> Iterator[int]:
    for limit, used, prefix in _CGROUP_FILES:
        with suppress(OSError, ValueError):
            stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            # Cached files count as used, but give way when memory is needed.
            cached = sum(int(stat.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
            yield int((folder / limit).read_text()) - int((folder / used).read_text()) + cached
