"""A user's own split: train, test and, unless it is their train rows, the test users' history."""

from collections.abc import Iterator

import pyarrow as pa

from spade_eval.core.split import build_split
from spade_eval.core.store import pair_tables
from spade_eval.datasets.formats.log import items
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.protocols import PARTS, with_history
from spade_eval.inputs.reader import Inputs, layout_from

__all__ = ["interactions", "items"]


def interactions(source: Source) -> Iterator[pa.Table]:
    inputs = Inputs(layout_from(source.settings), source.notes)
    parts = {p: inputs.pairs(source.settings[p], p) for p in PARTS if source.settings[p]}
    inputs.check(("user", "item"))
    source.notes.extend(build_split(parts["train"], parts.get("history"), parts["test"]).notes)
    if "history" not in parts:
        parts = with_history(parts["train"], parts["test"])
    for name, pairs in parts.items():
        yield from pair_tables(pairs.distinct(), part=name)
