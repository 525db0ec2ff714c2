"""What a user hands over: a path or an object in memory, perhaps with settings of its own."""

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeAlias

from spade_eval.errors import InputError, unknown_name
from spade_eval.inputs.columns import ABSENT, Layout

Given: TypeAlias = Any
"""A path, an object that docs/files.md lists, a File, or its settings as a dict with `path`."""

FILE_FORMATS = ("csv", "parquet", "feather", "xlsx", "json", "jsonl", "trec", "adjacency")
QUOTINGS = ("double", "backslash", "none")
FORMAT_OF_SUFFIX = {name: name for name in FILE_FORMATS} | {
    "tsv": "csv",
    "arrow": "feather",
    "ndjson": "jsonl",
    "run": "trec",
    "qrels": "trec",
}


@dataclass(frozen=True, eq=False)
class File:
    """One input with settings of its own. What is left out comes from the Layout.

    source: a path, or an object such as a data frame or a matrix.
    format: csv, parquet, feather, xlsx, json, jsonl, trec or adjacency; by default the extension.
    columns, header, encoding, time_format, label_separator: as in a Layout.
    separator: between fields: one character, "tab", "space" or "::".
    quoting: how a quote inside quotes is written: double (""), backslash, or none.
    item_separator: between the items of a list that is written in one cell.
    ordered: each user's rows are best first, and have neither rank nor score.
    sheet: the name of a workbook's sheet.
    users, items: the ids that a matrix's or an array's row numbers and item numbers stand for.

    >>> File("artists.dat", columns={"item": "id"}).layout(Layout(encoding="cp1252")).encoding
    'cp1252'
    """

    source: Any
    _: KW_ONLY
    format: str | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    header: bool | None = None
    encoding: str | None = None
    time_format: str | None = None
    label_separator: str | None = None
    separator: str | None = None
    quoting: str | None = None
    item_separator: str | None = None
    ordered: bool = False
    sheet: str | None = None
    users: Any = None
    items: Any = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", Layout(self.columns).columns)
        self.layout(Layout())
        for key in ("separator", "item_separator"):
            value = getattr(self, key)
            spelt = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(value), value)
            object.__setattr__(self, key, spelt and str(spelt))
        if self.format is not None:
            if (name := str(self.format).lower()) not in FORMAT_OF_SUFFIX:
                raise unknown_name("file format", name, FILE_FORMATS)
            object.__setattr__(self, "format", FORMAT_OF_SUFFIX[name])
        if self.quoting not in (None, *QUOTINGS):
            raise unknown_name("quoting", str(self.quoting), QUOTINGS)
        if self.separator not in (None, "::") and len(str(self.separator).encode()) != 1:
            raise InputError("`separator` must be one ASCII character, tab, space or ::")
        if self.ordered not in (True, False):
            raise InputError(f"`ordered` must be true or false, not {self.ordered!r}")

    def __str__(self) -> str:
        return str(self.source) if is_path(self) else f"a {type(self.source).__name__}"

    def layout(self, shared: Layout) -> Layout:
        """This file's settings over the shared ones."""
        own = {key.name: getattr(self, key.name) for key in fields(Layout)}
        taken = {*self.columns.values()} - {ABSENT}
        defaults = {role: name for role, name in shared.columns.items() if name not in taken}
        own["columns"] = defaults | dict(self.columns)
        return replace(shared, **{key: value for key, value in own.items() if value is not None})


FILE_KEYS = tuple(key.name for key in fields(File) if key.name not in ("source", "users", "items"))
"""What a config or the command line may say about one file."""


def _path_of(source: Given) -> Path | None:
    if isinstance(source, File):
        source = source.source
    elif isinstance(source, Mapping):
        source = source.get("path")
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def as_file(source: Given) -> File:
    if isinstance(source, File):
        return source
    if not (isinstance(source, Mapping) and is_path(source)):
        return File(source)
    settings = {key: value for key, value in source.items() if key != "path" and value is not None}
    for key in settings:
        if key not in FILE_KEYS:
            raise unknown_name("file setting", str(key), FILE_KEYS)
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
        found += sorted(_parts_in(path)) if path.is_dir() else [path]
    return found


def _parts_in(folder: Path) -> list[Path]:
    # Spark and Hadoop keep their own records under names such as _SUCCESS and .part-0.crc.
    inside = [path for path in folder.iterdir() if not path.name.startswith(("_", "."))]
    return [part for path in inside for part in (_parts_in(path) if path.is_dir() else [path])]


def set_it(problem: str, path: object, key: str, value: str) -> InputError:
    """An error whose remedy is a setting for one file, or for an object that `path` describes."""
    if not os.path.lexists(str(path)):
        return InputError(f"{problem} by wrapping it in a spade_eval.File with `{key}` set")
    return InputError(
        f"{problem} with `--read {Path(str(path)).name} {key}={value}`, or with `{key}: {value}` "
        "beside its `path` in a config, or in a spade_eval.File"
    )
