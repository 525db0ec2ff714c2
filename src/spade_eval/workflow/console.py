"""What a run prints in place of Snakemake's own output, and after it."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Timer

from tqdm import tqdm

from spade_eval.records.ledger import Ledger
from spade_eval.runtime.errors import counted
from spade_eval.workflow.job import FAILED, say

COMPACT = "SPADE_EVAL_COMPACT"
"""The environment variable that asks for CompactProgress."""
MAX_ERRORS = 12
MAX_NAMED = 3
SLOW_SECONDS = 10


def _event(record: logging.LogRecord) -> str:
    return str(getattr(record, "event", "")).lower()


def _some(changes: Sequence[str]) -> str:
    more = len(changes) - MAX_NAMED
    return ", ".join(changes[:MAX_NAMED]) + f", and {more} more" * (more > 0)


@dataclass(eq=False)
class Watch(logging.Filter):
    """On Snakemake's logger: says why a job runs again, and why one failed that left no word."""

    logs: Path
    changes: dict[Path, list[str]] = field(default_factory=dict)
    """By a job's log, what has changed since it last ran."""
    has_run: bool = False
    _is_interrupted: bool = False

    def filter(self, record: logging.LogRecord) -> bool:
        is_error = _event(record).endswith("job_error")
        self.has_run |= is_error or _event(record).endswith("progress")
        logs = list(map(Path, getattr(record, "log", None) or ()))
        if _event(record).endswith("job_info") and logs and (own := self.changes.get(logs[0])):
            record.reason, record.changes = f"Changed: {_some(own)}", own
        if str(record.msg).startswith("Cannot restore"):
            return False  # of each table that a failed job had not yet written
        if "Signals.SIGINT" in str(record.msg):
            self._is_interrupted = True
            return False
        if not is_error or self._is_interrupted:
            return not is_error
        for log in logs:
            with suppress(OSError):
                if log.is_relative_to(self.logs) and not (log.exists() and log.stat().st_size):
                    cause = "it ended without a message, perhaps for lack of memory or time"
                    say(log, f"{FAILED} ({log.stem.partition('-')[0]}): {cause}")
        return True


class CompactProgress(logging.Filter):
    """On Snakemake's logger: a bar on a terminal, or else lines for slow jobs and each fifth."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: tqdm[None] | None = None
        self._fifths = 0
        self._named: set[str] = set()
        self._waiting: dict[int, Timer] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        event, fields = _event(record), vars(record)
        if new := [one for one in fields.get("changes", ()) if one not in self._named]:
            self._named.update(new)
            tqdm.write(f"Changed since the last run: {_some(new)}.", sys.stderr)
        if event.endswith("job_info") and fields.get("rule_msg") and sys.stderr.isatty():
            self._bar = self._bar or tqdm(
                total=1, leave=False, bar_format="{n}/{total} {bar:20} {desc}"
            )
            self._bar.set_description_str(fields["rule_msg"])
        elif event.endswith("job_info") and fields.get("rule_msg"):
            timer = Timer(SLOW_SECONDS, tqdm.write, [f"{fields['rule_msg']} ...", sys.stderr])
            timer.daemon, self._waiting[fields["jobid"]] = True, timer
            timer.start()
        elif event.endswith(("job_finished", "job_error")):
            if ended := self._waiting.pop(fields.get("job_id", fields.get("jobid", -1)), None):
                ended.cancel()
        elif event.endswith("progress"):
            self._advance(fields["done"], fields["total"])
        if record.levelno >= logging.WARNING:
            # The last lines give each failed job's cause.
            return not event.endswith("job_error") and "CalledProcessError" not in str(record.msg)
        return str(record.msg).startswith("Nothing to be done")

    def _advance(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total, self._bar.n = total, done
            self._bar.refresh() if done < total else self._bar.close()
        elif (fifths := 5 * done // total) > self._fifths:
            self._fifths = fifths
            print(f"{done} of {total} jobs are done.", file=sys.stderr)


def failures(results: Path, since: float) -> dict[Path, str]:
    """The first line of the log of each job that has failed since then."""
    logs = (log for log in (results / "logs").rglob("*.log") if log.stat().st_mtime >= since)
    lines = {log: log.read_text("utf-8", "replace").partition("\n")[0] for log in sorted(logs)}
    return {log: line for log, line in lines.items() if line.startswith(FAILED)}


def why_missing(label: str, logs: Path, failed: dict[Path, str]) -> str:
    causes = [line.partition("): ")[2] for log, line in failed.items() if log.is_relative_to(logs)]
    return f"{label} is missing: {causes[0].rstrip('.') if causes else 'its jobs did not all run'}."


def changed_line(changes: Sequence[str]) -> str:
    return (
        f"{FAILED}: changed during the run: {_some(changes)}. Some results are out of date, so "
        "run the same command again."
    )


def last_lines(ledger: Ledger, report: Path, since: float, has_run: bool) -> Iterator[str]:
    """The findings, and the failed jobs' messages, which Snakemake's own output buries."""
    if report in ledger.finished():
        yield (ledger.results / "tables" / "findings.txt").read_text("utf-8")
        if left := ledger.outdated():
            yield (
                f"Note: this run did not use {counted(len(left), 'file')} that earlier settings "
                f"or data gave, such as {left[0]}."
            )
        yield f"The report is {report}"
    elif has_run and ledger.is_wanted(report) and report.exists():
        yield f"{report} and the tables are out of date: they do not match today's input."
    if failed := failures(ledger.results, since):
        # One mistake often fails a job for each seed.
        causes = {line.partition("): ")[2]: (line, log) for log, line in reversed(failed.items())}
        for line, log in sorted(causes.values())[:MAX_ERRORS]:
            yield f"{line}\n  (log: {log})"
        yield "Mend the cause and run the same command again: only what is missing will be made."
