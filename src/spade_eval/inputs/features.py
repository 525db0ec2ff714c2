"""Reading a user's file of labels, embeddings or titles."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.items import LABELS, NO_GENRES
from spade_eval.inputs.columns import ROW_NUMBERS, Layout, is_several, name_it, simplified
from spade_eval.inputs.files import Given, as_file
from spade_eval.inputs.nested import is_bracketed, list_lengths, unbracketed
from spade_eval.inputs.numbers import is_numeric, numbers, trimmed_text
from spade_eval.inputs.opening import load_table
from spade_eval.inputs.table import Request, UserTable
from spade_eval.runtime.errors import InputError, examples, unknown_name
from spade_eval.runtime.messages import Message

Columns = list[tuple[str, pa.ChunkedArray]]
WHOLE = r"^(-?\d+([.,]0*)?|NA|NULL|NaN|nan|\\N)?$"
FLAG = r"^([01]([.,]0*)?)?$"
SPACED = r"^(-?\d+(\.\d*)?([eE][+-]?\d+)?( +|$)){2,}$"
"""An embedding in one cell, as RecBole writes it."""


def describe_items(
    features: Given | None, titles: Given | None, layout: Layout
) -> tuple[pa.Table | None, list[UserTable]]:
    """A user's features and titles as one items table, and the tables that were read."""
    parts, read = [], []
    if features is not None:
        own = as_file(features).layout(layout)
        has_several = is_several("labels", own.columns.get("labels", ""))
        roles = ("title",) if has_several or "embedding" in own.columns else ("labels", "title")
        request = Request(("item",), roles, with_others=True)
        read.append(table := load_table(features, "features", request, layout))
        ids = _item_ids(table)
        parts.append(_features(table, own).append_column("item", ids))
        table.notes = table.account("features")
    if titles is not None:
        read.append(load_table(titles, "titles", Request(("item", "title")), layout))
        read[-1].notes = read[-1].account("titles")
    if read and "title" in (table := read[-1]).columns:
        if pa.types.is_nested(table.columns["title"].type):
            raise table.error(
                0,
                "the title is a record or a list. Give each item one text, as in "
                '{"ID": "TITLE"}, or a row with the columns item and title',
            )
        parts.append(
            pa.table({"item": _item_ids(table), "title": table.columns["title"].cast(pa.string())})
        )
    return (pa.concat_tables(parts, promote_options="default") if parts else None), read


def _item_ids(table: UserTable) -> pa.Array:
    items = table.ids("item")
    if not len(items.codes):
        raise InputError(f"{table.name} has no rows")
    return items.ids.take(items.codes)


def _stem(name: str) -> str:
    return re.sub(r"\d+", "", simplified(name))


def _holds_floats(column: pa.ChunkedArray) -> bool:
    return pa.types.is_floating(getattr(column.type, "value_type", pa.null()))


