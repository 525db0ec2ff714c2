"""Where each data set's files are: the user's own, placed by hand, or to be downloaded."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

LOG_FILE_KEYS, ITEM_FILE_KEYS = ("path", "train", "history", "test"), ("features", "titles")
OWN_FILE_KEYS = (*LOG_FILE_KEYS, *ITEM_FILE_KEYS)


def placed_files(folder: Path) -> list[Path]:
    """Every file under the folder that is not hidden, through links too."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def files_to_read(reading: Mapping[str, Any], downloads: Iterable[str]) -> list[Path]:
    placed = placed_files(Path(reading["folder"])) if reading["folder"] else []
    return [*map(Path, (*downloads, *reading["own_files"])), *placed]


def stamp(files: Iterable[Path]) -> str:
    """Changes when a file is replaced, even by an older one, which Snakemake would miss."""
    digest = hashlib.sha256()
    for path in files:
        if path.exists():
            status = path.stat()
            digest.update(repr((path.name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]
