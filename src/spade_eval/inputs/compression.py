"""The bytes of a file that may be compressed, or the only one in a zip archive."""

import bz2
import gzip
import lzma
import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, cast

from spade_eval.errors import InputError, examples
from spade_eval.inputs.files import set_it

ZIP = b"PK\x03\x04"


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(10)


def open_bytes(path: Path) -> IO[bytes]:
    start = _start(path)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(path))
    if re.match(rb"BZh\d1AY&SY", start):
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if start.startswith(ZIP):
        with zipfile.ZipFile(path) as archive:
            return archive.open(_only_member(path, archive))
    return path.open("rb")


def suffix_of(path: Path) -> str:
    """The extension of what a file holds, such as `jsonl` for log.jsonl.gz."""
    name = path.name.lower()
    if not name.endswith(".xlsx") and _start(path).startswith(ZIP):
        with zipfile.ZipFile(path) as archive:
            name = _only_member(path, archive).filename.lower()
    return PurePosixPath(re.sub(r"\.(gz|bz2|xz|zip)$", "", name)).suffix.lstrip(".")


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    if "xl/workbook.xml" in archive.namelist():
        raise set_it(f"{path} is a workbook. Say so", path, "format", "xlsx")
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise InputError(
            f"{path} holds {len(members):,} files, not one: "
            f"{examples(member.filename for member in members)}. Unpack the one to read"
        )
    if members[0].flag_bits & 1:
        raise InputError(f"{path} needs a password. Unpack it first")
    return members[0]
