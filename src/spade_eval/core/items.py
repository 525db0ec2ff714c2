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
    lengths = pc.list_value_length(items[kind]).fill_null(0).to_numpy()
    if not lengths[rows >= 0].any():
        return None
    if kind == "embedding":
        vectors = pc.list_flatten(items[kind]).to_numpy().reshape(-1, lengths.max())
        return Features(_as_rows(vectors, rows[lengths > 0], len(catalogue)))
    labels = encode(pc.list_flatten(items[kind].filter(pa.array(rows >= 0))))
    cells = np.repeat(rows[rows >= 0], lengths[rows >= 0]), labels.codes
    shape = len(catalogue), len(labels.ids)
    return Features(binary(csr_matrix((np.ones(len(labels.codes)), cells), shape=shape)))


def _as_rows(vectors: np.ndarray, rows: np.ndarray, n_rows: int) -> csr_matrix:
    """Each vector in its row, unless that is -1. They can take gigabytes, so it copies once."""
    order, width = np.argsort(rows)[(rows < 0).sum() :], vectors.shape[1]
    starts = width * np.searchsorted(rows[order], np.arange(n_rows + 1))
    columns = np.tile(np.arange(width, dtype=np.int32), len(order))
    matrix = csr_matrix((vectors[order].ravel(), columns, starts), shape=(n_rows, width))
    matrix.eliminate_zeros()
    return matrix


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
