"""A user's split, lists and item descriptions, read and checked together."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from spade_eval.core.items import require_known_items
from spade_eval.core.lists import Lists
from spade_eval.core.repairs import without_repairs
from spade_eval.core.split import Split, with_masks
from spade_eval.inputs.columns import Layout, as_layout, matching
from spade_eval.inputs.exclusions import read_masks
from spade_eval.inputs.files import Given, as_file, files_behind, paths_among
from spade_eval.inputs.groups import import_groups
from spade_eval.inputs.lists import LIST_COLUMNS, align_lists, by_algorithm
from spade_eval.inputs.reader import Inputs, require_rows_in
from spade_eval.inputs.table import Request, UserTable
from spade_eval.inputs.titles import by_title
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.messages import Message


@dataclass(frozen=True)
class Loaded:
    inputs: Inputs
    """The reader, to read lists with the same layout. It holds the notes on the other files."""
    split: Split
    items: pa.Table | None
    groups: dict[str, np.ndarray]
    """For each group of users, flags over `split.users`."""
    paths: list[Path]
    """The files that were read."""


def lists_in(
    inputs: Inputs,
    source: Given,
    name: str,
    split: Split,
    k: int,
    only_one: bool = False,
    table: UserTable | None = None,
    lift_k: int = 0,
    for_gate: bool = False,
) -> dict[str, Lists]:
    """The lists in one file. Of several algorithms, `name` picks its namesake, or else all."""
    if table is None:
        table = inputs.table(source, f"the lists of {name}", LIST_COLUMNS)
    require_rows_in(table)
    tables = by_algorithm(table) or {name: table}
    if len(tables) > 1 and name in tables:
        note = Message("algorithm-chosen", "read this one of the file's {}")
        tables[name].notes.append(note.counting(len(tables), "algorithm"))
        tables = {name: tables[name]}
    if len(tables) > 1 and only_one:
        raise InputError(
            f"{table.name} holds the lists of {examples(tables, 20)}, and none is called {name!r}. "
            "Give it one of those names, or a file of its own"
        )
    file = as_file(source)
    if file.by_title:
        tables = {own: by_title(rows, inputs.described) for own, rows in tables.items()}
    padding = file.layout(inputs.layout).padding
    undone = without_repairs(split) if for_gate else {}
    return {
        own: replace(
            align_lists(rows, split, k, padding, lift_k),
            as_served={key: align_lists(rows, one, k, padding) for key, one in undone.items()},
        )
        for own, rows in tables.items()
    }


def import_lists(
    source: Given,
    name: str,
    split: Split,
    k: int,
    layout: Layout,
    items: pa.Table | None = None,
    lift_k: int = 0,
    for_gate: bool = False,
) -> Lists:
    """One algorithm's lists, for a split and items that were read earlier."""
    inputs = Inputs(layout, described=items)
    return lists_in(inputs, source, name, split, k, True, lift_k=lift_k, for_gate=for_gate)[name]


def log_roles(source: Given, layout: Layout | None = None) -> set[str]:
    """Which of "rating" and "time" a log has a column for, judged by its header."""
    layout, request = as_layout(layout), Request(("user", "item"), header_only=True)
    header = Inputs(layout).table(source, "the log", request).header
    chosen = as_file(source).layout(layout).columns
    return {role for role in ("rating", "time") if matching(header, role, chosen)}


def named_apart(by_file: Mapping[str, Mapping[str, Lists]]) -> dict[str, Lists]:
    """An algorithm that several files hold is told apart by the name given to its file."""
    uses = Counter(name for found in by_file.values() for name in found)
    return {
        name if uses[name] == 1 or name == file else f"{file}.{name}": lists
        for file, found in by_file.items()
        for name, lists in found.items()
    }


def require_existing(*sources: Given) -> None:
    for path in paths_among(*sources):
        if not path.exists():
            raise InputError(f"{path} does not exist")


def load(
    *,
    train: Given,
    test: Given,
    history: Given | None = None,
    exclude: Given | None = None,
    catalogue: Given | None = None,
    features: Given | None = None,
    titles: Given | None = None,
    groups: Given | None = None,
    layout: Layout | Mapping[str, Any] | None = None,
    threshold: float | None = None,
    repeats: bool = False,
    drop_seen: bool = False,
) -> Loaded:
    inputs, sources = Inputs(as_layout(layout)), (train, history, test, exclude, catalogue)
    require_existing(*sources, features, titles, groups)
    parts = {"train": train, "history": history, "test": test}
    split = inputs.split(parts, threshold, drop_seen, repeats)[1]
    plain, split = split, with_masks(split, read_masks(inputs, split, exclude, catalogue=catalogue))
    inputs.notes += split.notes[len(plain.notes) :]
    if (items := inputs.items(features, titles)) is not None:
        require_known_items(items, split.items)
        split = replace(split, described=items)
    flags = {} if groups is None else import_groups(groups, split, inputs.layout, inputs.notes)
    return Loaded(inputs, split, items, flags, files_behind(*sources, features, titles, groups))
