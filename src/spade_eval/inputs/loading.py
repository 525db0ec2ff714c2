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
from spade_eval.inputs.lists import LIST_COLUMNS, align_lists
from spade_eval.inputs.reader import Inputs
from spade_eval.inputs.table import Source
from spade_eval.limits import require_k, require_memory


@dataclass(frozen=True)
class Loaded:
    split: Split
    lists: dict[str, Lists]
    items: pa.Table | None
    notes: list[str]


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def paths_among(*sources: Source) -> list[Path]:
    return list(dict.fromkeys(Path(source).expanduser() for source in sources if is_path(source)))


def read_lists(inputs: Inputs, source: Source, name: str, split: Split, k: int) -> Lists:
    table = inputs.table(source, f"the lists of {name}", LIST_COLUMNS)
    if not len(table.columns["user"]):
        raise InputError(f"{table.name} has no rows")
    return align_lists(table, split, k)


def load(
    inputs: Inputs,
    train: Source,
    history: Source | None,
    test: Source,
    recs: Mapping[str, Source],
    k: int,
    features: Source | None,
    titles: Source | None,
    values_per_rank: int = 1,
) -> Loaded:
    require_k(k)
    if not isinstance(recs, Mapping) or not recs or not all(isinstance(n, str) and n for n in recs):
        raise InputError("recs must map at least one name to its lists, as in {'mine': frame}")
    for path in paths_among(train, history, test, *recs.values(), features, titles):
        if not path.exists():
            raise InputError(f"{path} does not exist")
    held_out = inputs.pairs(test, "test")
    n_users = len(held_out.users.ids)
    require_memory(
        8 * n_users * k * (values_per_rank * len(recs) + 10),
        f"Scoring {n_users:,} users at K = 1 to {k}",
        "Lower K, or ask for fewer metrics or lists at a time",
    )
    visible = None if history is None else inputs.pairs(history, "history")
    split = build_split(inputs.pairs(train, "train"), visible, held_out)
    lists = {name: read_lists(inputs, source, name, split, k) for name, source in recs.items()}
    if (items := inputs.items(features, titles)) is not None:
        require_known_items(items, split.items)
    return Loaded(split, lists, items, [*inputs.notes, *split.notes])