def _vectors_parsed(table: UserTable, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text such as [0.5, 1.0] is an embedding, where [3, 8] is two labels."""
    if column.type not in (pa.string(), pa.large_string()) or not is_bracketed(column):
        return column
    only_numbers = pc.all(pc.match_substring_regex(column, r"^[\[\]{}\d\s.,eE+-]*$")).as_py()
    if not (only_numbers and pc.any(pc.match_substring(column, ".")).as_py()):
        return column
    try:
        return pa.chunked_array([unbracketed(table, column)]).cast(pa.list_(pa.float64()))
    except pa.ArrowInvalid:
        return column


def _features(table: UserTable, layout: Layout) -> pa.Table:
    table.columns = {
        r: _vectors_parsed(table, c) if r == "labels" else c for r, c in table.columns.items()
    }
    table.others = [(name, _vectors_parsed(table, own)) for name, own in table.others]
    if "embedding" in layout.columns:
        chosen = _chosen_columns(table, "embedding", layout)
        if len(chosen) == 1 and _all_match(chosen, SPACED):
            return _listed_vectors(table, pc.utf8_split_whitespace(trimmed_text(chosen[0][1])))
        if len(chosen) == 1 and pa.types.is_nested(chosen[0][1].type):
            return _listed_vectors(table, chosen[0][1])
        return _embeddings(table, _stacked(table, chosen))
    if is_several("labels", layout.columns.get("labels", "")):
        return _labels(table, _chosen_columns(table, "labels", layout), layout)
    columns = [(name, own) for name, own in table.others if simplified(name) not in ROW_NUMBERS]
    numbered = Counter(_stem(name) for name, own in columns if is_numeric(own))
    if "labels" in table.columns and _holds_floats(table.columns["labels"]):
        table.titles["embedding"] = table.titles.pop("labels")
        return _listed_vectors(table, table.columns["labels"])
    if "labels" in table.columns:
        embedded = max(numbered.values(), default=0) > 1 or any(
            _holds_floats(c) for _, c in columns
        )
        if embedded and "labels" not in layout.columns:
            raise InputError(
                f"{table.name} has both labels and an embedding. Remove one, or choose the labels "
                "with --labels-column or the embedding with --embedding-column"
            )
        return _labels(table, [(table.titles["labels"], table.columns["labels"])], layout)
    if len(columns) > 1 and numbered.total() == len(columns):
        return _column_vectors(table, _cast_as(table, "embedding", columns))
    if len(vectors := [(name, own) for name, own in columns if _holds_floats(own)]) == 1:
        return _listed_vectors(table, _cast_as(table, "embedding", vectors)[0][1])
    raise InputError(
        f"{table.name}: cannot tell the features among {examples(table.header, 8)}. Name a column "
        "of labels, or several, with --labels-column (`columns: {labels: NAME}` in a config), or "
        "the columns of an embedding or of 0/1 labels with --embedding-column, by name (a,b) or "
        "number (6-24)"
    )


def _cast_as(table: UserTable, role: str, columns: Columns) -> Columns:
    """Record that these columns play a role together."""
    names = [name for name, _ in columns]
    table.titles[role] = f"{names[0]} to {names[-1]}" if len(names) > 3 else " and ".join(names)
    table.ignored = table.ignored and [name for name in table.ignored if name not in names]
    return columns


def _chosen_columns(table: UserTable, role: str, layout: Layout) -> Columns:
    """Names, numbers from 1 and ranges such as 6-24 or 2-, with commas between them."""
    names, others, choice = [], dict(table.others), layout.columns[role]
    for part in [choice] if choice in others else map(str.strip, choice.split(",")):
        span = re.fullmatch(r"([1-9]\d*)(-(\d*))?", part)
        if span and part not in others:
            last = int(span[3] or len(table.header)) if span[2] else int(span[1])
            if not int(span[1]) <= last <= len(table.header):
                raise InputError(f"{table.name} has {len(table.header)} columns, so no {part}")
            names += table.header[int(span[1]) - 1 : last]
        else:
            alike = [own for own in others if simplified(own) == simplified(part)]
            names.append(alike[0] if len(alike) == 1 else part)
    for name in names:
        if name not in others:
            raise InputError(f"{table.name}: {unknown_name(f'{role} column', name, others)}")
    return _cast_as(table, role, [(name, others[name]) for name in names])


def _stacked(table: UserTable, columns: Columns) -> np.ndarray:
    return np.column_stack([numbers(table, own, f"value of {name!r}") for name, own in columns])


def _column_vectors(table: UserTable, columns: Columns) -> pa.Table:
    """A year or a price would outweigh real dimensions, so only columns of one kind are taken."""
    names = [name for name, _ in columns]
    named_alike = table.has_header and len({_stem(name) for name in names}) == 1
    if named_alike and _all_match(columns, WHOLE) and not _all_match(columns, FLAG):
        listed = ",".join(names) if len(names) < 9 else "A,B"
        raise InputError(
            f"{table.name}: the columns {examples(names, 8)} hold whole numbers, which may be "
            f"codes of categories or an embedding. Say which, with --labels-column {listed} or "
            f"--embedding-column {listed} (`columns: {{labels: [{listed}]}}` in a config or a "
            "Layout)"
        )
    vectors = _stacked(table, columns)
    if not named_alike and not np.isin(vectors, (0, 1)).all():
        raise name_it(
            f"{table.name}: the columns {examples(names, 8)} are not named alike, as d1, d2 and so "
            "on are, so they may be facts on different scales and no embedding",
            "embedding",
            "A,B" if table.has_header else f"{names[0]}-{names[-1]}",
            "Choose the embedding's columns",
        )
    return _embeddings(table, vectors)


def _all_match(columns: Columns, pattern: str) -> bool:
    # The first rows settle it for most embeddings, which are slow to turn into text.
    return all(
        not pa.types.is_nested(own.type)
        and pc.all(pc.match_substring_regex(trimmed_text(own[:rows]), pattern)).as_py()
        for rows in (100, None)
        for _, own in columns
    )


def _listed_vectors(table: UserTable, column: pa.ChunkedArray) -> pa.Table:
    lengths = list_lengths(column)
    table.refuse(lengths != lengths.max(), f"the embedding is not {lengths.max()} long")
    vectors = np.asarray(pc.list_flatten(column).cast(pa.float64())).reshape(len(column), -1)
    table.refuse(~np.isfinite(vectors).all(axis=1), "the embedding has a NaN or infinite value")
    return _embeddings(table, vectors)


def _embeddings(table: UserTable, vectors: np.ndarray) -> pa.Table:
    _, first, same = np.unique(table.ids("item").codes, return_index=True, return_inverse=True)
    is_repeat = first[same] != np.arange(len(vectors))
    differs = is_repeat.copy()
    differs[is_repeat] = (vectors[is_repeat] != vectors[first[same][is_repeat]]).any(axis=1)
    table.refuse(differs, "this item already has another embedding")
    note = Message("embedding-read", "features: an embedding of {}")
    table.notes.append(note.counting(vectors.shape[1], "dimension"))
    # A repeated row must not be added to the first.
    offsets = vectors.shape[1] * np.append(0, np.cumsum(~is_repeat))
    kept = vectors[~is_repeat] if is_repeat.any() else vectors
    return pa.table({"embedding": pa.LargeListArray.from_arrays(offsets, kept.ravel())})


def _labels(table: UserTable, columns: Columns, layout: Layout) -> pa.Table:
    """Of several columns, words are one stock of labels. Codes count within their column."""
    labels: list[list[str]] = [[] for _ in range(len(table))]
    for name, column in columns:
        are_codes = len(columns) > 1 and _all_match([(name, column)], WHOLE)
        for row, own in zip(labels, _labels_in(table, column, layout), strict=True):
            codes = (f"{name} {code}" for code in own if not code[-1].isalpha())  # NA is no code.
            row += codes if are_codes else own
    note = Message("labels-read", "features: {}")
    table.notes.append(note.counting(len(set().union(*labels)), "distinct label"))
    return pa.table({"labels": pa.array(labels, LABELS)})


def _labels_in(table: UserTable, column: pa.ChunkedArray, layout: Layout) -> list[list[str]]:
    try:
        cells = column.cast(LABELS if pa.types.is_nested(column.type) else pa.string())
    except pa.ArrowException:
        raise InputError(
            f"{table.name}: labels must be text or lists of it, not {column.type}"
        ) from None
    split = (
        cells.to_pylist() if cells.type == LABELS else _split(table, cells.fill_null(""), layout)
    )
    return [
        [one.strip() for one in cell or () if one and one.strip() not in ("", NO_GENRES)]
        for cell in split
    ]


def _split(table: UserTable, text: pa.ChunkedArray, layout: Layout) -> list[list[str]]:
    if is_bracketed(text):
        return unbracketed(table, text)
    separator = layout.label_separator
    if not separator:
        separator = " " if any(name.endswith(":token_seq") for name in table.header) else "|"
        if not pc.any(pc.match_substring(text, separator)).as_py():
            table.refuse(
                pc.match_substring_regex(text, "[,;]"),
                "this could be one label or several. Say what separates labels with "
                "--label-separator (`label_separator` in a config); '|' keeps it whole",
            )
    return [cell.split(separator) for cell in text.to_pylist()]
