"""Which results are current, judged by the records that lie among them.

Snakemake goes by time stamps and by .snakemake/, and a copy keeps neither. So each job records a
recipe (its settings, code and users' files) and the checksums of its inputs and outputs.
"""

import glob
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, Protocol

from spade_eval.records.atomic import write_json
from spade_eval.records.folder import (
    INTERMEDIATE,
    Digest,
    Recipe,
    Record,
    keep_copy,
    read_records,
    record_path,
    refuse_foreign,
)
from spade_eval.records.provenance import digest_of

STATE = Path(".snakemake", "spade-eval")
CLOCK = STATE / "clock"
"""An input of every job. It is newer than any result, and ignored for a job that is current."""
_ADOPTED = "found"
_CHECKSUMS = STATE / "checksums.json"
_LONGEST_VALUE = 40
_TICK = 2 * 10**9
"""The coarsest step of a file system's dates, in nanoseconds."""


class Wanted(Protocol):
    """A job of this run."""

    def recipe(self, digest: Digest) -> Recipe: ...

    def earlier_results(self) -> list[str]: ...


def stamp_of(path: Path) -> list[int]:
    """What the file system shows of any change."""
    status = path.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [name for name in {**new, **old} if old.get(name) != new.get(name)]


def differences(old: Recipe, new: Recipe) -> Iterator[str]:
    """
    >>> [*differences(Recipe({"k": "10"}, {}, {"a.csv": "0f"}), Recipe({"k": "20"}, {}, {}))]
    ['the setting k (from 10 to 20)', 'the file a.csv']
    """
    for name in (settings := _differing(old.settings, new.settings)):
        was, now = (own.settings.get(name, "nothing") for own in (old, new))
        is_short = max(len(was), len(now)) <= _LONGEST_VALUE
        yield f"the setting {name}" + f" (from {was} to {now})" * is_short
    if not settings and list(old.settings) != list(new.settings):
        yield "the order of the settings"
    yield from (f"the file {name}" for name in _differing(old.files, new.files))
    yield from (f"the code in {name}" for name in _differing(old.code, new.code))


