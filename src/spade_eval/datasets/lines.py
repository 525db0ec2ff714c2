"""Streaming the fixed line formats of published data sets."""

import re
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from spade_eval.datasets.archives import Member
from spade_eval.runtime.buffers import arrow_bytes
from spade_eval.runtime.errors import InputError

CHUNK_BYTES = 32 << 20


def malformed(member: Member, number: int, line: str, expected: str) -> InputError:
    return InputError(
        f"{member.name}, line {number}: expected {expected}, found {line[:80]!r}. "
        "Correct the line, or replace the file with the original"
    )


def chunks(member: Member) -> Iterator[tuple[int, bytes]]:
    """Runs of whole lines, each with the number of its first."""
    number, rest = 1, b""
    while block := member.read(CHUNK_BYTES):
        if number == 1:
            block = block.removeprefix(b"\xef\xbb\xbf")
        whole, newline, rest = (rest + block).rpartition(b"\n")
        if len(rest) > CHUNK_BYTES:
            raise malformed(member, number, rest[:80].decode("latin-1"), "a line break")
        yield number, whole + newline
        number += whole.count(b"\n") + len(newline)
    yield number, rest


def numbered_lines(member: Member, encoding: str) -> Iterator[tuple[int, str]]:
    for first, chunk in chunks(member):
        for number, line in enumerate(chunk.splitlines(), first):
            try:
                yield number, line.decode(encoding)
            except UnicodeDecodeError:
                raise malformed(
                    member, number, line.decode("latin-1"), f"{encoding} text"
                ) from None


def matched_lines(
    member: Member, encoding: str, pattern: str, expected: str
) -> Iterator[re.Match[str]]:
    """Each line that is not blank, matched in full."""
    compiled = re.compile(pattern)
    for number, line in numbered_lines(member, encoding):
        if match := compiled.fullmatch(line):
            yield match
        elif line.strip():
            raise malformed(member, number, line, expected)


def parse_rows(
    member: Member, first: int, text: bytes, schema: pa.Schema, expected: str
) -> pa.Table:
    """Parse comma-separated ratings. `first` is the number of the first line, for messages."""
    if not text.strip():
        return schema.empty_table()
    with suppress(pa.ArrowInvalid):
        table = pa.csv.read_csv(
            arrow_bytes([text]),
            pa.csv.ReadOptions(column_names=schema.names, use_threads=False),
            convert_options=pa.csv.ConvertOptions(column_types=schema, null_values=[]),
        )
        if pc.all(pc.is_finite(table["rating"])).as_py():
            return table
    lines = text.splitlines(keepends=True)
    if len(lines) == 1:
        raise malformed(member, first, lines[0].decode("latin-1").strip(), expected)
    # Halving leads to the line that Arrow refuses.
    half = len(lines) // 2
    return pa.concat_tables(
        parse_rows(member, first + start, b"".join(part), schema, expected)
        for start, part in ((0, lines[:half]), (half, lines[half:]))
    )
