"""Running a rule's script: its threads, its record, its log, and errors without a traceback."""

import gc
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from spade_eval.records.folder import Record, keep_copy, read_record, writing
from spade_eval.records.ledger import stamp_of
from spade_eval.records.provenance import digest_of
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.parallel import limit_threads
from spade_eval.runtime.plugins import blame
from spade_eval.workflow.recipe import Ingredients, paths_in, plain
from spade_eval.workflow.sources import files_in

T = TypeVar("T")
Main = Callable[["Job"], Iterable[str] | None]
"""A script's work. It may return notes for the log."""
FAILED = "Error"
_STARTED = time.time()


@dataclass(frozen=True)
class Job:
    """Snakemake's object as plain values. The outputs lie in `stage` until all are complete."""

    script: Path
    input: SimpleNamespace
    output: SimpleNamespace
    params: SimpleNamespace
    wildcards: SimpleNamespace
    threads: int
    log: Path
    stage: Path = Path()
    """Stands for `results_dir`. Files written here beside the rule's outputs are results too."""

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


def _stamps(paths: Iterable[Path]) -> dict[Path, list[int]]:
    # A link, such as a backup makes, changes the last entry and not the content.
    return {file: stamp_of(file)[:-1] for file in files_in(paths) if file.exists()}


def _refuse_changes(used: Ingredients, before: dict[Path, list[int]]) -> None:
    """The record could not say which version of a file the result comes from."""
    after, now = _stamps(used.paths), time.time()
    changed = [path for path in before | after if before.get(path) != after.get(path)]
    for path in used.code():
        if any(_STARTED <= date <= now for date in (path.stat().st_mtime, path.stat().st_ctime)):
            changed.append(path)
    if changed:
        raise InputError(f"{changed[0]} changed while the job ran")


def _make(main: Main, job: Job) -> Iterable[str] | None:
    used = Ingredients(job.script, vars(job.input), vars(job.params))
    results, before = used.results, _stamps(used.paths)
    inputs = {name: digest_of(results / name) for name in used.earlier_results()}
    record = Record(inputs=inputs, recipe=used.recipe(digest_of))
    names = [path.relative_to(results).as_posix() for path in paths_in(vars(job.output))]
    try:
        with writing(results, min(names), record) as stage, limit_threads(job.threads):

            def staged(own: Any) -> Any:
                if isinstance(own, list):
                    return list(map(staged, own))
                return stage / Path(own).relative_to(results)

            output = SimpleNamespace(**{key: staged(own) for key, own in vars(job.output).items()})
            notes = main(replace(job, output=output, stage=stage))
            _refuse_changes(used, before)
    except Exception:
        # Snakemake removes a failed job's outputs, or puts earlier versions in their place.
        written = (read_record(results, min(names)) or Record()).files
        for name in names:
            if (results / name).is_file() and digest_of(results / name) != written.get(name):
                keep_copy(results, name)
        raise
    return notes


def perform(main: Main, script: Path, log: Path, threads: int, **named: Any) -> bool:
    """Whether the job succeeds. `named` holds its input, output, params and wildcards."""
    values = {key: SimpleNamespace(**plain(own)) for key, own in named.items()}
    job = Job(
        script,
        values["input"],
        values["output"],
        values["params"],
        values["wildcards"],
        threads,
        log,
    )
    return logged(lambda: _make(main, job), job.about, log)


def run(main: Main) -> None:
    """The last line of a script: call `main` with what Snakemake has given to the script."""
    script = sys.modules["__main__"]
    given, path = script.snakemake, Path(str(script.__file__))
    gc.freeze()
    gc.enable()

    def checked(job: Job) -> Iterable[str] | None:
        # Snakemake runs a copy of the script, which it may have taken earlier in the run.
        if not Path(sys.argv[0]).read_text("utf-8").endswith(path.read_text("utf-8")):
            raise InputError(f"{path} changed during the run")
        return main(job)

    named = {key: getattr(given, key) for key in ("input", "output", "params", "wildcards")}
    has_succeeded = perform(checked, path, Path(given.log[0]), given.threads, **named)
    gc.freeze()  # spares a last search for garbage
    sys.exit(not has_succeeded)
