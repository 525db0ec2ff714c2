"""What is known about items (titles, and labels or embeddings), as it is stored and used."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from spade_eval.core.ids import encode, positions, refuse_respelt
from spade_eval.core.pairs import binary
from spade_eval.runtime.errors import InputError, examples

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
    cells = items[kind].filter(pa.array(rows >= 0)).combine_chunks()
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


def require_known_items(items: pa.Table, catalogue: pa.Array) -> None:
    """Features and titles can come from two files, so each is checked on its own."""
    for kind in sorted(set(items.column_names) - {"item"}):
        ids = items["item"].filter(items[kind].is_valid()).combine_chunks().unique()
        name = "the titles" if kind == "title" else "the features"
        refuse_respelt("item", "the split", catalogue, f"the file of {name}", ids)
        if len(ids) and (positions(ids, catalogue) < 0).all():
            raise InputError(
                f"no item of {name} is in the catalogue: "
                f"they have {examples(ids[:4].to_pylist())}, it has "
                f"{examples(catalogue[:4].to_pylist())}"
            )
