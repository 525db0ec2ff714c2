"""Which of the workflow's results are current, judged by the records that lie among them.

Snakemake goes by dates and by .snakemake/, and a copied folder may keep neither.
"""

import glob
import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spade_eval.records.atomic import read_json, write_json
from spade_eval.records.folder import (
    INTERMEDIATE,
    Record,
    keep_copy,
    read_record,
    read_records,
    record_path,
    refuse_foreign,
)
from spade_eval.records.provenance import digest_of

STATE = Path(".snakemake", "spade-eval")
SET_ASIDE = Path("_out-of-date")
_UNRECORDED = "found"
_QUICKLY_READ_BYTES = 100_000


def stamp_of(path: Path) -> list[int]:
    """What the file system shows of any change."""
    status = path.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def checksum_of(path: Path) -> str:
    """Remembered for as long as the file system shows no change. Empty for a missing file."""
    if not path.is_file():
        return ""
    if path.stat().st_size < _QUICKLY_READ_BYTES:
        return digest_of(path)
    stored, stamp = STATE / "checksums" / hashlib.sha256(bytes(path)).hexdigest(), stamp_of(path)
    with suppress(OSError, ValueError):
        if (known := read_json(stored))[1:] == stamp:
            return known[0]
    checksum = digest_of(path)
    with suppress(OSError):
        write_json(stored, [checksum, *stamp])
    return checksum


def undo_future_date(path: Path) -> None:
    """Unzipping can leave such a date, and Snakemake fails a job whose input has one."""
    with suppress(OSError):
        if path.stat().st_mtime > time.time():
            os.utime(path, (time.time() - 10,) * 2)


@dataclass
class Ledger:
    """A job's record is named after one of its files. All names are relative to `results`."""

    results: Path

    @cached_property
    def _records(self) -> dict[str, Record]:
        return read_records(self.results)

    @cached_property
    def _written(self) -> set[tuple[str, str]]:
        return {entry for record in self._records.values() for entry in record.files.items()}

    def was_made(self, output: Path) -> bool:
        """Whether it is there or, after a failed attempt to make it again, its folder still is."""
        name = output.relative_to(self.results).as_posix()
        return output.exists() or (output.parent.is_dir() and name in self._records)

    def is_current(self, name: str, recipe: str) -> bool:
        """Whether the job ran with this recipe, and what it read and wrote is still the same."""
        record = read_record(self.results, name)
        return bool(
            record
            and record.recipe == recipe
            and all(self._holds(*entry) for entry in (record.inputs | record.files).items())
        )

    def _holds(self, file: str, checksum: str) -> bool:
        """Whether the file has this content, or had it when it was deleted to save space."""
        if found := checksum_of(self.results / file):
            return found == checksum
        return file.endswith(INTERMEDIATE) and (file, checksum) in self._written

    def _downstream(self, names: Iterable[str]) -> set[str]:
        """The files of these jobs, and all that were made from them."""
        found: set[str] = set()
        waiting = dict(self._records)
        while names := list(names):
            for name in names:
                found |= {name, *waiting.pop(name, Record()).files}
            names = [name for name, own in waiting.items() if found & own.inputs.keys()]
        return found

    def set_aside(self, names: Iterable[str]) -> None:
        """Move away the tables, figures and pages that these jobs are about to outdate.

        Should a job fail, they would otherwise pass as current. An edited file stays where it is.
        """
        for file in self._downstream(names):
            if not (file.endswith(INTERMEDIATE) or re.search(r"/seed-\d+/", file)):
                with suppress(FileNotFoundError):  # it is set aside already
                    if (file, digest_of(self.results / file)) in self._written:
                        place = self.results / SET_ASIDE / file
                        place.parent.mkdir(parents=True, exist_ok=True)
                        (self.results / file).replace(place)

    def leftovers(self) -> list[Path]:
        """Results that are still there, though what they were made from has changed."""
        # A file is in two records if one rule made it earlier, and another has since.
        sound = {
            entry
            for record in self._records.values()
            if all(self._holds(*entry) for entry in record.inputs.items())
            for entry in record.files.items()
        }
        paths = ((self.results / file, checksum) for file, checksum in self._written - sound)
        return sorted(path for path, checksum in paths if checksum_of(path) == checksum)

    def open(self, patterns: Iterable[str], inputs: Iterable[Path]) -> None:
        """Before a run: raise an error unless all the files that it could replace are ours."""
        names = {name for one in patterns for name in glob.glob(one, root_dir=self.results)}  # noqa: PTH207
        refuse_foreign(self.results, sorted(names), inputs, self._records, checksum_of)
        recorded = {file for file, _ in self._written}
        for name in names | recorded:
            undo_future_date(self.results / name)
        # Version 0.1.0 kept no records, and Snakemake may delete the files that we know its by.
        if found := [n for n in names - recorded if not n.startswith(("logs/", "timings/"))]:
            files = self._records.get(_UNRECORDED, Record()).files
            for name in found:
                keep_copy(self.results, name)
                files[name] = digest_of(self.results / name)
            write_json(record_path(self.results, _UNRECORDED), {"files": files})
