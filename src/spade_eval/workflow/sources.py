"""Where a data set's files are: the user's own, or placed by hand."""

import os
from collections.abc import Iterable
from pathlib import Path

SPLIT_FILE_KEYS = ("train", "history", "test", "validation")
LOG_FILE_KEYS, ITEM_FILE_KEYS = ("path", *SPLIT_FILE_KEYS), ("features", "titles")
OWN_FILE_KEYS = (*LOG_FILE_KEYS, *ITEM_FILE_KEYS)


def placed_files(folder: Path) -> list[Path]:
    """Every file under the folder that is not hidden, through links too."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def files_in(paths: Iterable[str | Path]) -> list[Path]:
    """Each file, and the files under each folder."""
    return [
        f for path in map(Path, paths) for f in (placed_files(path) if path.is_dir() else [path])
    ]
