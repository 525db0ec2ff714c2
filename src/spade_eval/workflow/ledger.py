"""Which results are current, judged by the records that lie among them.

Snakemake goes by time stamps and by .snakemake/, and a copy keeps neither. So each job records a
recipe (its settings, code and users' files) and the checksums of its inputs and outputs.
"""

import glob
import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from spade_eval.records.atomic import write_json
from spade_eval.records.folder import (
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
# No one misses these until a job needs them, so they may be deleted to save space.
_INTERMEDIATE = (".parquet", ".zip")


@dataclass
class Ledger:
    results: Path
    environment: str = ""
    """Part of every recipe."""
    _wanted: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    """The params of each job in this run, by the first of its outputs in the alphabet."""

    @cached_property
    def _records(self) -> dict[str, Record]:
        return read_records(self.results)

    @cached_property
    def _makers(self) -> dict[str, str]:
        jobs = {name: record for name, record in self._records.items() if record.recipe}
        return {file: name for name, record in jobs.items() for file in record.files}

    @cached_property
    def _checksums(self) -> dict[str, list[Any]]:
        with suppress(OSError, ValueError):
            return json.loads(_CHECKSUMS.read_bytes())
        return {}

    def _checksum(self, path: Path) -> str:
        """Remembered for as long as the file system shows no change. Empty for a missing file."""
        if not path.is_file():
            return ""
        status = path.stat()
        stamp = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self._checksums.get(str(path), [])[1:] != stamp:
            self._checksums[str(path)] = [digest_of(path), *stamp]
        return self._checksums[str(path)][0]

    def recipe(self, params: Mapping[str, Any]) -> str:
        """A job's params, with the content of those under `files`."""
        files = [self._checksum(Path(name)) for name in params.get("files", ())]
        text = json.dumps({**params, "files": files, "environment": self.environment}, default=str)
        return hashlib.sha256(text.encode()).hexdigest()

    def name_of(self, output: str | Path) -> str:
        return Path(output).relative_to(self.results).as_posix()

    def was_made(self, output: Path) -> bool:
        """Whether it is there or, after a failed attempt to make it again, its folder still is."""
        return output.exists() or (output.parent.is_dir() and self.name_of(output) in self._records)

    def is_wanted(self, output: str | Path) -> bool:
        return self.name_of(output) in self._wanted

    def want(self, output: str | Path, params: Mapping[str, Any]) -> None:
        self._wanted[self.name_of(output)] = params

    def is_current(self, output: str | Path) -> bool:
        """Whether the wanted job with this first output need not run, unless one before it does."""
        return self._matches(self.name_of(output))

    def _matches(self, name: str) -> bool:
        record = self._records.get(name)
        if not record or name not in self._wanted:
            return False
        made = self._made(record.inputs)
        found = {file: self._checksum(self.results / file) for file in record.files}
        return (record.recipe, record.inputs) == (self.recipe(self._wanted[name]), made) and all(
            found[file] == checksum or (not found[file] and file.endswith(_INTERMEDIATE))
            for file, checksum in record.files.items()
        )

    def _made(self, files: Iterable[str]) -> dict[str, str]:
        return {f: self._records[self._makers[f]].files[f] for f in self._makers.keys() & files}

    def outdated(self) -> list[Path]:
        """Results that exist, though what they were made from has changed since."""
        stale: set[str] = set()
        for record in map(self._records.__getitem__, self._in_order()):
            if record.inputs != self._made(record.inputs) or stale & set(record.inputs):
                stale |= set(record.files)
        return [path for file in sorted(stale) if (path := self.results / file).exists()]

    def finished(self) -> set[Path]:
        """After a run: its results that exist and are current, as is all that came before them."""
        for read_before in ("_records", "_makers"):
            vars(self).pop(read_before, None)
        good: set[str] = set()
        for name in self._in_order():
            if self._matches(name) and good >= set(self._records[name].inputs):
                good |= set(self._records[name].files)
        return {path for file in good if (path := self.results / file).exists()}

    def _in_order(self) -> Iterable[str]:
        before = {
            name: [self._makers[file] for file in record.inputs if file in self._makers]
            for name, record in self._records.items()
        }
        return TopologicalSorter(before).static_order()

    def open(self, patterns: Iterable[str], inputs: Iterable[Path]) -> None:
        """Before a run: check that the files it could replace are ours, and set the clock."""
        names = {name for one in patterns for name in glob.glob(one, root_dir=self.results)}  # noqa: PTH207
        refuse_foreign(self.results, sorted(names), inputs, self._records, self._checksum)
        self._adopt(name for name in names if not name.startswith(("logs/", "timings/")))
        now = time.time_ns()
        for name in names:
            self._redate(name, 0, now)
        for record in map(self._records.__getitem__, self._in_order()):
            newest = max((self._redate(file, 0, now) for file in record.inputs), default=0)
            for file in record.files:
                self._redate(file, newest, now)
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
