"""Reading a user's files together, with the checks that only all of them allow."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.ids import positions, union
from spade_eval.core.pairs import Pairs
from spade_eval.errors import InputError, examples, unknown_name
from spade_eval.inputs.columns import Layout, simplified
from spade_eval.inputs.features import read_items
from spade_eval.inputs.table import Request, Source, Table, load_table


def layout_from(settings: Mapping[str, Any]) -> Layout:
    return Layout(**{f.name: settings[f.name] for f in fields(Layout) if f.name in settings})


@dataclass
class Inputs:
    layout: Layout
    notes: list[str] = field(default_factory=list)
    _headers: set[str] = field(default_factory=set)
    _text_ids: dict[str, list[pa.Array]] = field(default_factory=lambda: {"user": [], "item": []})

    def table(self, source: Source, name: str, request: Request) -> Table:
        return self._remember(load_table(source, name, request, self.layout))

    def pairs(self, source: Source, name: str) -> Pairs:
        table = self.table(source, name, Request(("user", "item")))
        self.notes += table.notes
        if "rating" in map(simplified, table.header):
            self.notes.append(f"{name}: every row counts as a positive, whatever its rating")
        return table.pairs()

    def items(self, features: Source | None, titles: Source | None) -> pa.Table | None:
        items, tables = read_items(features, titles, self.layout)
        for table in tables:
            self.notes += self._remember(table).notes
        return items

    def _remember(self, table: Table) -> Table:
        self._headers.update(table.header)
        for role, arrays in self._text_ids.items():
            if table.is_text and role in table.columns:
                arrays.append(table.columns[role].unique())
        return table

    def check(self, roles: tuple[str, ...] | None = None) -> None:
        """Call this when all is read. `roles` narrows which named columns must have appeared."""
        seen = set(map(simplified, self._headers))
        for role, name in self.layout.columns.items():
            if (roles is None or role in roles) and simplified(str(name)) not in seen:
                raise unknown_name(f"{role} column", str(name), self._headers)
        for role, arrays in self._text_ids.items():
            if arrays:
                _refuse_twins(role, union(*arrays))


def _refuse_twins(role: str, ids: pa.Array) -> None:
    trimmed = pc.utf8_trim_whitespace(ids)
    twins = np.asarray(pc.not_equal(ids, trimmed)) & (positions(trimmed, ids) >= 0)
    if twins.any():
        raise InputError(
            f"the {role} ids {examples(ids.filter(twins)[:4].to_pylist())} also occur without the "
            "spaces around them. Remove the spaces or, if these are different ids, use Parquet"
        )
