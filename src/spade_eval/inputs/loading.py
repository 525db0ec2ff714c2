"""A user's split, lists and item descriptions, read and checked together."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from spade_eval.core.items import require_known_items
from spade_eval.core.lists import Lists
from spade_eval.core.split import Split, build_split
from spade_eval.errors import InputError
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.lists import LIST_COLUMNS, align_lists
from spade_eval.inputs.reader import Inputs
from spade_eval.inputs.table import Source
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


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def paths_among(*sources: Source) -> list[Path]:
    return list(dict.fromkeys(Path(source).expanduser() for source in sources if is_path(source)))


def read_lists(inputs: Inputs, source: Source, name: str, split: Split, k: int) -> Lists:
    table = inputs.table(source, f"the lists of {name}", LIST_COLUMNS)
    if not len(table.columns["user"]):
        raise InputError(f"{table.name} has no rows")
    return align_lists(table, split, k)


def import_lists(source: Source, name: str, split: Split, k: int, layout: Layout) -> Lists:
    """One algorithm's lists, for a split that was read earlier."""
    inputs = Inputs(layout)
    lists = read_lists(inputs, source, name, split, k)
    inputs.check(("rank", "score"))
    return lists


def load(
    *,
    train: Source,
    history: Source | None,
    test: Source,
    recs: Mapping[str, Source],
    k: int,
    features: Source | None,
    titles: Source | None,
    layout: Layout | None,
    threshold: float | None = None,
    drop_seen: bool = False,
    others: Mapping[str, tuple[Source, int]] | None = None,
) -> Loaded:
    """`others` names further lists to read, each with the depth to keep."""
    require_k(k)
    if not isinstance(recs, Mapping) or not recs or not all(isinstance(n, str) and n for n in recs):
        raise InputError("recs must map at least one name to its lists, as in {'mine': frame}")
    inputs, others = Inputs(layout or Layout()), others or {}
    helping = (source for source, _ in others.values())
    paths = paths_among(train, history, test, *recs.values(), features, titles, *helping)
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
    given = {"train": train, "history": history, "test": test}
    parts = {p: None if source is None else inputs.pairs(source, p) for p, source in given.items()}
    assert parts["train"] is not None and parts["test"] is not None
    split = build_split(parts["train"], parts["history"], parts["test"])
    inputs.notes += split.notes
    lists = {name: read_lists(inputs, source, name, split, k) for name, source in recs.items()}
    helpers = {
        name: read_lists(inputs, source, name, split, depth)
        for name, (source, depth) in others.items()
    }
    if (items := inputs.items(features, titles)) is not None:
        require_known_items(items, split.items)
    inputs.check()
    return Loaded(split, lists, items, helpers, inputs.notes, paths)
