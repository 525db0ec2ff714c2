"""A run's last lines: its findings and its failed jobs' causes, which Snakemake's output buries."""

import os
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from spade_eval.records.atomic import read_json, write_json
from spade_eval.records.ledger import SET_ASIDE, Ledger
from spade_eval.runtime.errors import counted
from spade_eval.workflow.job import FAILED, STARTED

OUTCOME_FILE = "SPADE_EVAL_OUTCOME"
"""The environment variable in which `spade-eval run` names a file for the Outcome."""
REPORT_STATUS = "_report.json"
"""Written with the report, and set aside with it. It holds the gate's exit status."""
MAX_ERRORS = 12
KILLED = "it was stopped before its end, perhaps for lack of memory or time"


@dataclass
class Outcome:
    results: str
    left_out: list[str]
    """What to tell the user of each data set that waits for a licence."""
    folder: str = field(default_factory=os.getcwd)
    started: float = field(default_factory=time.time)
    wants_report: bool = False
    has_ended: bool = False

    def share(self) -> None:
        """With `spade-eval run`, which has the last word even if there was nothing to do."""
        if path := os.getenv(OUTCOME_FILE):
            write_json(path, asdict(self))

    def end(self) -> None:
        self.has_ended = True
        self.share()
        if OUTCOME_FILE not in os.environ:
            self.print_last_lines()

    def gate_status(self) -> int:
        status = Path(self.results, REPORT_STATUS)
        return read_json(status)["exit_status"] if self.wants_report and status.exists() else 0

    def failures(self) -> dict[Path, str]:
        """The first line of the log of each job that has failed in this run."""
        found = {}
        for log in sorted(Path(self.results, "logs").rglob("*.log")):
            if log.stat().st_mtime >= self.started:
                line = log.read_text("utf-8", "replace").partition("\n")[0]
                if line.startswith(f"{STARTED} ("):
                    found[log] = f"{FAILED}{line.removeprefix(STARTED)}: {KILLED}"
                elif line.startswith(f"{FAILED} ("):
                    found[log] = line
        return found

    def why_missing(self, dataset: str, label: str) -> str:
        logs = Path(self.results, "logs", dataset)
        lines = [line for log, line in self.failures().items() if log.is_relative_to(logs)]
        cause = lines[0].partition("): ")[2].rstrip(".") if lines else "its jobs did not all run"
        return f"{label} is missing: {cause}."

    def print_last_lines(self) -> None:
        for line in (*self._on_report(), *self._on_failures(), *self.left_out):
            print(line, file=sys.stderr)

    def _on_report(self) -> Iterator[str]:
        results = Path(self.results)
        if self.wants_report and (results / REPORT_STATUS).exists():
            if left := Ledger(results).leftovers():
                yield (
                    f"Note: this run did not use {counted(len(left), 'file')} that earlier "
                    f"settings or data gave, such as {left[0]}."
                )
            yield f"The report is {results / 'report.html'}\n"
            yield (results / "tables" / "findings.txt").read_text("utf-8").rstrip()
        elif not (results / REPORT_STATUS).exists() and (results / SET_ASIDE).is_dir():
            yield f"Tables, figures and pages that are out of date are now in {results / SET_ASIDE}"

    def _on_failures(self) -> Iterator[str]:
        if failed := self.failures():
            # One mistake often fails a job for each seed.
            causes = {
                text.partition("): ")[2]: (text, log) for log, text in reversed(failed.items())
            }
            for line, log in sorted(causes.values())[:MAX_ERRORS]:
                yield f"{line}\n  (log: {log})"
            yield "Mend the cause and run the same command again: only what is missing is made."
