"""Timing a command, and remembering the result."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

# A process inherits its parent's peak memory, so a small one stands in between. On Linux it also
# adopts the processes that nobody waits for, such as a fork server, and so gets their CPU time.
LAUNCHER = """
import ctypes, os, resource, sys, time
PR_SET_CHILD_SUBREAPER = 36
if sys.platform == "linux" and ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
    sys.exit("cannot become a subreaper")
start = time.perf_counter()
command = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
try:
    while True:
        pid, code = os.wait()
        if pid == command:
            status, wall = code, time.perf_counter() - start
except ChildProcessError:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
with open("usage.txt", "w") as file:
    print(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""
GATE_STATUSES = 3, 4
"""A gate that fails or is undecided has done all of its work."""


@dataclass
class Measurement:
    cpu: float
    wall: float
    gigabytes: float
    ndcg: float = float("nan")
    objective: float = float("nan")


def _tree_bytes(pid: int) -> int:
    """A page that processes share counts once, where the system can tell (PSS)."""
    size = 0
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                is_linux = sys.platform == "linux"
                size += child.memory_full_info().pss if is_linux else child.memory_info().rss
    return size


def run(command: Sequence[object], folder: Path, **environment: str) -> Measurement:
    """CPU time covers all descendants, whose end is awaited. Memory is their joint peak."""
    log = folder / "last-command.log"
    peak, finished = 0, threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while not finished.wait(0.25):
            peak = max(peak, _tree_bytes(pid))

    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)],
            cwd=folder,
            stdout=output,
            stderr=output,
            env=os.environ | environment,
        )
        threading.Thread(target=watch, args=[process.pid], daemon=True).start()
        status = process.wait()
        finished.set()
    if status not in (0, *GATE_STATUSES):
        sys.exit(f"{' '.join(map(str, command))} failed; see {log}")
    cpu, wall, largest = map(float, (folder / "usage.txt").read_text().split())
    largest *= 1 if sys.platform == "darwin" else 1024
    return Measurement(cpu, wall, max(peak, largest) / 1e9)


def total(parts: Sequence[Measurement]) -> Measurement:
    cpu, wall = sum(part.cpu for part in parts), sum(part.wall for part in parts)
    return Measurement(cpu, wall, max(part.gigabytes for part in parts))


def median_of(repeats: int, measure: Callable[[], Measurement]) -> Measurement:
    """The run with the median CPU time. Work that takes over half a minute runs once."""
    runs = [measure()]
    while len(runs) < repeats and runs[0].cpu < 30:
        runs.append(measure())
    return sorted(runs, key=lambda run: run.cpu)[len(runs) // 2]


def remembered(path: Path, measure: Callable[[], Measurement]) -> Measurement:
    if not path.exists():
        path.write_text(json.dumps(asdict(measure())))
    return Measurement(**json.loads(path.read_text()))
