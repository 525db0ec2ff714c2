"""Tables in text files: delimited, JSON, JSON Lines, TREC and adjacency lists."""

import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.settings import ABSENT
from spade_eval.inputs import delimited, unsupported_formats
from spade_eval.inputs.columns import by_position, matching
from spade_eval.inputs.delimited import Text
from spade_eval.inputs.files import set_it
from spade_eval.inputs.in_memory import from_object
from spade_eval.inputs.table import SAMPLE_ROWS, Reading, UserTable
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.messages import Message

RUN = ("user", "iteration", "item", "rank", "score", "algorithm")
QRELS = ("user", "iteration", "item", "relevance")


def from_csv(text: Text, reading: Reading) -> UserTable:
    request, name = reading.request, text.path.name
    has_header = reading.layout.header is not False
    # Column numbers are for files without a header, where a cell may well hold "1".
    names = {role: n for role, n in reading.chosen.items() if has_header or not n.isdecimal()}

    def roles_named(cells: list[str]) -> float:
        return float(np.mean([bool(matching(cells, role, names)) for role in request.required]))

    file = delimited.inspect(
        text, reading.file, roles_named, not has_header, request.may_be_one_column
    )
    header = file.header or [str(position + 1) for position in range(file.width)]
    if file.header:
        roles = reading.roles(header)
    else:
        roles = by_position(
            reading.name, file.width, request.required, request.optional, reading.chosen
        )
    if request.header_only:
        return replace(reading.assemble(header, roles, {}), has_header=bool(file.header))
    rows = delimited.read_rows(
        file, lambda first: reading.positions(header, roles, lambda i: first[i][:SAMPLE_ROWS])
    )
    table, file, skipped = reading.assemble(header, roles, rows.columns), rows.file, rows.skipped
    table.locate = lambda row: f"line {delimited.line_of(file, row)}"
    table.is_text, table.has_header = True, bool(file.header)
    if not (file.header or reading.file.separator or reading.file.item_separator):
        _refuse_mixed_separators(table, text, ("user", "item")[: 1 if request.is_lists else 2])
    notes = []
    if not file.header and file.separator == " " and table.ignored and len(roles) == 2:
        hint = "if its further columns are items, its format is `adjacency`"
        notes.append(Message("maybe-adjacency", hint))
    if (above := file.lines_before_data - 1) > 0:
        notes.append(
            Message("preamble-skipped", "skipped {} above the header").counting(above, "line")
        )
    if skipped:
        note = Message("blank-rows-skipped", "skipped {}")
        notes.append(note.counting(skipped, "blank or repeated header row"))
    table.notes += [note.prefixed(source=name) for note in notes]
    return table


def _refuse_mixed_separators(table: UserTable, text: Text, roles: tuple[str, ...]) -> None:
    for role in table.columns.keys() & roles:
        head = table.columns[role][:SAMPLE_ROWS]
        if pc.all(
            pc.match_substring_regex(head, f"^{unsupported_formats.NUMBERS_WITH_SPACES}$")
        ).as_py():
            raise unsupported_formats.mixed_separators(text.path, head[0].as_py())


def _filled_lines(text: Text, comment: str = "```") -> tuple[list[str], list[int]]:
    """The lines that are not blank and no comment, and their numbers.

    Language models put a Markdown fence around their answer.
    """
    with text.open() as file:
        lines = [line.lstrip("\ufeff").strip() for line in iter(lambda: text.line(file), "")]
    lines = ["" if line.startswith(comment) else line for line in lines]
    if not (numbers := [number for number, line in enumerate(lines, 1) if line]):
        raise InputError(f"{text.path} is empty")
    return [line for line in lines if line], numbers


