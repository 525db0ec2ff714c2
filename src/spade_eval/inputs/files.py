"""What a user hands over: a path or an object in memory, perhaps with settings of its own."""

import os
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from spade_eval.core.settings import ABSENT, declared, flag, one_of, setting, text
from spade_eval.inputs.columns import COLUMNS, Layout
from spade_eval.inputs.columns import set_it as set_it
from spade_eval.runtime.errors import InputError, unknown_name

Given: TypeAlias = Any
"""A path, an object that docs/files.md lists, a File, or its settings as a dict with `path`."""

FILE_FORMATS = (
    *("csv", "parquet", "feather", "xlsx", "json", "jsonl", "npy"),
    *("trec", "adjacency", "citeulike"),
)
QUOTINGS = ("double", "backslash", "none")
FORMAT_OF_SUFFIX = {name: name for name in FILE_FORMATS} | {
    "tsv": "csv",
    "arrow": "feather",
    "arrows": "feather",
    "ipc": "feather",
    "ndjson": "jsonl",
    "run": "trec",
    "qrels": "trec",
}


def _spelt_out(key: str, value: Any) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(own := text(key, value), own)


def _separator(key: str, value: Any) -> str:
    own = _spelt_out(key, value)
    if own != "::" and (len(own.encode()) != 1 or own in '"\r\n'):
        raise InputError(f"`{key}` must be one ASCII character, tab, space or ::")
    return own


@dataclass(frozen=True, eq=False)
class FileSettings(Layout):
    """What can be said about one file: all that a Layout holds, and more."""

    _: KW_ONLY
    columns: Mapping[str, Any] = field(default_factory=dict, metadata=COLUMNS)
    format: str | None = setting(", ".join(FILE_FORMATS), one_of(FORMAT_OF_SUFFIX))
    separator: str | None = setting("between fields: a character, tab, space or ::", _separator)
    quoting: str | None = setting(", ".join(QUOTINGS), one_of({name: name for name in QUOTINGS}))
    item_separator: str | None = setting("between the items in one cell", _spelt_out)
    ordered: bool | None = setting("true if a list's rows are best first, a log's oldest", flag)
    by_title: bool | None = setting("true if lists hold titles in place of ids", flag)
    sheet: str | None = setting("of a workbook")


@dataclass(frozen=True, eq=False)
class File(FileSettings):
    """One input with settings of its own, which docs/files.md lists. The Layout gives the rest.

    source: a path, or an object such as a data frame or a matrix.
    users, items: the ids that a matrix's or an array's row numbers and item numbers stand for.

    >>> File("artists.dat", columns={"item": "id"}).layout(Layout(encoding="cp1252")).encoding
    'cp1252'
    """

    source: Any
    _: KW_ONLY
    users: Any = None
    items: Any = None

    def __str__(self) -> str:
        return str(self.source) if is_path(self) else f"a {type(self.source).__name__}"

    def layout(self, shared: Layout) -> Layout:
        """This file's settings over the shared ones."""
        own = {key: getattr(self, key) for key in declared(Layout)}
        ignored = [*(self.ignore_columns or ())]
        taken = {*self.columns.values(), *ignored} - {ABSENT}
        ignored += [name for name in shared.ignore_columns or () if name not in taken]
        shared, own["ignore_columns"] = replace(shared, ignore_columns=None), ignored or None
        defaults = {role: name for role, name in shared.columns.items() if name not in taken}
        own["columns"] = defaults | dict(self.columns)
        return replace(shared, **{key: value for key, value in own.items() if value is not None})


def _path_of(source: Given) -> Path | None:
    if isinstance(source, File):
        source = source.source
    elif isinstance(source, Mapping) and "path" in source:
        source = source["path"]
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def as_file(source: Given) -> File:
    if isinstance(source, File):
        return source
    if not (isinstance(source, Mapping) and is_path(source)):
        return File(source)
    settings = {key: value for key, value in source.items() if key != "path" and value is not None}
    for key in settings:
        if key not in declared(File):
            raise unknown_name("file setting", str(key), declared(File))
    return File(source["path"], **settings)


def is_path(source: Given) -> bool:
    """Whether a source is a file or a folder, and no object in memory."""
    return _path_of(source) is not None


def paths_among(*sources: Given) -> list[Path]:
    """The files and folders that the sources name, whether or not they exist."""
    return list(dict.fromkeys(filter(None, map(_path_of, sources))))


def files_behind(*sources: Given) -> list[Path]:
    """The files that are read for these sources: each path itself, or a folder's parts."""
    found = []
    for path in paths_among(*sources):
        found += sorted(_parts_in(path), key=_by_number) if path.is_dir() else [path]
    return found


def _by_number(path: Path) -> list[str]:
    """part-10 comes after part-9, as the order of rows can matter."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name) for name in path.parts]


def _parts_in(folder: Path) -> list[Path]:
    # Spark and Hadoop keep their own records under names such as _SUCCESS and .part-0.crc.
    inside = [path for path in folder.iterdir() if not path.name.startswith(("_", "."))]
    return [part for path in inside for part in (_parts_in(path) if path.is_dir() else [path])]
