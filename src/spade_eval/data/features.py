"""What is known about items: titles, and labels or embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from spade_eval.data.columns import Layout, simplified
from spade_eval.data.ids import encode, positions
from spade_eval.data.numbers import is_numeric, numbers
from spade_eval.data.pairs import binary
from spade_eval.data.table import Request, Source, Table, load_table
from spade_eval.errors import InputError, examples

LABELS = pa.list_(pa.string())
NO_GENRES = "(no genres listed)"  # MovieLens's way to write none


@dataclass(frozen=True)
class Features:
    matrix: csr_matrix
    """A row per catalogue item, empty where nothing is known."""

    @property
    def are_labels(self) -> bool:
        return bool((self.matrix.data == 1).all())


def items_table(
    ids: Sequence[str], titles: Sequence[str], labels: Sequence[Sequence[str]] | None = None
) -> pa.Table:
    """Items as they are stored: item, and any of title, labels and embedding."""
    table = pa.table({"item": pa.array(ids, pa.string()), "title": pa.array(titles, pa.string())})
    return table if labels is None else table.append_column("labels", pa.array(labels, LABELS))


def titles_of(items: pa.Table | None) -> dict[str, str]:
    if items is None or "title" not in items.column_names:
        return {}
    pairs = zip(items["item"].to_pylist(), items["title"].to_pylist(), strict=True)
    return {item: title for item, title in pairs if title}


def features_of(items: pa.Table | None, catalogue: pa.Array) -> Features | None:
    kinds = {"labels", "embedding"} & set(items.column_names if items is not None else ())
    if items is None or not kinds:
        return None
    kind = kinds.pop()
    rows = positions(items["item"].combine_chunks(), catalogue)
    cells = items[kind].filter(rows >= 0).combine_chunks()
    rows = rows[rows >= 0][np.asarray(cells.value_parent_indices(), int)]
    if not len(rows):
        return None
    if kind == "labels":
        labels = encode(pa.chunked_array([cells.flatten()]))
        shape = len(catalogue), len(labels.ids)
        return Features(binary(csr_matrix((np.ones(len(rows)), (rows, labels.codes)), shape=shape)))
    width = pc.max(cells.value_lengths()).as_py()
    columns = np.arange(len(rows)) % width
    matrix = csr_matrix(
        (cells.flatten().to_numpy(), (rows, columns)), shape=(len(catalogue), width)
    )
    matrix.eliminate_zeros()
    return Features(matrix)


def require_known_items(items: pa.Table, catalogue: pa.Array, name: str) -> None:
    if len(items) and (positions(items["item"].combine_chunks(), catalogue) < 0).all():
        raise InputError(
            f"no item of {name} is in the catalogue: it has "
            f"{examples(items['item'][:4].to_pylist())}, "
            f"the catalogue has {examples(catalogue[:4].to_pylist())}"
        )


def read_items(
    features: Source | None, titles: Source | None, layout: Layout
) -> tuple[pa.Table | None, list[Table]]:
    """A user's features and titles as one items table, and the tables that were read."""
    parts, read = [], []
    if features is not None:
        request = Request(("item",), ("labels", "title"), with_others=True)
        read.append(table := load_table(features, "features", request, layout))
        parts.append(_features(table, layout).append_column("item", _item_ids(table)))
        if titles is None and "title" in table.columns:
            parts[0] = parts[0].append_column("title", table.columns["title"].cast(pa.string()))
    if titles is not None:
        read.append(table := load_table(titles, "titles", Request(("item", "title")), layout))
        parts.append(
            pa.table({"item": _item_ids(table), "title": table.columns["title"].cast(pa.string())})
        )
    return (pa.concat_tables(parts, promote_options="default") if parts else None), read


def _item_ids(table: Table) -> pa.Array:
    items = table.ids("item")
    if not len(items.codes):
        raise InputError(f"{table.name} has no rows")
    return items.ids.take(items.codes)


def _features(table: Table, layout: Layout) -> pa.Table:
    if "labels" in table.columns:
        return _labels(table, table.columns["labels"], layout)
    # A column without a name is the index that pandas writes.
    columns = [
        (n, c) for n, c in table.others if simplified(n) not in ("", "unnamed0", "indexlevel0")
    ]
    if len(columns) > 1 and all(is_numeric(column) for _, column in columns):
        vectors = np.column_stack([numbers(table, c, f"value of {n!r}") for n, c in columns])
        return _embeddings(table, vectors)
    if len(columns) == 1 and pa.types.is_nested((column := columns[0][1]).type):
        if not is_numeric(flat := pc.list_flatten(column)) or "string" in str(flat.type):
            return _labels(table, column, layout)
        lengths = np.asarray(pc.list_value_length(column).fill_null(0))
        table.refuse(lengths != lengths.max(), f"the embedding is not {lengths.max()} long")
        vectors = np.asarray(flat.cast(pa.float64())).reshape(len(column), -1)
        table.refuse(~np.isfinite(vectors).all(axis=1), "the embedding has a NaN or infinite value")
        return _embeddings(table, vectors)
    if (
        len(columns) == 1
        and not is_numeric(columns[0][1])
        and not str(columns[0][1][0]).startswith("[")
    ):
        return _labels(table, columns[0][1], layout)
    raise InputError(
        f"{table.name}: cannot tell the features among {examples(table.header, 8)}. Name a column "
        "of labels with --labels-column, or give an embedding as two or more numeric columns"
    )


def _embeddings(table: Table, vectors: np.ndarray) -> pa.Table:
    _, first, same = np.unique(table.ids("item").codes, return_index=True, return_inverse=True)
    table.refuse(
        (vectors != vectors[first[same]]).any(axis=1), "this item already has another embedding"
    )
    # A repeated row must not be added to the first.
    lengths = np.where(first[same] == np.arange(len(vectors)), vectors.shape[1], 0)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    cells = pa.LargeListArray.from_arrays(offsets, vectors[lengths > 0].ravel())
    return pa.table({"embedding": cells})


def _labels(table: Table, column: pa.ChunkedArray, layout: Layout) -> pa.Table:
    if pa.types.is_nested(column.type):
        return pa.table({"labels": column.cast(LABELS)})
    text = column.cast(pa.string()).fill_null("")
    separator = layout.label_separator
    if separator is None:
        separator = " " if any(name.endswith(":token_seq") for name in table.header) else "|"
        if not pc.any(pc.match_substring(text, separator)).as_py():
            table.refuse(
                pc.match_substring_regex(text, "[,;]"),
                "this could be one label or several. Say what separates labels with "
                "--label-separator (`label_separator` in a config); '|' keeps it whole",
            )
    split = ([label.strip() for label in cell.split(separator)] for cell in text.to_pylist())
    labels = [[label for label in cell if label not in ("", NO_GENRES)] for cell in split]
    return pa.table({"labels": pa.array(labels, LABELS)})
