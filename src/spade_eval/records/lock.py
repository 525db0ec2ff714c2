"""Taking turns at a folder, between threads, processes and machines."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from spade_eval.runtime.errors import InputError

WAIT_SECONDS = 120


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep the block short: on a file system without locks, a kill inside it leaves a marker."""
    with ExitStack() as turn:
        try:
            try:
                turn.enter_context(FileLock(folder / ".lock", WAIT_SECONDS))
            except Timeout:
                raise
            except (OSError, NotImplementedError):
                turn.enter_context(SoftFileLock(folder / ".busy", WAIT_SECONDS))
        except Timeout as error:
            raise InputError(
                f"another run is writing these results. If none is, delete {error.lock_file}"
            ) from None
        yield
