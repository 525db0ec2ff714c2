"""Where a data set's files are: the user's own, or placed by hand."""

import os
from functools import cache
from pathlib import Path

LOG_FILE_KEYS, ITEM_FILE_KEYS = ("path", "train", "history", "test"), ("features", "titles")
OWN_FILE_KEYS = (*LOG_FILE_KEYS, *ITEM_FILE_KEYS)


@cache
def placed_files(folder: Path) -> list[Path]:
    """Every file under the folder that is not hidden, through links too."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)
