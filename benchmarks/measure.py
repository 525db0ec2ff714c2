"""Timing a command, and remembering the result."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

# A process inherits its parent's peak memory, so a small one stands in between.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=open("usage.txt", "w"), flush=True)
sys.exit(status != 0)
"""


@dataclass
class Measurement:
    cpu: float
    wall: float
    gigabytes: float
    ndcg: float = float("nan")
    objective: float = float("nan")


def _tree_bytes(pid: int) -> int:
    with suppress(psutil.Error):
        return sum(child.memory_info().rss for child in psutil.Process(pid).children(True))
    return 0


def run(command: Sequence[object], folder: Path, **environment: str) -> Measurement:
    """CPU time covers child processes. Memory is the peak of the whole process tree."""
    log = folder / "last-command.log"
    peak, finished = 0, threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while not finished.wait(0.25):
            peak = max(peak, _tree_bytes(pid))

    with log.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)],
            cwd=folder,
            stdout=output,
            stderr=output,
            env=os.environ | environment,
        )
        threading.Thread(target=watch, args=[process.pid], daemon=True).start()
        status = process.wait()
        wall = time.perf_counter() - start
        finished.set()
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed; see {log}")
    cpu, largest = map(float, (folder / "usage.txt").read_text().split())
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
