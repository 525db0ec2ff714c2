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


@dataclass
class Measurement:
    cpu: float
    wall: float
    gigabytes: float
    ndcg: float = float("nan")
    objective: float = float("nan")


def _tree_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            total += process.memory_info().rss
    return total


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
            [str(part) for part in command],
            cwd=folder,
            stdout=output,
            stderr=output,
            env=os.environ | environment,
        )
        threading.Thread(target=watch, args=[process.pid], daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        finished.set()
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed; see {log}")
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measurement(usage.ru_utime + usage.ru_stime, wall, max(peak, largest) / 1e9)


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
