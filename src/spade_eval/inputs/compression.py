"""The bytes of a file that may be compressed, or the only one in a zip archive."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from spade_eval.inputs.files import set_it
from spade_eval.runtime.buffers import arrow_bytes
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.limits import require_bytes

ZIP = b"PK\x03\x04"
UNPACKERS: dict[bytes, Callable[[Any], Iterator[bytes]]] = {
    rb"\x1f\x8b": lambda packed: iter(partial(gzip.open(packed).read, CHUNK), b""),  # noqa: SIM115
    rb"BZh\d(1AY&SY|\x17rE8P)": lambda packed: _all_streams(packed, bz2.BZ2Decompressor),
    rb"\xfd7zXZ": lambda packed: _all_streams(packed, lzma.LZMADecompressor),
}
CHUNK = 1 << 16
SAMPLE_BYTES = 32 << 20
UNUSUAL_RATIO = 30
"""Where the first bytes unpack to this many times their size, the rest is taken to do so too."""


class _Packed(io.FileIO):
    def read(self, size: int | None = -1, /) -> bytes:
        """Little at a time, so that the position says how much has been unpacked."""
        return super().read(min(size or 0, 16 + self.tell() // 64))


def _all_streams(packed: _Packed, decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """bz2.open and lzma.open stop without a word at padding or damage between two streams."""
    data = b""
    while data := data or packed.read(CHUNK):
        if data := data.lstrip(b"\0"):
            stream = decompressor()
            while not stream.eof:
                if stream.needs_input and not (data := data or packed.read(CHUNK)):
                    raise EOFError("it ends in the middle of a compressed stream")
                yield stream.decompress(data, CHUNK)
                data = stream.unused_data


class _Unpacked(io.RawIOBase):
    """No stream states its full size, so the limit is held while it is read."""

    def __init__(self, path: Path, packed: _Packed, chunks: Iterator[bytes]) -> None:
        self.path, self.packed, self.chunks, self.rest = path, packed, filter(None, chunks), b""
        self.packed_size, self.size = path.stat().st_size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.rest or next(self.chunks, b"")
        data, self.rest = data[: len(buffer)], data[len(buffer) :]
        buffer[: len(data)] = data
        self.size += len(data)
        if self.size > SAMPLE_BYTES:
            ratio = self.size / self.packed.tell()
            expected = ratio * self.packed_size if ratio > UNUSUAL_RATIO else self.size
            require_bytes(f"{self.path}, when unpacked,", expected)
        return len(data)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(10)


def _unpacker(path: Path) -> Callable[[Any], Iterator[bytes]] | None:
    start = _start(path)
    return next((own for mark, own in UNPACKERS.items() if re.match(mark, start)), None)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    if unpack := _unpacker(path):
        with _Packed(path) as packed:
            yield io.BufferedReader(_Unpacked(path, packed, unpack(packed)), CHUNK)
    elif _start(path).startswith(ZIP):
        with zipfile.ZipFile(path) as archive, archive.open(_only_member(path, archive)) as stream:
            yield stream
    else:
        with path.open("rb") as stream:
            yield stream


def open_for_arrow(path: Path) -> pa.NativeFile:
    if not (_unpacker(path) or _start(path).startswith(ZIP)):
        return pa.OSFile(str(path))
    with open_bytes(path) as stream:
        return arrow_bytes(iter(lambda: stream.read(SAMPLE_BYTES), b""))


def inner_name(path: Path) -> str:
    """The name of what a file holds, in lower case, such as log.jsonl for log.jsonl.gz."""
    name = path.name
    if _start(path).startswith(ZIP):
        with zipfile.ZipFile(path) as archive:
            name = _only_member(path, archive).filename
    return re.sub(r"\.(gz|bz2|xz|zip)$", "", name.lower())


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
    require_bytes(f"{path}, when unpacked,", members[0].file_size)
    return members[0]
