"""Which rows of a log or a split are positives."""

from numbers import Real

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.errors import InputError, counted, examples
from spade_eval.inputs.columns import name_it
from spade_eval.inputs.numbers import NUMBER, numbers, trimmed_text
from spade_eval.inputs.table import UserTable

FEEDBACK_ROLES = ("relevance", "rating")
MOST_GRADES = 5
"""A column of more words than this, such as record labels, is no judgement."""
YES, NO = "true|t|yes|y|pos|positive|like", "false|f|no|n|neg|negative|dislike"


def require_threshold(threshold: object) -> None:
    if threshold is not None and not (
        isinstance(threshold, Real) and np.isfinite(float(threshold))
    ):
        raise InputError(f"the threshold must be a number, not {threshold!r}")


def without_negatives(table: UserTable, name: str) -> UserTable:
    """Drop the rows whose relevance is 0 or less."""
    _refuse_unnamed_labels(table)
    if "relevance" not in table.columns or not len(table):
        return table
    column, title = table.columns["relevance"], table.titles["relevance"]
    if len(_plain_values(column)):
        return _above_zero(table, name, "relevance")
    words = [] if pa.types.is_nested(column.type) else trimmed_text(column).unique().to_pylist()
    if 0 < len(words) <= MOST_GRADES or "relevance" in table.chosen:
        raise name_it(
            f"{table.name}: {title!r} may mark negatives, but holds {examples(words)}",
            "relevance",
            "none",
            "Write 1 and 0 there, or ignore it",
        )
    table.notes.append(f"{name}: ignored {title!r}, which holds no numbers")
    del table.columns["relevance"]
    return table


def graded_role(table: UserTable) -> str | None:
    """The column that a threshold applies to: ratings, or else relevance in grades."""
    if "rating" in table.columns:
        return "rating"
    if "relevance" in table.columns and (_plain_values(table.columns["relevance"]) > 1).any():
        return "relevance"
    return None


def at_threshold(table: UserTable, name: str, threshold: float) -> UserTable:
    if (role := graded_role(table)) is None or not len(table):
        if not table.has_header and table.others and "rating" not in table.chosen:
            raise name_it(
                f"{table.name}: column {table.others[0][0]} may hold the ratings for the threshold",
                "rating",
                table.others[0][0],
                "Use it (or say `none` to ignore it)",
            )
        table.notes.append(f"{name}: has no ratings, so the threshold does not apply to it")
        return table
    values = _values(table, role)
    if values.max() < threshold:
        raise InputError(
            f"{table.name}: no {role} reaches {threshold:g}; the highest is {values.max():g}. "
            "Lower the threshold"
        )
    return table.keep(values >= threshold, f"{name}: dropped {{}} rated below {threshold:g}")


def without_threshold(table: UserTable, name: str) -> UserTable:
    """Any rating above 0 is a positive. One of 0 or less is never taken for one unasked."""
    if "rating" not in table.columns or not len(table):
        return table
    levels = _plain_values(table.columns["rating"])
    if not len(levels) or levels.min() > 0:
        if len(levels) != 1:
            table.notes.append(
                f"{name}: no threshold is set, so every row counts as a positive, "
                "whatever its rating"
            )
        return table
    if not np.isin(levels, (-1, 0, 1)).all():
        raise InputError(
            f"{table.name}: ratings run from {levels.min():g} to {levels.max():g}, and those of 0 "
            "or less may be dislikes. Give the lowest rating that counts with --threshold "
            f"(`threshold` in a config or in Python); {levels.min():g} keeps every row"
        )
    return _above_zero(table, name, "rating")


def _above_zero(table: UserTable, name: str, role: str) -> UserTable:
    positive = _values(table, role) > 0
    if not positive.any():
        raise name_it(
            f"{table.name}: no row has a {table.titles[role]!r} above 0, so none is a positive",
            role,
            "none",
            "If that column means something else, ignore it",
        )
    return table.keep(positive, f"{name}: dropped {{}} with a {role} of 0 or less")


def _words_as_digits(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not (pa.types.is_primitive(column.type) or pa.types.is_nested(column.type)):
        column = trimmed_text(column)
        for words, digit in ((YES, "1"), (NO, "0")):
            if pc.any(pc.match_substring_regex(column.unique(), f"(?i)^({words})$")).as_py():
                column = pc.replace_substring_regex(column, f"(?i)^({words})$", digit)
    return column


def _values(table: UserTable, role: str) -> np.ndarray:
    return numbers(table, _words_as_digits(table.columns[role]), role)


def _plain_values(column: pa.ChunkedArray) -> np.ndarray:
    """The distinct numbers in a column, roughly read, and without what is no number."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        return np.empty(0)
    if pa.types.is_floating(column.type):
        values = np.unique(column.to_numpy())
        return values[np.isfinite(values)]
    text = _words_as_digits(trimmed_text(pa.chunked_array([column.unique()])))
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    text = text.filter(pc.match_substring_regex(text, NUMBER))
    text = pc.replace_substring_regex(pc.replace_substring(text, ",", "."), r"\pZ|^\+", "")
    single = pc.less(pc.count_substring(text, "."), 2)
    return np.unique(text.filter(single).cast(pa.float64()).to_numpy())


def _refuse_unnamed_labels(table: UserTable) -> None:
    if table.has_header or {*FEEDBACK_ROLES} & {*table.columns} or "relevance" in table.chosen:
        return
    for number, column in table.others:
        if {*trimmed_text(column).unique().to_pylist()} in ({"0", "1"}, {"0.0", "1.0"}):
            raise name_it(
                f"{table.name}: column {number} holds only 0 and 1 in {counted(len(table), 'row')}"
                ", so it may mark negatives",
                "relevance",
                number,
                "Use it (or say `none` to ignore it)",
            )
