"""What a format is given.

A format module has two functions of a Source. `interactions` yields Arrow tables with the
columns user and item, and any of rating and time. `items` returns an items table, or None.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from spade_eval.datasets.archives import Member
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.messages import Message


@dataclass(frozen=True)
class Source:
    files: Sequence[Path]
    settings: Mapping[str, Any] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    """A reader adds here what it skipped or repaired."""
    warnings: list[Message] = field(default_factory=list)

    def required(self, found: Iterable[Member], what: str) -> Iterator[Member]:
        empty = True
        for member in found:
            empty = False
            yield member
        if empty:
            among = ", ".join(str(path) for path in self.files[:5])
            raise InputError(
                f"found no {what} in {among}. Put it, or the archive that holds it, in the data "
                "set's folder in `data_dir`; with that folder empty, it is downloaded"
            )


def not_empty(tables: Iterable[pa.Table], source: Source) -> Iterator[pa.Table]:
    empty = True
    for table in tables:
        if len(table):
            empty = False
            yield table
    if empty:
        names = ", ".join(str(path) for path in source.files[:5])
        raise InputError(f"there are no interactions in {names}. Replace the empty file")
