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
from spade_eval.core.masks import Masks
from spade_eval.core.split import Split, with_masks
from spade_eval.errors import InputError, examples
from spade_eval.inputs.columns import Layout, as_layout, matching
from spade_eval.inputs.exclusions import read_exclusions
from spade_eval.inputs.files import Given, as_file, files_behind, paths_among
from spade_eval.inputs.groups import GROUP_COLUMNS, flag_groups
from spade_eval.inputs.lists import LIST_COLUMNS, align_lists, by_algorithm
from spade_eval.inputs.reader import Inputs, require_rows_in
from spade_eval.inputs.table import Request
from spade_eval.inputs.titles import by_title
from spade_eval.limits import require_k


@dataclass(frozen=True)
class Loaded:
    split: Split
    lists: dict[str, Lists]
    items: pa.Table | None
    others: dict[str, Lists]
    """Lists that serve the scoring, such as the primitive model's, and are not scored."""
    notes: list[str]
    paths: list[Path]
    """The files that were read."""
    groups: dict[str, np.ndarray] | None = None
    """For each group of users, flags over `split.users`."""


def lists_in(
    inputs: Inputs, source: Given, name: str, split: Split, k: int, only_one: bool = False
) -> dict[str, Lists]:
    """The lists in one file. Of several algorithms, `name` picks its namesake, or else all."""
    table = require_rows_in(inputs.table(source, f"the lists of {name}", LIST_COLUMNS))
    tables = by_algorithm(table) or {name: table}
    if len(tables) > 1 and name in tables:
        tables[name].notes.append(f"read this one of the file's {len(tables):,} algorithms")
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
    return {own: align_lists(rows, split, k, padding) for own, rows in tables.items()}


def import_lists(
    source: Given, name: str, split: Split, k: int, layout: Layout, items: pa.Table | None = None
) -> Lists:
    """One algorithm's lists, for a split and items that were read earlier."""
    return lists_in(Inputs(layout, described=items), source, name, split, k, only_one=True)[name]


def import_groups(
    source: Given, split: Split, layout: Layout, notes: list[str] | None = None
) -> dict[str, np.ndarray]:
    """For each group that holds a test user, flags over `split.users`. Adds to `notes`."""
    groups, found = flag_groups(Inputs(layout).table(source, "groups", GROUP_COLUMNS), split)
    if notes is not None:
        notes += found
    return groups


def import_masks(inputs: Inputs, exclude: Given | None, split: Split | None) -> Masks:
    """The exclusions and, for a split that `inputs` has read, the pairs that its users met."""
    masks = Masks() if exclude is None else read_exclusions(inputs, exclude)
    return masks if split is None else replace(masks, met=inputs.met(split))


def log_roles(source: Given, layout: Layout | None = None) -> set[str]:
    """Which of "rating" and "time" a log has a column for, judged by its header."""
    request = Request(("user", "item"), header_only=True)
    header = Inputs(as_layout(layout)).table(source, "the log", request).header
    chosen = as_file(source).layout(as_layout(layout)).columns
    return {role for role in ("rating", "time") if matching(header, role, chosen)}


def _named_apart(by_file: Mapping[str, Mapping[str, Lists]]) -> dict[str, Lists]:
    """An algorithm that several files hold is told apart by the name given to its file."""
    uses = Counter(name for found in by_file.values() for name in found)
    return {
        name if uses[name] == 1 or name == file else f"{file}.{name}": lists
        for file, found in by_file.items()
        for name, lists in found.items()
    }


def load(
    *,
    train: Given,
    history: Given | None,
    test: Given,
    recs: Mapping[str, Given],
    k: int,
    features: Given | None,
    titles: Given | None,
    layout: Layout | Mapping[str, Any] | None,
    threshold: float | None = None,
    drop_seen: bool = False,
    groups: Given | None = None,
    exclude: Given | None = None,
    others: Mapping[str, tuple[Given, int]] | None = None,
) -> Loaded:
    """`others` names further lists to read, each with the depth to keep."""
    require_k(k)
    if not isinstance(recs, Mapping) or not recs or not all(isinstance(n, str) and n for n in recs):
        raise InputError("recs must map at least one name to its lists, as in {'mine': frame}")
    inputs, others = Inputs(as_layout(layout)), others or {}
    helping = [exclude, *(source for source, _ in others.values())]
    paths = paths_among(train, history, test, *recs.values(), features, titles, groups, *helping)
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
    parts = {"train": train, "history": history, "test": test}
    split = inputs.split(parts, threshold, drop_seen)[1]
    plain, split = split, with_masks(split, import_masks(inputs, exclude, split))
    inputs.notes += split.notes[len(plain.notes) :]
    if (items := inputs.items(features, titles)) is not None:
        require_known_items(items, split.items)
    lists = _named_apart({n: lists_in(inputs, own, n, split, k) for n, own in recs.items()})
    helpers = {
        name: lists_in(inputs, source, name, split, depth, only_one=True)[name]
        for name, (source, depth) in others.items()
    }
    inputs.check(("user", "item"))
    flags = None if groups is None else import_groups(groups, split, inputs.layout, inputs.notes)
    return Loaded(split, lists, items, helpers, inputs.notes, files_behind(*paths), flags)
