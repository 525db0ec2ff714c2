"""Running Snakemake for `spade-eval run`: brief progress, the last lines and the exit status."""

import os
import re
import signal
import subprocess
import sys
from collections import deque
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer

from tqdm import tqdm

from spade_eval.records.atomic import read_json
from spade_eval.workflow.console import OUTCOME_FILE, Outcome

SLOW_SECONDS = 10
KEPT_LINES = 40
NOTHING_TO_DO = "Nothing to be done"


class Progress:
    """From Snakemake's output: a bar on a terminal, or else lines for slow jobs and each fifth."""

    def __init__(self) -> None:
        self._bar: tqdm[None] | None = None
        self._fifths = 0
        self._waiting: dict[str, Timer] = {}

    def read(self, line: str) -> None:
        if (job := re.match(r"Job (\d+): (.*)", line)) and sys.stderr.isatty():
            self._bar = self._bar or tqdm(
                total=1, leave=False, bar_format="{n}/{total} {bar:20} {desc}"
            )
            self._bar.set_description_str(job[2])
        elif job:
            timer = Timer(SLOW_SECONDS, tqdm.write, [f"{job[2]} ...", sys.stderr])
            timer.daemon, self._waiting[job[1]] = True, timer
            timer.start()
        elif ended := re.match(r"(?:Finished job(?:id:)?| +jobid:) (\d+)", line):
            if ended[1] in self._waiting:
                self._waiting.pop(ended[1]).cancel()
        elif steps := re.match(r"(\d+) of (\d+) steps", line):
            self._advance(int(steps[1]), int(steps[2]))
        elif line.startswith(NOTHING_TO_DO):
            sys.stderr.write(line)

    def _advance(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total, self._bar.n = total, done
            self._bar.refresh()
        elif (fifths := 5 * done // total) > self._fifths:
            self._fifths = fifths
            print(f"{done} of {total} jobs are done.", file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def supervise(command: list[str], is_brief: bool) -> int:
    """Snakemake's exit status or, if that is 0, the gate's."""
    hidden, progress = deque[str](maxlen=KEPT_LINES), Progress()
    signals, had_nothing_to_do = list[int](), False
    with TemporaryDirectory() as folder:
        shared = Path(folder, "outcome.json")
        environment = os.environ | {OUTCOME_FILE: str(shared)}
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, env=environment, text=True, errors="replace"
        ) as process:
            # A terminal sends Ctrl-C to Snakemake too, which needs time to end its jobs.
            signal.signal(signal.SIGINT, lambda number, _: signals.append(number))
            signal.signal(signal.SIGTERM, lambda *_: process.terminate())
            for line in process.stderr or ():
                had_nothing_to_do |= line.startswith(NOTHING_TO_DO)
                if is_brief:
                    progress.read(line)
                    hidden.extend([] if line.startswith("Using ") else [line])
                else:
                    sys.stderr.write(line)
        progress.close()
        outcome = Outcome(**read_json(shared)) if shared.exists() else Outcome("", [])
    if signals:
        return 128 + signals[0]
    has_ended = outcome.has_ended or had_nothing_to_do
    with chdir(outcome.folder):
        if not (has_ended and (process.returncode == 0 or outcome.failures())):
            sys.stderr.writelines(hidden)  # only Snakemake knows what happened
        if not has_ended:
            return process.returncode
        outcome.print_last_lines()
        return process.returncode or outcome.gate_status()
