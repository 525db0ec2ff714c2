"""Running a rule's script: its threads, its record, its log, and errors without a traceback."""

import gc
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from spade_eval.records.atomic import read_json
from spade_eval.records.folder import writing
from spade_eval.records.ledger import Ledger, stamp_of
from spade_eval.records.provenance import digest_of
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.messages import notable
from spade_eval.runtime.parallel import limit_threads
from spade_eval.runtime.plugins import blame
from spade_eval.workflow.recipe import Recipe, plain
from spade_eval.workflow.sources import files_in

T = TypeVar("T")
Main = Callable[["Job"], Iterable[str] | None]
"""A script's work. It may return notes for the log."""
FAILED, STARTED = "Error", "Started"
"""How a log begins. One that is left at STARTED is that of a job that was killed."""
_START_TIME = time.time()


@dataclass(frozen=True)
class Job:
    """Snakemake's object as plain values. The outputs lie in `stage` until all are complete."""

    stage: Path
    """Stands for `results_dir`. Files written here beside the rule's outputs are results too."""
    input: SimpleNamespace
    output: SimpleNamespace
    params: SimpleNamespace
    wildcards: SimpleNamespace

    @property
    def dataset(self) -> str:
        """Its name in the config, also in the job of a window."""
        return self.wildcards.dataset.partition("/")[0]

    @property
    def seed(self) -> int:
        return int(self.wildcards.seed)

    @property
    def shard(self) -> tuple[int, int]:
        """Which share of the test users this job has, from 0, and how many there are."""
        return int(getattr(self.wildcards, "shard", 0)), getattr(self.params, "shards", 1)


def grouped(values: Sequence[T], names: Collection[str]) -> dict[str, list[T]]:
    """Cut what `expand` made, with `names` as its outer loop, into one list per name."""
    size = len(values) // max(len(names), 1)
    return {name: list(values[i * size : (i + 1) * size]) for i, name in enumerate(names)}


def logged(work: Callable[[], Iterable[str] | None], about: str, log: Path) -> bool:
    """Whether `work` succeeds. Its error or notes go to the log, and the notable ones to stderr."""
    with suppress(OSError):
        log.write_text(f"{STARTED} ({about})\n", "utf-8")
    shown = None
    try:
        notes = list(work() or ())
        text, shown = (
            "".join(f"Note ({about}): {n}\n" for n in own) for own in (notes, notable(notes))
        )
    except (InputError, OSError, MemoryError) as error:
        text = f"{FAILED} ({about}): {blame(error) or str(error) or 'out of memory'}\n"
    except Exception as error:
        cause = blame(error) or f"an unexpected {error!r}"
        text = f"{FAILED} ({about}): {cause}\n{traceback.format_exc()}"
    sys.stderr.write(text if shown is None else shown)
    with suppress(OSError):
        log.write_text(text, "utf-8")
    return not text.startswith(FAILED)


def _stamps(paths: Iterable[Path]) -> dict[Path, list[int]]:
    # A link, such as a backup makes, changes the last entry and not the content.
    return {file: stamp_of(file)[:-1] for file in files_in(paths) if file.exists()}


def _refuse_changes(recipe: Recipe, before: dict[Path, list[int]]) -> None:
    """The record could not say which version of a file the result comes from."""
    after, now = _stamps(recipe.paths), time.time()
    changed = [path for path in before | after if before.get(path) != after.get(path)]
    for path in recipe.code():
        if any(_START_TIME <= date <= now for date in (path.stat().st_mtime, path.stat().st_ctime)):
            changed.append(path)
    if changed:
        raise InputError(f"{changed[0]} changed while the job ran")


def _perform(main: Main, script: Path, given: Any) -> Iterable[str] | None:
    planned = read_json(given.input.recipe)
    results, inputs = Path(planned["results"]), plain(given.input)
    recipe = Recipe(results, planned["name"], script, inputs, planned["params"])
    Ledger(results).set_aside([recipe.name])
    # Snakemake runs a copy of the script, which it may have taken earlier in the run.
    if planned["script"] != digest_of(script):
        raise InputError(f"{script} changed during the run")
    before = _stamps(recipe.paths)
    with writing(results, recipe.name, recipe.record()) as stage, limit_threads(given.threads):

        def staged(own: Any) -> Any:
            if isinstance(own, list):
                return list(map(staged, own))
            return stage / Path(own).relative_to(results)

        output = {key: staged(own) for key, own in plain(given.output).items()}
        named = (inputs, output, planned["params"], plain(given.wildcards))
        notes = main(Job(stage, *(SimpleNamespace(**own) for own in named)))
        _refuse_changes(recipe, before)
    return notes


def run(main: Main) -> Main:
    """Decorates a script's last function, and calls it with what Snakemake gave to the script."""
    if main.__module__ != "__main__":  # as in a process that a plug-in has spawned
        return main
    module = sys.modules["__main__"]
    given, script = module.snakemake, Path(str(module.__file__))
    gc.freeze()
    gc.enable()
    about = ", ".join([script.stem, *given.wildcards])
    has_succeeded = logged(lambda: _perform(main, script, given), about, Path(given.log[0]))
    gc.freeze()  # spares a last search for garbage
    sys.exit(not has_succeeded)
