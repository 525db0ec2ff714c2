"""Saying what is being done, once it has taken a few seconds."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Timer
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
QUIET_SECONDS = 3
LOG = logging.getLogger("spade_eval")


@contextmanager
def step(label: str) -> Iterator[None]:
    """Log one line, at the level INFO, if the block is slow."""
    timer = Timer(QUIET_SECONDS, LOG.info, ["%s ...", label])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def steps_on_stderr() -> Iterator[None]:
    """For the command. A program that calls the library sets up its own logging."""
    handler, level = logging.StreamHandler(), LOG.level
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    try:
        yield
    finally:
        LOG.removeHandler(handler)
        LOG.setLevel(level)


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """A bar on a terminal, and elsewhere one line."""
    is_logged = LOG.isEnabledFor(logging.INFO) and not sys.stderr.isatty()
    with step(label) if is_logged else nullcontext():
        yield from tqdm(steps, label, total, leave=False, delay=QUIET_SECONDS, disable=None)