@dataclass
class Ledger:
    results: Path
    _wanted: dict[str, Wanted] = field(default_factory=dict)
    """The jobs of this run, each by the first of its outputs in the alphabet."""
    _stale: dict[str, Record | None] = field(default_factory=dict)
    """The records of those that were not current at the start."""

    @cached_property
    def _records(self) -> dict[str, Record]:
        return read_records(self.results)

    @cached_property
    def _makers(self) -> dict[str, list[str]]:
        """A file has several if one rule made it under earlier settings, and another since."""
        makers: dict[str, list[str]] = {}
        for name, record in self._records.items():
            for file in record.files if record.recipe else ():
                makers.setdefault(file, []).append(name)
        return makers

    @cached_property
    def _checksums(self) -> dict[str, list[Any]]:
        with suppress(OSError, ValueError):
            return json.loads(_CHECKSUMS.read_bytes())
        return {}

    def _checksum(self, path: Path) -> str:
        """Remembered for as long as the file system shows no change. Empty for a missing file."""
        if not path.is_file():
            return ""
        if self._checksums.get(str(path), [])[1:] != (stamp := stamp_of(path)):
            self._checksums[str(path)] = [digest_of(path), *stamp]
        return self._checksums[str(path)][0]

    def name_of(self, output: str | Path) -> str:
        return Path(output).relative_to(self.results).as_posix()

    def was_made(self, output: Path) -> bool:
        """Whether it is there or, after a failed attempt to make it again, its folder still is."""
        return output.exists() or (output.parent.is_dir() and self.name_of(output) in self._records)

    def is_wanted(self, output: str | Path) -> bool:
        return self.name_of(output) in self._wanted

    def want(self, output: str | Path, job: Wanted) -> list[str] | None:
        """None if the job need not run, unless one before it does. Or else what has changed."""
        self._wanted[name := self.name_of(output)] = job
        recipe, record = job.recipe(self._checksum), self._records.get(name)
        if self._matches(name, recipe):
            return None
        self._stale[name] = record
        if not record:
            return ["the records, which lack this result"] if Path(output).exists() else []
        if not record.recipe:
            return ["the version of spade-eval"]
        return [*differences(record.recipe, recipe)] or [
            f"the file {self.results / file}"
            for file, checksum in (record.inputs | record.files).items()
            if not self._holds(file, checksum)
        ]

    def _matches(self, name: str, recipe: Recipe) -> bool:
        record = self._records.get(name)
        return bool(
            record
            and record.recipe
            and not any(differences(record.recipe, recipe))
            and set(record.inputs) == set(self._wanted[name].earlier_results())
            and all(self._holds(*entry) for entry in (record.inputs | record.files).items())
        )

    def _holds(self, file: str, checksum: str) -> bool:
        """Whether the file has this content, or had it when it was deleted to save space."""
        if found := self._checksum(self.results / file):
            return found == checksum
        made = (self._records[name].files[file] for name in self._makers.get(file, ()))
        return file.endswith(INTERMEDIATE) and checksum in made

    def look_again(self) -> None:
        """After jobs have run."""
        for read_before in ("_records", "_makers"):
            vars(self).pop(read_before, None)

    def changed_meanwhile(self) -> list[str]:
        """What differs now for the jobs that ran, or that were current at the start."""
        found: list[str] = []
        for name, job in self._wanted.items():
            record = self._records.get(name)
            if record and record.recipe and record != self._stale.get(name):
                now = job.recipe(self._checksum)
                # Settings cannot change, but those of the report after a failure are its own.
                found += differences(replace(record.recipe, settings=now.settings), now)
                own = (entry for entry in record.inputs.items() if entry[0] not in self._makers)
                found += (f"the file {self.results / f}" for f, c in own if not self._holds(f, c))
        return list(dict.fromkeys(found))

    def outdated(self) -> list[Path]:
        """Results that exist, though what they were made from has changed since."""
        stale: set[str] = set()
        for record in map(self._records.__getitem__, self._in_order()):
            if any(f in stale or not self._holds(f, c) for f, c in record.inputs.items()):
                stale |= {file for file, c in record.files.items() if self._holds(file, c)}
        paths = {self.results / file for file in stale}
        return sorted(filter(Path.exists, paths - self.finished()))

    def finished(self) -> set[Path]:
        """This run's results that exist and are current, as is all that came before them."""
        good: set[str] = set()
        for name in filter(self._wanted.__contains__, self._in_order()):
            record, recipe = self._records[name], self._wanted[name].recipe(self._checksum)
            if self._matches(name, recipe) and good >= self._makers.keys() & record.inputs:
                good |= set(record.files)
        return {path for file in good if (path := self.results / file).exists()}

    def _in_order(self) -> Iterable[str]:
        before = {
            name: [maker for file in record.inputs for maker in self._makers.get(file, ())]
            for name, record in self._records.items()
            if record.recipe
        }
        return TopologicalSorter(before).static_order()

    def open(
        self, patterns: Iterable[str], inputs: Iterable[Path], code_date: Callable[[Recipe], int]
    ) -> None:
        """Before a run: check that the files it could replace are ours, and set the clock.

        Snakemake would rerun a job whose script is newer than its result, so that is redated.
        """
        names = {name for one in patterns for name in glob.glob(one, root_dir=self.results)}  # noqa: PTH207
        refuse_foreign(self.results, sorted(names), inputs, self._records, self._checksum)
        self._adopt(name for name in names if not name.startswith(("logs/", "timings/")))
        now = time.time_ns()
        for name in names:
            self._redate(name, 0, now)
        for record in map(self._records.__getitem__, self._in_order()):
            dates = [self._redate(file, 0, now) for file in record.inputs if file in self._makers]
            newest = max([*dates, code_date(record.recipe) + _TICK if record.recipe else 0])
            for file in record.files:
                self._redate(file, min(newest, now - 10**7), now)
        # Snakemake dates a job by its benchmark too.
        newest = max((self._redate(name, 0, now) for name in names), default=0)
        for name in (name for name in names if name.startswith("timings/")):
            self._redate(name, newest, now)
        CLOCK.mkdir(parents=True, exist_ok=True)
        CLOCK.touch()

    def _adopt(self, names: Iterable[str]) -> None:
        """Record our unrecorded files now, as Snakemake may delete the ones that vouch for them."""
        known = {file for record in self._records.values() for file in record.files}
        if found := {name: self._checksum(self.results / name) for name in set(names) - known}:
            for name in found:
                keep_copy(self.results, name)
            earlier = self._records.get(_ADOPTED, Record()).files
            write_json(record_path(self.results, _ADOPTED), {"files": earlier | found})

    def _redate(self, name: str, earliest: int, now: int) -> int:
        """Copying can date a file before its inputs, and unzipping can date it in the future."""
        with suppress(OSError):
            modified = (self.results / name).stat().st_mtime_ns
            if not earliest <= modified <= now:
                modified = earliest if modified < earliest else now - 10**10
                os.utime(self.results / name, ns=(modified, modified))
            return modified
        return 0

    def close(self) -> None:
        with suppress(OSError):
            write_json(_CHECKSUMS, self._checksums)
