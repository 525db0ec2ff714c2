"""Writing files so that a crash or a full disk leaves nothing that looks finished."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spade_eval.runtime.messages import restore_message, tag_messages

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name, so that the next attempt overwrites what a killed one left.
    partial = target.with_name(f".{target.name}.partial")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: PathLike, content: object) -> None:
    write_text(path, json.dumps(tag_messages(content), indent=2, ensure_ascii=False) + "\n")


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_bytes(), object_hook=restore_message)
