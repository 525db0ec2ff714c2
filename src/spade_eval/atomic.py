"""Writing files so that a crash or a full disk leaves nothing that looks finished."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spade_eval.errors import InputError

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


@contextmanager
def replacing_files_in(folder: PathLike) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` once all of them are written."""
    target = Path(folder)
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target, prefix=".partial-") as name:
        stage = Path(name)
        yield stage
        moves = {p: target / p.relative_to(stage) for p in stage.rglob("*") if p.is_file()}
        for destination in moves.values():
            destination.parent.mkdir(parents=True, exist_ok=True)
            if destination.is_dir():
                raise InputError(f"cannot write {destination}: a folder has that name")
        for written, destination in moves.items():
            written.replace(destination)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: PathLike, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")
