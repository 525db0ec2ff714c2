"""Columns without a role that may hold outcomes, histories or times, and so are asked about."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.ids import Coded, encode
from spade_eval.core.masks import ENOUGH_TO_COMPARE
from spade_eval.core.settings import ABSENT
from spade_eval.inputs import feedback
from spade_eval.inputs.column_words import AMOUNT, CIRCUMSTANCE, EVENTS, OUTCOME, speaks_of
from spade_eval.inputs.columns import NAMES, set_it, simplified
from spade_eval.inputs.nested import is_list
from spade_eval.inputs.numbers import trimmed_text
from spade_eval.inputs.table import MOST_EVENTS, SAMPLE_ROWS, UserTable
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.messages import Message

MOMENT = (
    r"^(\d{4}[/.-]\d\d[/.-]\d\d|\d\d?[/. -]\w{1,3}[/. -](19|20)?\d\d( |$)|(19|20)\d\d[01]\d{3}$"
    r"|(1\d|[6-9])\d{8}(\d{3})*(\.\d+)?$|1\.\d+e\+(0?9|12|15|18)$)"  # seconds since 1970, or finer
)
NO_EVENT_TIME = r"(id|no|number|code)$|phone|isbn|version|release|publish|birth|signup|regist|join"


def ask_about_outcomes(table: UserTable, name: str, attributes: set[str]) -> list[Message]:
    """Ask about a column that may say which rows count, or warn if the question is turned off.

    `attributes` gains the columns that describe users or items, which a short test cannot show.
    """
    for title, column in table.others:
        if (doubt := _may_mark_positives(table, title, column)) is None:
            continue
        held, is_count = doubt
        if is_count or not speaks_of(OUTCOME, title):
            codes = encode(trimmed_text(column)).codes
            is_known = table.has_header and title in attributes
            if is_known or any(_describes(table.coded(role), codes) for role in ("user", "item")):
                attributes.add(title)
                continue
        if table.chosen.get("relevance") != ABSENT:
            raise feedback.ask_which_count(table, title, held, is_count)
        text = (
            f"In {name}, {title!r} holds {held}, yet every row counts, as the relevance column is "
            "`none` for all files. In place of that setting, name the columns that do not matter "
            "with --ignore-columns (`ignore_columns` in a config or a Layout)."
        )
        return [Message("relevance-turned-off", text, source=name, column=title)]
    return []


def none_is_unclear(test: UserTable, title: str) -> InputError:
    """The setting may have been meant for a column of another file."""
    return InputError(
        f"{test.name}: {title!r} may say which rows count, but the relevance column is `none` for "
        "all files. Leave that setting out, and name any column that does not matter with "
        "--ignore-columns (`ignore_columns` in a config or a Layout)"
    )


def _may_mark_positives(
    table: UserTable, title: str, column: pa.ChunkedArray
) -> tuple[str, bool] | None:
    """If a column may hold flags, events or counts: its values, and whether they are counts."""
    if len(distinct := feedback.distinct_text(column)) < 2:
        return None
    # Flags, words, numbers that are no counts, and counts are each judged in their own way.
    is_aside, is_outcome = speaks_of(CIRCUMSTANCE, title), speaks_of(OUTCOME, title)
    is_few, is_rated = len(distinct) <= MOST_EVENTS, "rating" in table.columns
    repeats = len(distinct) <= min(len(table) / 2, 10 * MOST_EVENTS)
    is_events = speaks_of(EVENTS, title) and (repeats or (len(distinct) <= 5 and not is_aside))
    few = distinct.to_pylist() if is_few or is_events else []
    values = {*feedback.as_events([v for v in few if not re.match(feedback.NO_NUMERIC_ID, v)])}
    words, levels = [v for v in values if v[0].isalpha()], feedback.plain_values(column)
    if values and values <= {"0", "1"}:
        asks = is_outcome or not (is_rated or (is_aside and not speaks_of(r"^(is|has) ", title)))
    elif words or not len(levels):
        speak = [speaks_of(OUTCOME, own) and own.count(" ") < 3 for own in few if own]
        is_named = bool(words) and (is_outcome or {"0", "1"} <= values)  # as yes, no and maybe
        asks = bool(words) and all(speak) if is_aside else is_named or any(speak)
    elif is_aside or is_events or levels[0] > 0:
        asks = is_outcome and not is_aside and len(values) < len(few)  # A blank may be a 0.
    else:
        is_whole = not (levels % 1).any() and (levels[0] < 0 or len(levels) < len(table))
        if is_outcome or (not is_rated and (is_whole or speaks_of(AMOUNT, title))):
            return f"{levels[0]:g} to {levels[-1]:g}", bool(levels[-1] > 0)
        asks = False
    return (examples(few, 8), False) if asks or is_events else None


def _describes(ids: Coded, codes: np.ndarray) -> bool:
    """Whether each user or item has one value throughout, as a country or a genre does."""
    if len(codes) - len(ids.ids) < ENOUGH_TO_COMPARE:
        return False
    last = np.empty(len(ids.ids), codes.dtype)
    last[ids.codes] = codes
    return bool((last[ids.codes] == codes).all())


def refuse_histories(table: UserTable, items: Sequence[pa.Array], chosen: str) -> None:
    """With more items beside it, the item column alone would give a wrong number."""
    names = {*NAMES["sequence"][0].split(), f"{simplified(table.titles['item'])}list"}
    names |= {simplified(chosen)} - {""}
    for title in table.unexplained:
        name = simplified(title)
        # The numbers of tags may be those of items too.
        cells = None if re.search("tag|genre|categor", name) else table.samples.get(title)
        if name in names or (cells is not None and _lists_items(cells, items)):
            problem = (
                f"{table.name}: {title!r} holds each user's earlier items, it seems, which we do "
                "not read from a column. Give each of them a row of its own in train or history. "
                "If they have one already, or are something else, ignore the column"
            )
            raise set_it(problem, table.name, *table.to_ignore(title))


def _lists_items(cells: pa.ChunkedArray, items: Sequence[pa.Array]) -> bool:
    """Whether cells are lists, with a third of their entries known items and the rest like them."""
    with suppress(pa.ArrowException):
        if not is_list(cells.type):
            cells = pc.split_pattern_regex(cells.cast(pa.string()), r"""[\s,;|^'"\[\]{}()]+""")
            if (pc.max(pc.list_value_length(cells)).as_py() or 0) < 3:  # 3,5 may be one number.
                return False
        for field in pc.list_flatten(cells).flatten():  # of records, or else the entries
            text = field.cast(pa.string())
            text = text.filter(pc.invert(pc.match_substring_regex(text, "^(|0|-1|PAD)$")))
            known = np.asarray(pc.is_in(text, pa.chunked_array(items)))
            digits = np.asarray(pc.match_substring_regex(text, r"\d"))
            if known.sum() > len(text) / 3 and abs(digits.mean() - digits[known].mean()) < 0.1:
                return True
    return False


def refuse_other_times(table: UserTable) -> None:
    """A column that is the time by its name alone may be a duration, or the day of an export."""
    if "time" not in table.columns or "time" in table.chosen:
        return
    own, aside = table.titles["time"], NO_EVENT_TIME
    if simplified(own) == "timestamp" and _holds_moments(table.columns["time"][:SAMPLE_ROWS]):
        aside += "|date$|day$|^(dt|time|datetime)$"  # These are usually made from the timestamp.
    for title, sample in table.samples.items():
        if not re.search(aside, simplified(title)) and _holds_moments(sample):
            problem = f"{table.name}: {title!r} and {own!r} could each be the time column. Name it"
            raise set_it(problem, table.name, "time", "NAME")


def _holds_moments(sample: pa.ChunkedArray) -> bool:
    with suppress(InputError):  # bytes
        text = feedback.distinct_text(sample)
        return bool(np.sum(pc.match_substring_regex(text, MOMENT).to_pylist()) > 0.9 * len(text))
    return False
