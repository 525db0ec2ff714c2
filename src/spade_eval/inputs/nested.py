"""Lists that stand in one cell, as a list column or as text."""

import ast
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.inputs.columns import matching, simplified
from spade_eval.inputs.table import Reading, UserTable
from spade_eval.runtime.errors import InputError, examples

PLURALS = ("items", "itemids", "recommendations", "recs")
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
BRACKETED = r"(?s)^\s*(\[.*\]|\{.*\})?\s*$"
GUID = r"(?i)^\s*\{[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}\s*$"
PLACE_IN_CELL = "the place in the list"


def is_list(kind: pa.DataType) -> bool:
    return (
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def is_bracketed(text: pa.ChunkedArray) -> bool:
    """Whether text holds lists as pandas or Postgres write them, such as ['a', 'b'] or {3,8}."""
    parts = (text[:1], text)
    if not all(pc.all(pc.match_substring_regex(part, BRACKETED)).as_py() for part in parts):
        return False
    return bool(pc.any(pc.match_substring_regex(text, r"[\[{]")).as_py())


def unbracketed(table: UserTable, text: pa.ChunkedArray) -> list[list[str]]:
    in_braces = pc.match_substring_regex(text.fill_null(""), r"^\s*\{")
    text = pc.replace_substring_regex(text.fill_null(""), r"np\.\w+\(([^()]*)\)", r"\1")
    text = pc.replace_substring_regex(text, r"^\s*[\[{]|[\]}]\s*$", "")
    bare = pc.replace_substring_regex(text, QUOTED, "")
    table.refuse(
        pc.match_substring_regex(bare, r"^\s*(Row)?\("),
        "this is a list of tuples such as (item, score), printed as text, which we do not read. "
        "Give each entry a row of its own, with a column for each of its values",
    )
    is_record = pc.and_(in_braces, pc.match_substring_regex(bare, r"^\s*:|: |:-?\d+\.\d"))
    table.refuse(
        pc.or_(is_record, pc.match_substring_regex(bare, r"[{}\[\]]")),
        "this is no plain list such as ['a', 'b'] or [3, 8], as it holds records or lists. Give "
        "each entry a row of its own, with a column for each of its values",
    )
    table.refuse(
        pc.match_substring_regex(bare, r"(^|\s)\.\.\.(,|\s|$)"),
        "this list was cut short when it was printed. Save the table again, as Parquet",
    )
    # NumPy prints its arrays without commas.
    has_commas = pc.any(pc.match_substring(bare, ",")).as_py()
    entry = re.compile(QUOTED + (r"|[^,\s][^,]*" if has_commas else r"|\S+"))
    return [[_unquoted(own.strip()) for own in entry.findall(cell)] for cell in text.to_pylist()]


def _unquoted(entry: str) -> str:
    if not re.fullmatch(QUOTED, entry):
        return entry
    if "\\" in entry:
        with suppress(SyntaxError):
            return str(ast.literal_eval(entry.replace("\\/", "/")))
    return entry[1:-1]


def spread_lists(table: UserTable, reading: Reading) -> UserTable:
    """Give each item its own row. In lists, its place in the cell or the file is its rank."""
    cells = table.columns["item"]
    if not is_list(cells.type) and (split := _lists_in_text(table, reading)) is not None:
        cells = pa.chunked_array([pa.array(split, pa.large_list(pa.string()))])
    if not is_list(cells.type):
        if reading.file.ordered and reading.request.is_lists:
            _rank_by_row(table)
        return table
    lengths = list_lengths(cells)
    parents = np.repeat(np.arange(len(cells)), lengths)
    entries = pc.list_flatten(cells)
    if is_list(entries.type):
        raise table.error(
            parents[0],
            "this list holds lists, such as baskets or sessions. Join each user's into one flat "
            "list of items, or give each item a row of its own",
        )
    inner = {"item": entries}
    for role in table.columns.keys() & {"rank", "score", "rating", "relevance", "time"}:
        own = table.columns[role]
        if not is_list(own.type) and role != "time" and _is_text(own) and is_bracketed(_text(own)):
            own = pa.chunked_array(
                [pa.array(unbracketed(table, _text(own)), pa.list_(pa.string()))]
            )
        if is_list(own.type):
            table.refuse(list_lengths(own) != lengths, f"the {role}s are not as many as the items")
            inner[role] = pc.list_flatten(own)
    per_row = [role for role in table.columns if role not in (*inner, "rank", "score")]
    spread = table.take(parents, per_row)
    titles = {role: title for role, title in table.titles.items() if role in (*per_row, *inner)}
    ignored = [title for role, title in table.titles.items() if role not in titles]
    fields = [own.name for own in entries.type] if pa.types.is_struct(entries.type) else []
    if fields:
        found = _fields_by_role(fields, reading)
        inner |= {role: pc.struct_field(entries, [at]) for role, at in found.items()}
        titles |= {role: fields[at] for role, at in found.items()}
        titles["item"] = f"{titles['item']} in {table.titles['item']}"
        unused = [n for at, n in enumerate(fields) if at not in found.values() and n != "unordered"]
        ignored += unused
        if not reading.request.is_lists:
            plain = [name for name in unused if not pa.types.is_nested(entries.type[name].type)]
            spread.others += [(name, pc.struct_field(entries, name)) for name in plain]
    if reading.request.is_lists and "rank" not in inner and "unordered" not in fields:
        places = np.arange(len(parents)) - (np.cumsum(lengths) - lengths)[parents]
        inner["rank"], titles["rank"] = pa.chunked_array([places + 1]), PLACE_IN_CELL
    spread.columns |= inner
    spread.titles, spread.header = titles, [*table.header, *fields]
    spread.ignored = None if table.ignored is None else table.ignored + ignored
    if reading.chosen.get("rank") == "none" and "rank" in inner:
        del spread.columns["rank"], spread.titles["rank"]
    return spread


def list_lengths(cells: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.list_value_length(cells).fill_null(0))


def _is_text(column: pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return kind in (pa.string(), pa.large_string())


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.string()).fill_null("")


def _rank_by_row(table: UserTable) -> None:
    users = table.ids("user").codes.astype(np.int64)
    if "algorithm" in table.columns:
        users += table.ids("algorithm").codes.astype(np.int64) << 32
    order = np.argsort(users, kind="stable")
    ranks = np.empty(len(users), int)
    ranks[order] = np.arange(len(users)) - np.searchsorted(users[order], users[order]) + 1
    if "rank" in table.columns:
        table.ignore("rank")
    table.columns["rank"], table.titles["rank"] = pa.chunked_array([ranks]), "the order of the rows"


def _lists_in_text(table: UserTable, reading: Reading) -> list[list[str]] | None:
    """Each cell's items, where the text cannot be meant as single ids."""
    items, separator = table.columns["item"], reading.file.item_separator
    if not len(table) or not _is_text(items):
        return None
    if separator is None:
        if is_bracketed(_text(items[:1])) and is_bracketed(_text(items)):
            text = _text(items)
            if pc.all(pc.match_substring_regex(text, GUID)).as_py():
                return None  # as Windows writes one id
            if reading.request.is_lists:
                is_set = pc.match_substring_regex(text, r"""^\s*\{('[^']*'|[^,:"']*), """)
                table.refuse(is_set, "a set has no order; give each user's items as a list")
            return unbracketed(table, text)
        is_plural = simplified(table.titles["item"]) in PLURALS
        has_order = {"rank", "score"} & {*table.columns} or reading.file.ordered
        if has_order or not (is_plural or reading.request.is_lists):
            return None
        users = table.columns["user"]
        if "algorithm" not in table.columns and len(users.unique()) < len(users):
            return None
        text = pc.utf8_trim_whitespace(_text(items))
        marks = "|" if reading.file.by_title else "|;, "
        separator = next((s for s in marks if pc.any(pc.match_substring(text, s)).as_py()), None)
        if separator is None:
            return None
    cells = (cell.split(separator) for cell in _text(items).to_pylist())
    return [[item.strip() for item in cell if item.strip()] for cell in cells]


def _fields_by_role(fields: list[str], reading: Reading) -> dict[str, int]:
    """Entries such as LensKit's (item_id, rank, score), or Spark's (any item column, rating)."""
    found = {
        role: at[0]
        for role in ("item", *reading.request.required[2:], *reading.request.optional)
        if role != "algorithm" and (at := matching(fields, role, reading.chosen))
    }
    if reading.request.is_lists and "rating" in fields and reading.chosen.get("score") != "none":
        found.setdefault("score", fields.index("rating"))
    unused = [position for position in range(len(fields)) if position not in found.values()]
    if "item" not in found and len(unused) != 1 and "id" not in fields:
        raise InputError(
            f"{reading.name}: cannot tell the item among the fields {examples(fields, 12)} of each "
            "entry. Call that field `item`"
        )
    if "item" not in found:
        found["item"] = fields.index("id") if "id" in fields else unused[0]
    return found
