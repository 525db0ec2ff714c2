"""Scoring generated data frames, by this project, its earlier checkout and RecTools."""

import json
import sys
from functools import cache
from pathlib import Path

from frames import tested_users
from measure import Measurement, median_of, run
from models import WORKERS, Setup


@cache
def score_frames(setup: Setup, tool: str, metrics: str, folder: Path) -> Measurement | None:
    """None for a peer that is not given. Nothing is remembered between runs."""
    python = setup.peers.get(tool) if tool == "rectools" else sys.executable
    if not python:
        return None

    def once(inputs: Path) -> Measurement:
        print(f"running {tool}: {metrics} on {inputs.name}", file=sys.stderr)
        command = [python, WORKERS / "with_frames.py", tool, metrics, inputs, "out.json"]
        whole = run(command, inputs, **setup.environment(tool))
        timed = json.loads((inputs / "out.json").read_text())
        return Measurement(gigabytes=whole.gigabytes, **timed)

    once(tested_users(setup.work / "warm-up", 500, 300))  # compiles the kernels
    return median_of(3, lambda: once(folder))
