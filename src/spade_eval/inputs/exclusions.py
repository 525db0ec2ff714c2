"""What lists must skip: exclusions, validation pairs, rows not liked, and all but the catalogue."""

from collections.abc import Mapping, Set
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from spade_eval.core.masks import Masks
from spade_eval.core.split import Split
from spade_eval.inputs.columns import ROW_NUMBERS, name_it, simplified
from spade_eval.inputs.feedback import without_missing_ids
from spade_eval.inputs.files import Given, as_file, is_path
from spade_eval.inputs.reader import Inputs, require_rows_in
from spade_eval.inputs.table import Request, UserTable

NAME = "exclude"
ITEMS = Request(("item",), may_be_one_column=True)


def read_masks(
    inputs: Inputs,
    split: Split | None = None,
    exclude: Given | None = None,
    validation: Given | None = None,
    catalogue: Given | None = None,
) -> Masks:
    """All that lists must skip. With a split that `inputs` has read, its dropped rows are too.

    In `exclude` and `validation` every row counts, whatever its rating, as in a tool that masks.
    """
    masks = Masks() if exclude is None else _read_exclusions(inputs, exclude)
    if validation is not None:
        masks = replace(masks, validation=_all_pairs(inputs, validation, "validation").pairs())
    if catalogue is not None:
        masks = masks.plus(_read_catalogue(inputs, catalogue))
    if split is None:
        return masks
    masks = replace(masks, repeats=inputs.repeats, before_history=inputs.before_history)
    return replace(masks, not_liked=inputs.not_liked(split))


def _read_catalogue(inputs: Inputs, source: Given) -> Masks:
    file, name = as_file(source), "catalogue"
    if isinstance(file.source, pd.Series | pd.Index | range) or _is_ids(file.source):
        file = replace(file, source={"item": list(file.source)})
    table = without_missing_ids(require_rows_in(inputs.table(file, name, ITEMS)), name)
    return Masks(catalogue=table.ids("item").ids, notes=table.account(name))


def _is_ids(given: object) -> bool:
    return isinstance(given, list | tuple | Set | np.ndarray) and all(map(np.isscalar, given))


def _all_pairs(inputs: Inputs, source: Given, name: str) -> UserTable:
    table = without_missing_ids(inputs.table(source, name, Request(("user", "item"))), name)
    inputs.refuse_histories(table, source)
    return table


def _read_exclusions(inputs: Inputs, source: Given) -> Masks:
    file = as_file(source)
    if _is_ids(file.source):
        file = replace(file, source={"item": list(file.source)})
    elif _has_users(inputs, file):
        table = _all_pairs(inputs, file, NAME)
        return Masks(excluded_pairs=table.pairs(), notes=table.account(NAME))
    table = without_missing_ids(inputs.table(file, NAME, ITEMS), NAME)
    return Masks(excluded_items=table.ids("item").ids, notes=table.account(NAME))


def _has_users(inputs: Inputs, file: Given) -> bool:
    if issparse(file.source) or (isinstance(file.source, Mapping) and not is_path(file)):
        return list(file.source) != ["item"] if isinstance(file.source, Mapping) else True
    if file.format in ("adjacency", "trec"):
        return True
    table = inputs.table(file, NAME, replace(ITEMS, optional=("user",), header_only=True))
    columns = [name for name in table.header if simplified(name) not in ROW_NUMBERS]
    if "user" in table.titles or len(columns) == 1 or table.chosen.get("user") == "none":
        return "user" in table.titles
    if not table.has_header:
        return True
    raise name_it(
        f"{table.name} has no user column, so its items would be excluded for every user",
        "user",
        verb="If that is meant, say `--read exclude user=none`. Otherwise name the column",
    )
