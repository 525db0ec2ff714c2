"""Tables in text files: delimited, JSON, JSON Lines, TREC and adjacency lists."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.errors import InputError, counted, examples
from spade_eval.inputs import delimited
from spade_eval.inputs.columns import by_position, matching
from spade_eval.inputs.delimited import Text
from spade_eval.inputs.files import set_it
from spade_eval.inputs.in_memory import from_object
from spade_eval.inputs.table import Reading, UserTable

RUN = ("user", "iteration", "item", "rank", "score", "algorithm")
QRELS = ("user", "iteration", "item", "relevance")


def from_csv(text: Text, reading: Reading) -> UserTable:
    request, has_header, name = reading.request, reading.layout.header, text.path.name
    # Column numbers are for files without a header, where a cell may well hold "1".
    names = {role: n for role, n in reading.chosen.items() if has_header or not n.isdecimal()}

    def roles_named(cells: list[str]) -> float:
        return float(np.mean([bool(matching(cells, role, names)) for role in request.required]))

    file = delimited.inspect(text, reading.file, roles_named, not has_header)
    header = file.header or [str(position + 1) for position in range(file.width)]
    if file.header:
        roles = reading.roles(header)
    else:
        roles = by_position(
            reading.name, file.width, request.required, request.optional, reading.chosen
        )
    wanted = request.positions(roles, file.width)
    unnamed = [] if file.header else [i for i in range(file.width) if i not in wanted]
    wanted += unnamed[:1] if wanted else []  # It may mark negatives.
    columns, skipped = delimited.read_columns(file, wanted) if wanted else ([], 0)
    table = reading.assemble(header, roles, dict(zip(wanted, columns, strict=True)))
    table.locate = lambda row: f"line {delimited.line_of(file, row)}"
    table.is_text, table.has_header = True, bool(file.header)
    if unnamed:
        ignored = f"column{'s' * (len(unnamed) > 1)} {examples((i + 1 for i in unnamed), 30)}"
        hint = "; if these are more items, its format is `adjacency`" * (file.separator == " ")
        table.notes.append(f"{name}: ignored {ignored} of {file.width}{hint}")
    if (above := file.lines_before_data - 1) > 0:
        table.notes.append(f"{name}: skipped {counted(above, 'line')} above the header")
    if skipped:
        table.notes.append(f"{name}: skipped {counted(skipped, 'blank or repeated header row')}")
    return table


def _filled_lines(text: Text) -> tuple[list[str], list[int]]:
    """The lines that are not blank, and their numbers."""
    with text.open() as file:
        lines = [line.lstrip("\ufeff").strip() for line in file]
    # Language models put a Markdown fence around their answer.
    lines = ["" if line.startswith("```") else line for line in lines]
    if not (numbers := [number for number, line in enumerate(lines, 1) if line]):
        raise InputError(f"{text.path} is empty")
    return [line for line in lines if line], numbers


def from_json(text: Text, reading: Reading) -> UserTable:
    try:
        with text.open() as file:
            content = json.loads(file.read().lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise set_it(
                f"{text.path} holds several JSON values. If each is a line, say so",
                text.path,
                "format",
                "jsonl",
            ) from None
        raise InputError(f"{text.path} is not valid JSON: {error}") from None
    return from_object(content, reading)


def from_json_lines(text: Text, reading: Reading) -> UserTable:
    # Arrow's JSON reader would turn ids that look like dates into times.
    lines, numbers = _filled_lines(text)
    if lines[0].startswith("[") or lines[0] == "{":
        raise set_it(f"{text.path} looks like one JSON value. Say so", text.path, "format", "json")
    records = []
    for line, number in zip(lines, numbers, strict=True):
        try:
            records.append(json.loads(line))
        except json.JSONDecodeError as error:
            raise InputError(f"{text.path}, line {number}: not valid JSON ({error.msg})") from None
        if not isinstance(records[-1], dict):
            raise InputError(f'{text.path}, line {number}: not an object such as {{"user": ...}}')
    table = from_object(pd.DataFrame(records, dtype=object), reading)
    return replace(table, locate=lambda row: f"line {numbers[row]}")


def _words(text: Text, separator: str | None) -> tuple[pa.Array, list[int]]:
    lines, numbers = _filled_lines(text)
    spaced = [line.replace(separator, " ").strip() for line in lines] if separator else lines
    return pc.utf8_split_whitespace(pa.array(spaced, pa.large_string())), numbers


def from_trec(text: Text, reading: Reading) -> UserTable:
    words, numbers = _words(text, reading.file.separator)
    header = RUN if reading.request.is_lists else QRELS
    if (odd := np.asarray(pc.list_value_length(words)) != len(header)).any():
        raise set_it(
            f"{text.path}, line {numbers[odd.argmax()]}: {len(words[odd.argmax()])} fields, where "
            f"TREC has {len(header)} here ({' '.join(header)}). If this is another table, say so",
            text.path,
            "format",
            "csv",
        )
    columns = {name: pc.list_element(words, position) for position, name in enumerate(header)}
    return replace(reading.fixed(columns), locate=lambda row: f"line {numbers[row]}")


def from_adjacency(text: Text, reading: Reading) -> UserTable:
    words, numbers = _words(text, reading.file.separator)
    columns = {"user": pc.list_element(words, 0), "item": pc.list_slice(words, 1)}
    return replace(reading.fixed(columns), locate=lambda row: f"line {numbers[row]}")
