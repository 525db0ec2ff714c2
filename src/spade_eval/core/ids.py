"""Ids are text. Everything else works on their positions in code-point order."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.messages import Message

_LOST_DIGITS = "ids this large lose digits as floats; store them as text or integers"
# How floats are written that have lost digits, and how Excel shortens a number for CSV.
_ROUNDED = r"^(\d{16,}\.0|\d(\.\d+)?[eE]\+(1[5-9]|[2-9]\d)|\d[.,]\d{1,5}E\+1\d)$"
_NO_BREAK = "\N{NO-BREAK SPACE}"
_PLACEHOLDER = r"(?i)^[(<\[]?(-1|0|null|none|nan|n/?a|unk(nown)?|undefined|not set|pad)[)>\]]?$"
_GROUPED = r"^[1-9]\d{0,2}([,.\pZ]\d{3})+$"
_EXPONENT = r"^\d(\.\d+)?[eE]\+?\d\d?$"


@dataclass(frozen=True)
class Coded:
    """A column of ids: row r holds `ids[codes[r]]`, and `ids` is sorted and distinct."""

    codes: np.ndarray
    ids: pa.Array

    def within(self, ids: pa.Array) -> np.ndarray:
        """Each row's position in `ids`, or -1."""
        found = positions(self.ids, ids)
        return self.codes if np.array_equal(found, np.arange(len(found))) else found[self.codes]

    def select(self, rows: np.ndarray | slice) -> "Coded":
        codes = self.codes[rows]
        used = np.zeros(len(self.ids), bool)
        used[codes] = True
        if used.all():
            return Coded(codes, self.ids)
        return Coded((np.cumsum(used, dtype=np.int32) - 1)[codes], self.ids.filter(pa.array(used)))


def _is_uuid(kind: pa.DataType) -> bool:
    # By name, because the oldest Arrow that we allow has no class for it.
    return getattr(kind, "extension_name", None) == "arrow.uuid"


def as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        numbers = values.to_numpy(zero_copy_only=False)
        if (np.abs(numbers) >= 2 ** (np.finfo(numbers.dtype).nmant + 1)).any():
            raise InputError(_LOST_DIGITS)
        return pa.array([str(int(n)) if n == int(n) else str(n) for n in numbers], pa.string())
    if _is_uuid(values.type):
        return pa.array([str(value) for value in values.to_pylist()], pa.string())
    return values.cast(pa.string())


def as_saved(ids: pa.Array) -> pa.Array:
    """Sorted ids that were floats when they were written as text, read as such floats are."""
    if pc.any(pc.match_substring(ids, _NO_BREAK)).as_py():
        refuse_twins("it has one id", ids, pc.replace_substring(ids, _NO_BREAK, " "))
    if not pc.any(pc.or_(pc.match_substring(ids, "."), pc.match_substring(ids, "+"))).as_py():
        return ids
    if len(rounded := ids.filter(pc.match_substring_regex(ids, _ROUNDED))):
        raise InputError(f"it has {rounded[0].as_py()!r}, and {_LOST_DIGITS}")
    if pc.all(pc.match_substring_regex(ids, r"^-?\d+\.0$")).as_py():
        return pc.utf8_slice_codeunits(ids, 0, -2)
    return ids


def encode(column: pa.ChunkedArray) -> Coded:
    if len(column) == 0:
        return Coded(np.empty(0, np.int32), pa.array([], pa.string()))
    if _is_uuid(column.type):
        column = pa.chunked_array([as_text(chunk) for chunk in column.chunks])
    if pa.types.is_integer(column.type) and (coded := _encode_dense(column)):
        return coded
    is_coded = pa.types.is_dictionary(column.type)
    column = column.unify_dictionaries() if is_coded else column.dictionary_encode()
    texts = as_text(column.chunks[-1].dictionary)
    ids = union(texts)
    renumber = positions(texts, ids)
    codes = np.concatenate([renumber.take(chunk.indices.to_numpy()) for chunk in column.chunks])
    coded = Coded(codes, ids)
    # A categorical column can list ids that no row has.
    return coded.select(slice(None)) if is_coded else coded


def _encode_dense(column: pa.ChunkedArray) -> Coded | None:
    """Integers in a narrow range need no hashing: a table with a place for each will do."""
    low, high = (bound.as_py() for bound in pc.min_max(column).values())
    if column.null_count or low < 0 or high > 2 * len(column):
        return None
    numbers, used = column.to_numpy(), np.zeros(high + 1, bool)
    used[numbers] = True
    distinct = np.flatnonzero(used)
    texts = as_text(pa.array(distinct))
    order = pc.sort_indices(texts)
    renumber = np.zeros(high + 1, np.int32)
    renumber[distinct[order.to_numpy()]] = np.arange(len(distinct))
    return Coded(renumber.take(numbers), texts.take(order))


def union(*id_arrays: pa.Array) -> pa.Array:
    # Arrow sorts UTF-8 bytes, which is code-point order.
    if all(own.equals(id_arrays[0]) for own in id_arrays) and _is_sorted(id_arrays[0]):
        return id_arrays[0]
    return pa.concat_arrays(id_arrays).unique().sort()


