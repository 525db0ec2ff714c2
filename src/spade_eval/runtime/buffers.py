"""Handing bytes to Arrow."""

from collections.abc import Iterable

import pyarrow as pa


def arrow_bytes(pieces: Iterable[bytes]) -> pa.NativeFile:
    """A copy in Arrow's own memory.

    Arrow reads ahead, and lets go of its input, on threads of its own. If that input is a Python
    object and the interpreter is ending, as after an error, the process aborts or hangs.
    """
    sink = pa.BufferOutputStream()
    for piece in pieces:
        sink.write(piece)
    return pa.BufferReader(sink.getvalue())
