"""Tables from Python objects: data frames, dicts, sparse matrices and arrays."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from spade_eval.core.ids import as_text
from spade_eval.inputs.columns import matching
from spade_eval.inputs.table import SAMPLE_ROWS, Reading, UserTable
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.limits import require_rows

SEQUENCES = (list, tuple, np.ndarray, Set)
MOST_FIELDS = 100


def from_object(source: Any, reading: Reading) -> UserTable:
    if hasattr(source, "collect_schema") and hasattr(type(source), "collect"):
        source = source.collect()  # A lazy Polars frame.
    if isinstance(source, list) and source and all(isinstance(row, Mapping) for row in source):
        source = pd.DataFrame(source, dtype=object)
    if isinstance(source, pd.Series) and source.index.nlevels == 1 and source.index.is_unique:
        source = source.to_dict()
    if sparse.issparse(source):  # A DOK matrix is a dict too.
        if "user" in reading.request.required and source.ndim == 2:
            return _from_sparse(source, reading)
    elif isinstance(source, Mapping):
        return _from_mapping(source, reading)
    if isinstance(source, pd.Series) or hasattr(source, "columns"):
        return _from_frame(source, reading)
    if reading.request.is_lists and (isinstance(source, tuple) or hasattr(source, "__array__")):
        return _from_arrays(source if isinstance(source, tuple) else (source,), reading)
    raise InputError(
        f"{reading.name} must be a path, a data frame, a dict by user or a sparse matrix, not a "
        f"{type(source).__name__}. Lists may also be an array of users by ranks"
    )


def _from_frame(frame: Any, reading: Reading) -> UserTable:
    if isinstance(frame, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(frame)
        levels = [n for n in frame.index.names if n is not None and n not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
    if not hasattr(frame, "__len__"):
        raise InputError(f"{reading.name} is not in memory; save it as Parquet and give the path")
    require_rows(reading.name, len(frame))
    if isinstance(frame, pa.Table | pa.RecordBatch):
        named = list(zip(frame.column_names, frame.columns, strict=True))
    elif isinstance(frame, pd.DataFrame):
        named = [(str(key), column) for key, column in frame.items()]
    else:
        named = [(str(key), frame[key]) for key in frame.columns]
    header = [name for name, _ in named]
    has_roles = all(matching(header, role, reading.chosen) for role in reading.request.required)
    if reading.names_fields(header) or not has_roles:
        named = list(_with_inner_fields(named, reading))
    header, columns = [name for name, _ in named], [column for _, column in named]
    roles = reading.roles(header)
    wanted = reading.positions(header, roles, lambda i: _to_arrow(_head(columns[i]), reading))
    read = {i: _to_arrow(columns[i], reading, are_items=i == roles.get("item")) for i in wanted}
    return reading.assemble(header, roles, read)


def _head(column: Any) -> Any:
    return getattr(column, "iloc", column)[:SAMPLE_ROWS]


def _with_inner_fields(named: list[tuple[str, Any]], reading: Reading) -> Iterator[tuple[str, Any]]:
    """Each column of records gives way to its fields, named as in `input.userId`."""
    for name, column in named:
        inner: dict[str, Any] = {}
        if hasattr(column, "to_arrow"):
            column = column.to_arrow()
        if isinstance(column, pa.Array | pa.ChunkedArray):
            if pa.types.is_struct(column.type):
                inner = dict(zip((own.name for own in column.type), column.flatten(), strict=True))
        elif any(isinstance(cell, Mapping) for cell in _head(column)):
            records = [cell if isinstance(cell, Mapping) else {} for cell in column]
            # With many keys, these are items and their scores.
            if len(keys := dict.fromkeys(key for cell in records for key in cell)) <= MOST_FIELDS:
                inner = {key: [cell.get(key) for cell in records] for key in keys}
        if inner and not any(matching([name], role, reading.chosen) for role in ("item", "labels")):
            yield from _with_inner_fields([(f"{name}.{k}", v) for k, v in inner.items()], reading)
        else:
            yield name, column


def _from_mapping(source: Mapping[Any, Any], reading: Reading) -> UserTable:
    required = reading.request.required
    first_keys = [str(key) for key, _ in zip(source, range(100), strict=False)]
    if all(matching(first_keys, role, reading.chosen) for role in required):
        try:
            return _from_frame(pd.DataFrame(dict(source), dtype=object), reading)
        except InputError:
            raise
        except ValueError:
            raise InputError(f"{reading.name}: the columns must be lists of one length") from None
    key_role, value_role = (*required, "labels")[:2]
    keys, values = list(source), list(source.values())
    table = reading.fixed(
        {
            key_role: _to_arrow(keys, reading),
            value_role: _to_arrow(values, reading, are_items=value_role == "item"),
        }
    )
    return replace(table, locate=lambda row: f"under {keys[row]!r}")


def _ids(numbers: np.ndarray, known: Any, role: str, reading: Reading) -> pa.Array:
    """Row or item numbers as they are, or as the ids that the user gave for them."""
    if known is None:
        return pa.array(numbers)
    if isinstance(known, Mapping | Set | str):
        raise InputError(
            f"{reading.name}: `{role}` must list the ids in the order of their numbers"
        )
    ids = _to_arrow(known if hasattr(known, "dtype") else list(known), reading).combine_chunks()
    if numbers.dtype.kind not in "iu" or numbers.max(initial=-1) >= len(ids) or ids.null_count:
        raise InputError(f"{reading.name}: `{role}` has {len(ids):,} ids, which miss some numbers")
    if numbers.min(initial=0) < 0:
        raise InputError(
            f"{reading.name} holds {numbers.min()}, which stands for none of its `{role}`. "
            "An array of scores must hold floats"
        )
    return pa.DictionaryArray.from_arrays(numbers, ids)


def _with_numbered_rows(table: UserTable, rows: int, reading: Reading) -> UserTable:
    if (users := reading.file.users) is None:
        return replace(table, numbered_rows=rows)
    if len(users) != rows:
        raise InputError(f"{reading.name} has {rows:,} rows, but `users` has {len(users):,} ids")
    return table


def _from_sparse(matrix: Any, reading: Reading) -> UserTable:
    """Equal matrices give equal tables: repeated entries add up, and a stored zero is no entry."""
    entries = sparse.coo_matrix(matrix)
    if not getattr(matrix, "has_canonical_format", True):
        entries = entries.tocsr().tocoo()
    kept = entries.data != 0
    rows, columns = entries.row[kept], entries.col[kept]
    table = reading.fixed(
        {
            "user": _ids(rows, reading.file.users, "users", reading),
            "item": _ids(columns, reading.file.items, "items", reading),
            "score" if reading.request.is_lists else "rating": pa.array(entries.data[kept]),
        }
    )
    table.locate = lambda row: f"entry [{rows[row]}, {columns[row]}]"
    return _with_numbered_rows(table, entries.shape[0], reading)


def _from_arrays(arrays: tuple[Any, ...], reading: Reading) -> UserTable:
    """Items as users by ranks and perhaps their scores, as `implicit` returns them."""
    if not 1 <= len(arrays) <= 2 or not all(hasattr(own, "__array__") for own in arrays):
        raise InputError(f"{reading.name}: a tuple must hold two arrays, the items and the scores")
    items, *scores = map(np.asarray, arrays)
    if items.ndim != 2 or items.dtype.kind in "fb" or any(s.shape != items.shape for s in scores):
        raise InputError(
            f"{reading.name}: an array must hold each user's items in a row, best first, as whole "
            f"numbers or text; this one holds {items.dtype} in the shape {items.shape}. Scores "
            "come second in a tuple, in the same shape"
        )
    is_numbers = items.dtype.kind == "i"
    rows, places = np.nonzero(items != -1 if is_numbers else np.ones(items.shape, bool))
    listed = items[rows, places]
    columns = {
        "user": _ids(rows, reading.file.users, "users", reading),
        "item": _to_arrow(listed, reading)
        if reading.file.items is None
        else _ids(listed, reading.file.items, "items", reading),
        "rank": pa.array(places + 1),
    }
    if scores:
        columns["score"] = pa.array(scores[0][rows, places])
    table = reading.fixed(columns)
    table.locate = lambda row: f"entry [{rows[row]}, {places[row]}]"
    return _with_numbered_rows(table, len(items), reading)


def _to_arrow(values: Any, reading: Reading, are_items: bool = False) -> pa.ChunkedArray:
    if hasattr(values, "to_arrow"):
        values = values.to_arrow()
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        may_be_lists = are_items and getattr(values, "dtype", object) == np.dtype(object)
        if may_be_lists and not isinstance(next(iter(values), ""), str | int):
            values = [_item_cell(cell, reading) for cell in values]
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            # Python objects that mix 7 and "7".
            try:
                values = pa.array([_as_texts(cell) for cell in values])
            except (pa.ArrowException, TypeError) as error:
                raise InputError(f"{reading.name} mixes values of several kinds: {error}") from None
    return without_views(values)


def without_views(values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Polars keeps text as views, which few of Arrow's functions take."""
    column = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    if "string_view" not in str(column.type):
        return column
    try:
        return column.cast(_plain_type(column.type))
    except pa.ArrowNotImplementedError:  # before Arrow 18
        return pa.chunked_array([pa.array(column.to_pylist())])


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([own.with_type(_plain_type(own.type)) for own in kind])
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _plain_type(kind.value_type))
    if pa.types.is_nested(kind):
        return pa.large_list(_plain_type(kind.value_type))
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _item_cell(cell: Any, reading: Reading) -> Any:
    """A user's items in one cell as a plain list, or a list of dicts if they have scores."""
    if isinstance(cell, Mapping):
        # Unlike a list, a dict is ranked by its scores alone.
        return [{"item": item, "score": score, "unordered": True} for item, score in cell.items()]
    if isinstance(cell, Set) and reading.request.is_lists:
        raise InputError(f"{reading.name}: a set has no order; give each user's items as a list")
    if not isinstance(cell, SEQUENCES):
        return cell
    own = list(cell)
    if own and all(isinstance(entry, list | tuple) and len(entry) == 2 for entry in own):
        return [{"item": item, "score": score} for item, score in own]
    return own


def _as_texts(cell: Any) -> Any:
    if isinstance(cell, Mapping):
        return {key: _as_texts(value) for key, value in cell.items()}
    if isinstance(cell, SEQUENCES):
        return [_as_texts(value) for value in cell]
    if isinstance(cell, int | str):
        return str(cell)
    if isinstance(cell, float) and abs(cell) >= 2**53:
        return str(cell)
    value = pa.array([cell], from_pandas=True)
    return None if value.null_count else str(as_text(value)[0].as_py())