def _is_sorted(ids: pa.Array) -> bool:
    return len(ids) > 1 and bool(pc.all(pc.less(ids[:-1], ids[1:])).as_py())


def positions(ids: pa.Array, among: pa.Array) -> np.ndarray:
    if ids.equals(among) and _is_sorted(ids):
        return np.arange(len(ids), dtype=np.int32)
    found: np.ndarray = pc.index_in(ids, value_set=among).fill_null(-1).to_numpy()
    return found


def hashes_of(ids: pa.Array) -> np.ndarray:
    """A fixed random number for each id."""
    return pd.util.hash_array(ids.to_numpy(zero_copy_only=False), categorize=False)


def refuse_respelt(kind: str, name: str, ids: pa.Array, known_name: str, known: pa.Array) -> None:
    """Refuse ids that are not among `known`, but are there in another spelling."""
    new = ids.filter(pa.array(positions(ids, known) < 0))
    if not len(new):
        return
    own, theirs = _long_numbers(ids), _long_numbers(known)
    if len(own) and len(theirs) and _look_rounded(own) != _look_rounded(theirs):
        odd = _long_numbers(new)
        twins = positions(*(pc.utf8_slice_codeunits(one, 0, 13) for one in (odd, theirs)))
        if (twins >= 0).any():
            raise InputError(
                f"{kind} ids have been rounded: {name} has {odd[twins.argmax()].as_py()!r} where "
                f"{known_name} has {theirs[twins.max()].as_py()!r}. Save the file again from its "
                f"source; {_LOST_DIGITS}"
            )
    # Where known ids differ by letter case alone, case is part of an id.
    ignore_case = len(pc.utf8_lower(known).unique()) == len(known)
    bare = _bare(known, ignore_case)
    twins = positions(_bare(new, ignore_case), bare)
    if (grouped := np.asarray(pc.match_substring_regex(new, _GROUPED))).any():
        digits = pc.replace_substring_regex(new, r"\D", "")
        twins = np.where(grouped & (twins < 0), positions(digits, bare), twins)
    if (twins >= 0).any():
        raise InputError(
            f"one {kind} id in two spellings: {name} has "
            f"{examples(new.filter(pa.array(twins >= 0))[:4].to_pylist())} where {known_name} has "
            f"{examples(known.take(twins[twins >= 0][:4]).to_pylist())}. Spell them alike in all "
            "files; spreadsheets and pandas change ids unless they read them as text"
        )


def refuse_twins(subject: str, ids: pa.Array, plain: pa.Array) -> None:
    """Refuse distinct ids whose plain forms are the same."""
    first = pc.index_in(plain, value_set=plain).to_numpy()
    if len(twins := np.flatnonzero(first != np.arange(len(ids)))):
        both = " and ".join(ascii(ids[at].as_py()) for at in (first[twins[0]], twins[0]))
        raise InputError(f"{subject} in two spellings, {both}. Spell them alike, or rename one")


def _long_numbers(ids: pa.Array) -> pa.Array:
    return ids.filter(pc.and_(pc.greater(pc.binary_length(ids), 15), pc.ascii_is_decimal(ids)))


def _look_rounded(ids: pa.Array) -> bool:
    """Whether all end in 0, as Excel leaves them, or are floats that were written out in full."""
    return all(
        n % 10 == 0 or (2**53 < n < 1e30 and n in (float(n), Decimal(repr(float(n)))))
        for n in map(int, ids[:100].to_pylist())
    )


def placeholder_item(items: pa.Array, n_users: np.ndarray) -> Message | None:
    """A warning, if an id such as NULL has far more users than any real item."""
    is_odd = np.array(pc.match_substring_regex(items, _PLACEHOLDER))
    if pc.index(items, "1").as_py() >= 0:  # The items are numbered, and 0 is one of them.
        is_odd &= np.asarray(pc.not_equal(items, "0"))
    top, next_most = (n_users * is_odd).argmax(), (n_users * ~is_odd).max()
    if not is_odd[top] or n_users[top] < max(1.25 * next_most, 10):
        return None
    item, most = items[top].as_py(), n_users[top]
    text = (
        f"The item {item!r} has {most:,} users, and no other has more than {next_most:,}. If it "
        "stands for no item, it distorts popularity and SPADE. Blank the id, and its rows are "
        "dropped."
    )
    return Message("placeholder-item", text, item=item, users=most)


def _bare(ids: pa.Array, ignore_case: bool) -> pa.Array:
    """Ids without what saving and loading tends to add or lose."""
    text = pc.utf8_normalize(pc.utf8_trim_whitespace(pc.utf8_trim(ids, "\u200b\ufeff")), "NFKD")
    if pc.any(has_exponent := pc.match_substring_regex(text, _EXPONENT)).as_py():
        plain = [f"{Decimal(own):f}" for own in text.filter(has_exponent).to_pylist()]
        text = pc.replace_with_mask(text, has_exponent, pa.array(plain, text.type))
    is_padded = pc.match_substring_regex(text, r"^0|[.,]")  # matching is quicker than replacing
    plain = pc.replace_substring_regex(text.filter(is_padded), r"^0*(\d+)([.,]0+)?$", r"\1")
    text = pc.replace_with_mask(text, is_padded, plain)
    return pc.utf8_lower(text) if ignore_case else text
