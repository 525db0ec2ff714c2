"""Which rows of a log or a split count: those that have both ids, and are positives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.pairs import reaching
from spade_eval.inputs.columns import set_it
from spade_eval.inputs.numbers import NUMBER, is_plain, numbers, trimmed_text
from spade_eval.inputs.table import UserTable
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.messages import Message

FEEDBACK_ROLES = ("relevance", "rating")
YES, NO = "true|t|yes|y|pos|positive|like", "false|f|no|n|neg|negative|dislike"
GRADED_TEST = Message(
    "graded-test",
    "The test file has grades of relevance, and every grade above 0 counts alike here. NDCG "
    "therefore differs from that of a tool that weighs them. To choose the lowest grade that "
    "counts, give a threshold.",
)
NO_ID = ("", "\\N")
NO_USER_ID = ("NA", "NULL", "NaN", "N/A", "#N/A", "<NA>")
NO_NUMERIC_ID = r"(?i)^(|-|\?|\\N|null|nan|none|#?n/?a|<na>)$"


def without_negatives(table: UserTable, name: str, positive: Sequence[str] | None) -> UserTable:
    """Drop the rows whose relevance is none of the `positive` values or, without any, 0 or less."""
    if not len(table) or "relevance" not in table.columns:
        return table
    column, title = table.columns["relevance"], table.titles["relevance"]
    if positive:
        return _with_events(table, name, positive)
    if len(plain_values(column)):
        return _above_zero(table, name, "relevance")
    words = distinct_text(column).to_pylist()
    if "relevance" in table.chosen or 0 < len(words) <= 5:
        raise ask_which_count(table, title, examples(words, 8))
    table.others.append((title, column))
    table.ignore("relevance")
    return table


def events_in(table: UserTable) -> set[str]:
    """The values of the relevance column, spelt as `as_events` does."""
    column = table.columns.get("relevance")
    return set() if column is None else set(as_events(distinct_text(column).to_pylist()))


def as_events(values: Sequence[str]) -> list[str]:
    """Letter case makes no difference, nor does the way in which a flag or a code is written."""
    text = _words_as_digits(pc.utf8_normalize(pa.chunked_array([values], pa.string()), "NFKD"))
    return pc.replace_substring_regex(pc.utf8_lower(text), r"^(-?\d+)\.0$", r"\1").to_pylist()


def _with_events(table: UserTable, name: str, positive: Sequence[str]) -> UserTable:
    column, title = table.columns["relevance"], table.titles["relevance"]
    words, wanted = distinct_text(column).to_pylist(), as_events(positive)
    kept = [word for word, own in zip(words, as_events(words), strict=True) if own in wanted]
    if not kept:
        raise InputError(
            f"{table.name}: no row is a positive, as {title!r} holds {examples(words, 8)} and "
            f"`positive` names {examples(positive, 8)}"
        )
    others = [word for word in words if word not in kept]
    text = f"dropped {{}} in which {_called(table, title)} is {examples(others, 8)}"
    note = Message("other-events-dropped", text, events=others[:8]).prefixed(source=name)
    table = table.keep(np.asarray(pc.is_in(trimmed_text(column), pa.array(kept))), note)
    # Codes of events are no grades, so no threshold may apply to them.
    return replace(table, columns={r: c for r, c in table.columns.items() if r != "relevance"})


def note_grades(table: UserTable, name: str) -> bool:
    """Whether the positives that are left still differ in relevance. If so, a note says it."""
    if "relevance" in table.columns and len(grades := plain_values(table.columns["relevance"])) > 1:
        low, high = grades.min(), grades.max()
        text = (
            f"{name}: the grades of {table.titles['relevance']!r}, from {low:g} to {high:g}, "
            "were made binary, so each of these rows counts alike"
        )
        table.notes.append(Message("grades-made-binary", text, source=name, low=low, high=high))
        return True
    return False


def graded_role(table: UserTable) -> str | None:
    """The column that a threshold applies to: ratings, or else relevance in grades."""
    if "rating" in table.columns:
        return "rating"
    if "relevance" in table.columns and (plain_values(table.columns["relevance"]) > 1).any():
        return "relevance"
    return None


def at_threshold(table: UserTable, name: str, threshold: float) -> UserTable:
    if (role := graded_role(table)) is None or not len(table):
        if not table.has_header and table.unexplained and "rating" not in table.chosen:
            title = table.unexplained[0]
            problem = f"column {title} may hold the ratings for the threshold. If so, say it"
            use = set_it(f"{table.name}: {problem}", table.name, "rating", title)
            raise set_it(f"{use}. If not, ignore it", table.name, *table.to_ignore(title))
        note = Message("no-ratings", "has no ratings, so the threshold does not apply to it")
        table.notes.append(note.prefixed(source=name))
        return table
    liked = reaching(_values(table, role), threshold, table.name, role)
    text = f"dropped {{}} rated below {threshold:g}"
    note = Message("low-ratings-dropped", text, threshold=threshold)
    return table.keep(liked, note.prefixed(source=name))


def without_threshold(table: UserTable, name: str) -> UserTable:
    """Any rating above 0 is a positive. One of 0 or less is never taken for one unasked."""
    if "rating" not in table.columns or not len(table):
        return table
    levels = plain_values(table.columns["rating"])
    if not len(levels) or levels.min() > 0:
        if len(levels) != 1:
            text = "no threshold is set, so every row counts as a positive, whatever its rating"
            table.notes.append(Message("no-threshold", text).prefixed(source=name))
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
        problem = (
            f"{table.name}: no row has a {table.titles[role]!r} above 0, so none is a positive. "
            "If that column means something else, ignore it"
        )
        raise set_it(problem, table.name, *table.to_ignore(table.titles[role]))
    note = Message("negatives-dropped", f"dropped {{}} with a {role} of 0 or less", column=role)
    return table.keep(positive, note.prefixed(source=name))


def _words_as_digits(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not (pa.types.is_primitive(column.type) or pa.types.is_nested(column.type)):
        column = trimmed_text(column)
        for words, digit in ((YES, "1"), (NO, "0")):
            if pc.any(pc.match_substring_regex(column.unique(), f"(?i)^({words})$")).as_py():
                column = pc.replace_substring_regex(column, f"(?i)^({words})$", digit)
    return column


def _values(table: UserTable, role: str) -> np.ndarray:
    return numbers(table, _words_as_digits(table.columns[role]), role)


def plain_values(column: pa.ChunkedArray) -> np.ndarray:
    """The distinct numbers in a column, roughly read, and without what is no number."""
    if not is_plain(column):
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


def distinct_text(column: pa.ChunkedArray) -> pa.Array:
    if not is_plain(column):
        return pa.array([], pa.string())
    return trimmed_text(pa.chunked_array([column.unique()])).unique()


def _called(table: UserTable, title: str) -> str:
    return repr(title) if table.has_header else f"column {title}"


def ask_which_count(table: UserTable, title: str, held: str, is_count: bool = False) -> InputError:
    """True is not taken to be the value that counts, as the flag may be `skipped`."""
    problem = f"{table.name}: {_called(table, title)} holds {held}, so it may say which rows count"
    how = "keep the rows above 0" if is_count else "name the values that count"
    values = {} if is_count else {"positive": "A,B"}
    use = set_it(f"{problem}. If so, {how}", table.name, "relevance", title, **values)
    if "relevance" in table.titles and "relevance" in table.chosen:
        return use
    return set_it(f"{use}. If not, ignore it", table.name, *table.to_ignore(title))


def is_missing_id(ids: pa.Array, role: str) -> np.ndarray:
    """Which of a column's distinct values stand for no id. An item may well be called NA."""
    text = pc.utf8_trim_whitespace(ids)
    sure = np.asarray(pc.is_in(text, pa.array(NO_ID + NO_USER_ID * (role == "user"))))
    short = np.asarray(pc.less(pc.binary_length(text), 5))
    possible = short.copy()
    possible[short] = np.asarray(pc.match_substring_regex(text.filter(short), NO_NUMERIC_ID))
    if (possible & ~sure).any():
        others = text.filter(~possible)
        if pc.all(pc.match_substring_regex(others, r"^-?[\d.]+$")).as_py():
            return possible
    return sure


def without_missing_ids(table: UserTable, name: str) -> UserTable:
    for role in ("user", "item"):
        if role not in table.columns or not len(table):
            continue
        column, whose = table.columns[role], f"{'an' if role == 'item' else 'a'} {role} id"
        note = Message("missing-ids-dropped", f"dropped {{}} without {whose}", column=role)
        note = note.prefixed(source=name)
        if column.null_count or pa.types.is_floating(column.type):
            table = table.keep(~np.asarray(pc.is_null(column, nan_is_null=True)), note)
        if len(table) and not pa.types.is_primitive(column.type):
            coded = table.coded(role)
            if (marked := is_missing_id(coded.ids, role)).any():
                marks = [own for own in coded.ids.filter(marked).to_pylist() if own.strip()]
                shown = f" ({examples(marks)})".replace("\\\\", "\\") if marks else ""
                table = table.keep(~marked[coded.codes], note.reworded(note + shown))
        if not len(table):
            raise InputError(f"{table.name}: no row has {whose}")
    return table
