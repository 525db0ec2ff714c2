"""Running a rule's script: its threads, its record, its log, and errors without a traceback."""

import json
import os
import runpy
import signal
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from spade_eval.records.atomic import write_text
from spade_eval.records.folder import Record, writing
from spade_eval.records.provenance import digest_of
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.parallel import limit_threads
from spade_eval.runtime.plugins import blame

T = TypeVar("T")
FAILED = "Error"


@dataclass(frozen=True)
class Job:
    """What a script's `main` is given. Its outputs lie in `stage` until all are complete."""

    script: Path
    input: SimpleNamespace
    output: SimpleNamespace
    params: SimpleNamespace
    wildcards: SimpleNamespace
    threads: int
    log: Path
    results: Path
    recipe: str
    stage: Path = Path()
    """Stands for `results`. Files written here beside the rule's outputs are results too."""

    @property
    def seed(self) -> int:
        return int(self.wildcards.seed)

    @property
    def shard(self) -> tuple[int, int]:
        """Which share of the test users this job has, from 0, and how many there are."""
        return int(getattr(self.wildcards, "shard", 0)), getattr(self.params, "shards", 1)

    @property
    def about(self) -> str:
        return ", ".join([self.script.stem, *vars(self.wildcards).values()])


def _paths(named: SimpleNamespace) -> Iterator[Path]:
    for value in vars(named).values():
        yield from map(Path, value if isinstance(value, list) else [value])


def grouped(values: Sequence[T], names: Collection[str]) -> dict[str, list[T]]:
    """Cut what `expand` made, with `names` as its outer loop, into one list per name."""
    size = len(values) // max(len(names), 1)
    return {name: list(values[i * size : (i + 1) * size]) for i, name in enumerate(names)}


def say(log: Path, text: str) -> None:
    print(text, file=sys.stderr)
    with suppress(OSError), log.open("a", encoding="utf-8") as file:
        print(text, file=file)


def logged(work: Callable[[], Iterable[str] | None], about: str, log: Path) -> bool:
    """Whether `work` succeeds. The notes it returns, or its error, go to the terminal and log."""
    with suppress(OSError):
        log.write_bytes(b"")
    try:
        notes = work()
    except (InputError, OSError, MemoryError) as error:
        say(log, f"{FAILED} ({about}): {blame(error) or str(error) or 'out of memory'}")
    except Exception as error:
        cause = blame(error) or f"an unexpected {error!r}"
        say(log, f"{FAILED} ({about}): {cause}\n{traceback.format_exc()}")
    else:
        for note in notes or ():
            say(log, f"Note ({about}): {note}")
        return True
    return False


def _make(job: Job) -> Iterable[str] | None:
    def name_of(path: str | Path) -> str:
        return Path(path).relative_to(job.results).as_posix()

    ours = (path for path in _paths(job.input) if path.is_relative_to(job.results))
    record = Record(inputs={name_of(path): digest_of(path) for path in ours}, recipe=job.recipe)
    started, main = time.monotonic(), runpy.run_path(str(job.script))["main"]
    first = min(map(name_of, _paths(job.output)))
    with writing(job.results, first, record) as stage, limit_threads(job.threads):
        staged = {key: stage / name_of(path) for key, path in vars(job.output).items()}
        notes = main(replace(job, output=SimpleNamespace(**staged), stage=stage))
    _write_timing(job, time.monotonic() - started)
    return notes


def _write_timing(job: Job, seconds: float) -> None:
    """Snakemake's `benchmark` would measure its own process, and not one forked for the job."""
    with suppress(ImportError):
        import resource

        usage = resource.getrusage(resource.RUSAGE_SELF)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        clock, cpu = time.strftime("%H:%M:%S", time.gmtime(seconds)), time.process_time()
        path = job.results / "timings" / job.log.relative_to(job.results / "logs")
        write_text(
            path.with_suffix(".tsv"),
            f"s\th:m:s\tmax_rss\tcpu_time\n{seconds:.2f}\t{clock}\t{megabytes:.0f}\t{cpu:.2f}\n",
        )


def run(order: dict[str, Any]) -> bool:
    """Do a job that is given as plain values. Returns whether it succeeded."""
    given: dict[str, Any] = {key: Path(order[key]) for key in ("script", "log", "results")}
    given |= {key: SimpleNamespace(**v) for key, v in order.items() if isinstance(v, dict)}
    job = Job(**order | given)
    # For the numerical libraries that only the model will load.
    os.environ.update(OMP_NUM_THREADS=str(job.threads), OPENBLAS_NUM_THREADS=str(job.threads))
    return logged(lambda: _make(job), job.about, job.log)


def run_and_exit(order: dict[str, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the job at once, and quietly
    sys.exit(not run(order))


if __name__ == "__main__":
    run_and_exit(json.loads(Path(sys.argv[1]).read_bytes()))
