"""Finding a data set's files by base name, loose or inside archives.

Members are only ever read as streams. Nothing is extracted, so their paths cannot do harm.
"""

import gzip
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from spade_eval.runtime.errors import InputError

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz")
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)


@dataclass(frozen=True)
class Member:
    name: str
    """For messages: the path, or the archive and the path inside it."""
    stream: IO[bytes]

    def read(self, size: int = -1) -> bytes:
        with _reporting_damage(self.name):
            return self.stream.read(size)


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise InputError(
            f"{name} is truncated or not an archive ({error}). Replace it with a complete copy"
        ) from None


def _is_named(path: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, re.split(r"[/\\]", path)[-1], re.IGNORECASE))


def members(files: Sequence[Path], pattern: str, *, everywhere: bool = False) -> Iterator[Member]:
    """The loose files that match or, failing those, the matches in the first archive with any."""
    found = False
    for path in files:
        if _is_named(path.name, pattern):
            found = True
            with path.open("rb") as stream:
                yield Member(str(path), stream)
    for path in files:
        if found and not everywhere:
            return
        if path.name.lower().endswith((".zip", *TAR_SUFFIXES)):
            with path.open("rb") as stream:
                for member in _inside(str(path), stream, pattern):
                    found = True
                    yield member


def _inside(name: str, stream: IO[bytes], pattern: str) -> Iterator[Member]:
    with _reporting_damage(name):
        entries = _zip_entries(stream) if name.lower().endswith(".zip") else _tar_entries(stream)
        for path, content in entries:
            if _is_named(path, pattern):
                yield Member(f"{name} ({path})", content)
            elif _is_named(path, r"[^.].*\.tar"):
                yield from _inside(f"{name} ({path})", content, pattern)


def _zip_entries(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as content:
                yield entry.filename, content


def _tar_entries(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    # Not stream mode ("r|*"), which takes a cut-off gzip file for a complete one.
    with tarfile.open(fileobj=stream, mode="r:*") as archive:
        for entry in archive:
            if entry.isfile() and (content := archive.extractfile(entry)):
                yield entry.name, content


def single(files: Sequence[Path], name: str) -> Iterator[Member]:
    """At most one member: two files of one name would be mixed in silence."""
    first = None
    for member in members(files, re.escape(name)):
        if first:
            raise InputError(f"both {first} and {member.name} are named {name}; keep one of them")
        first = member.name
        yield member