def from_json(text: Text, reading: Reading) -> UserTable:
    try:
        with text.open() as file:
            content = json.loads(file.read().lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            problem = f"{text.path} holds several JSON values. If each is a line, say so"
            raise set_it(problem, text.path, "format", "jsonl") from None
        raise InputError(f"{text.path} is not valid JSON: {error}") from None
    return from_object(content, reading)


def from_json_lines(text: Text, reading: Reading) -> UserTable:
    # Arrow's JSON reader would turn ids that look like dates into times.
    lines, numbers = _filled_lines(text)
    if lines[0].startswith("[") or lines[0] == "{":
        raise set_it(f"{text.path} looks like one JSON value. Say so", text.path, "format", "json")
    records = []
    with suppress(json.JSONDecodeError):
        records = json.loads("[" + ",\n".join(lines) + "]")  # far quicker than line by line
    if len(records) != len(lines) or {*map(type, records)} != {dict}:
        _refuse_a_line(text, lines, numbers)
    table = from_object(pd.DataFrame(records, dtype=object), reading)
    return replace(table, locate=lambda row: f"line {numbers[row]}")


def _refuse_a_line(text: Text, lines: list[str], numbers: list[int]) -> None:
    for line, number in zip(lines, numbers, strict=True):
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{text.path}, line {number}: not valid JSON ({error.msg})") from None
        if not isinstance(record, dict):
            raise InputError(f'{text.path}, line {number}: not an object such as {{"user": ...}}')


def _words(text: Text, reading: Reading, comment: str = "```") -> tuple[pa.Array, list[int]]:
    lines, numbers = _filled_lines(text, comment)
    if separator := reading.file.separator:
        lines = [line.replace(separator, " ").strip() for line in lines]
    return pc.ascii_split_whitespace(pa.array(lines, pa.large_string())), numbers


def _read_as(format: str, text: Text, how: str) -> Message:
    return Message("format-read", how, format=format).prefixed(source=text.path.name)


def _by_line(
    reading: Reading, columns: dict[str, pa.Array], numbers: list[int], note: Message
) -> UserTable:
    table = reading.fixed(columns)
    return replace(table, locate=lambda row: f"line {numbers[row]}", notes=[note])


def from_trec(text: Text, reading: Reading) -> UserTable:
    """As trec_eval does, this orders a run by its scores and ignores any further fields."""
    words, numbers = _words(text, reading, comment="#")
    is_run, widths = reading.request.is_lists, np.asarray(pc.list_value_length(words))
    header = RUN if is_run else QRELS
    if (odd := widths < len(header) if is_run else widths != len(header)).any():
        problem = (
            f"{text.path}, line {numbers[odd.argmax()]}: {len(words[odd.argmax()])} fields, where "
            f"TREC has {len(header)} here ({' '.join(header)}). If this is another table, say so"
        )
        raise set_it(problem, text.path, "format", "csv")
    columns = {name: pc.list_element(words, position) for position, name in enumerate(header)}
    note = "read as TREC qrels"
    if is_run and reading.chosen.get("score") != ABSENT and "rank" not in reading.file.columns:
        del columns["rank"]
        note = "read as a TREC run, which is ordered by score; ignored its ranks"
    elif is_run:
        note = "read as a TREC run, and ordered by rank"
    return _by_line(reading, columns, numbers, _read_as("trec", text, note))


def from_adjacency(text: Text, reading: Reading) -> UserTable:
    words, numbers = _words(text, reading)
    error = unsupported_formats.colon_after_user(text.path, words[:SAMPLE_ROWS].to_pylist())
    if error and not reading.file.separator:
        raise error
    columns = {"user": pc.list_element(words, 0), "item": pc.list_slice(words, 1)}
    if unsupported_formats.starts_with_counts(
        columns["user"].to_pylist(), pc.list_value_length(words).tolist()
    ):
        raise unsupported_formats.counted_lines(text.path)
    note = _read_as("adjacency", text, "read each line as a user and their items")
    return _by_line(reading, columns, numbers, note)


def from_counted_lines(text: Text, reading: Reading) -> UserTable:
    words, numbers = _words(text, reading)
    items = pc.list_slice(words, 1)
    how = "read each line as a count and the items of a user, numbered from 0"
    note = _read_as("citeulike", text, how)
    table = _by_line(
        reading, {"user": pa.array(np.array(numbers) - 1), "item": items}, numbers, note
    )
    counts = pc.list_value_length(items).cast(pa.large_string())
    table.refuse(
        pc.not_equal(pc.list_element(words, 0), counts),
        "the first field is not the number of items that follow it",
    )
    return table
