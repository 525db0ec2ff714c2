"""The run's last lines."""

import atexit
import sys
import time
from collections.abc import Sequence
from pathlib import Path

FAILED = "Error"
MAX_ERRORS = 12


def say_at_exit(results: Path, notes: Sequence[str]) -> None:
    """Repeat the failed jobs' messages, which Snakemake's own output buries.

    At exit, because `onsuccess` does not fire when there is nothing to do.
    """
    started = time.time()

    def say() -> None:
        failures = [
            f"{first}\n  (log: {log})"
            for log in sorted((results / "logs").rglob("*.log"))
            if log.stat().st_mtime >= started
            and (first := log.read_text("utf-8", "replace").partition("\n")[0]).startswith(FAILED)
        ]
        report = results / "report.html"
        fresh = (
            [f"The report is {report}"]
            if report.exists() and report.stat().st_mtime >= started
            else []
        )
        for line in (*failures[:MAX_ERRORS], *fresh, *notes):
            print(line, file=sys.stderr)

    atexit.register(say)
