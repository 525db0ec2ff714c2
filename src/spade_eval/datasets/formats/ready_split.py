"""A user's own split: train, test and, unless it is their train rows, the test users' history."""

from collections.abc import Iterator

import pyarrow as pa

from spade_eval.core.store import pair_tables
from spade_eval.datasets.formats.log import items
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.protocols import PARTS, with_history
from spade_eval.inputs.reader import Inputs, layout_from

__all__ = ["interactions", "items"]


def interactions(source: Source) -> Iterator[pa.Table]:
    settings = source.settings
    inputs = Inputs(layout_from(settings), source.notes)
    files = {part: settings.get(part) or None for part in PARTS}
    parts, _ = inputs.split(files, settings.get("threshold"), settings.get("drop_seen", False))
    if "history" not in parts:
        parts = with_history(parts["train"], parts["test"])
    for name, pairs in parts.items():
        yield from pair_tables(pairs.distinct(), part=name)
