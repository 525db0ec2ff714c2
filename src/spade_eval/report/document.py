"""The parts of a report, free of any markup. Renderers escape all text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from spade_eval.records.atomic import PathLike, read_json, write_json
from spade_eval.runtime.messages import Message

MAX_NUMBER_COLUMNS = 7
Topic = Literal["lift", "trend", "plane", "segments", "curves", "sources", "examples"]


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    mark: str = ""
    """A superscript."""
    detail: str = ""
    """An interval, on a second line."""
    meaning: str = ""
    """What a name stands for, on a page."""


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[Cell]]
    text_columns: int = 1
    """How many columns, from the left, hold words; the others hold numbers."""
    notes: list[str] = field(default_factory=list)
    label: str = ""
    """For references in LaTeX."""
    meanings: list[str] = field(default_factory=list)
    """What each column stands for, on a page."""

    def column_sets(self) -> list[list[int]]:
        """A table too wide for paper is shown as several, which all have the columns of words."""
        words, numbers = range(self.text_columns), range(self.text_columns, len(self.header))
        parts = np.array_split(numbers, max(1, -(-len(numbers) // MAX_NUMBER_COLUMNS)))
        return [[*words, *part.tolist()] for part in parts]


@dataclass(frozen=True)
class Picture:
    path: str
    """The name of the PNG, which has the PDF beside it."""
    caption: str
    topic: Topic = "examples"
    """Where it goes among the parts on a data set."""
    svg: str = field(default="", repr=False)
    """The same figure for the page."""


@dataclass(frozen=True)
class Column:
    title: str
    subtitle: str
    cells: list[Cell]
    """A bold one is a hit."""
    is_ranked: bool = False


@dataclass(frozen=True)
class Columns:
    """Lists side by side, as many as the page has room for."""

    caption: str
    columns: list[Column]


Block = str | Table | Picture | Columns


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    findings: list[Message] = field(default_factory=list)
    """What it shows, in sentences."""
    side_by_side: bool = False
    """Whether a picture and a table share a row on a wide screen."""


@dataclass(frozen=True)
class Opening:
    """What a page says before its sections, in this order."""

    headlines: Sequence[str] = ()
    verdicts: Sequence[Message] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    gates: Sequence[tuple[Section, Section]] = ()
    """For each data set, what is open and what is folded."""
    further_terms: Mapping[str, str] = field(default_factory=dict)
    findings: Sequence[str] = ()
    next_steps: Sequence[str] = ()


def number(value: float) -> str:
    if math.isnan(value):
        return "n/a"
    return f"{value:.4f}" if abs(value) < 1 else f"{value:.3f}"


def cells(*values: object) -> list[Cell]:
    return [
        v if isinstance(v, Cell) else Cell(number(v) if isinstance(v, float) else str(v))
        for v in values
    ]


def listing(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def write_section(folder: PathLike, section: Section) -> None:
    """Store a section of text, tables and pictures beside those pictures."""
    write_json(Path(folder, "section.json"), asdict(section))


def read_section(folder: PathLike) -> Section:
    stored = read_json(Path(folder, "section.json"))
    blocks: list[Block] = []
    for block in stored["blocks"]:
        if isinstance(block, str):
            blocks.append(block)
        elif "path" in block:
            blocks.append(Picture(**block))
        else:
            rows = [[Cell(**cell) for cell in row] for row in block["rows"]]
            blocks.append(Table(**block | {"rows": rows}))
    return Section(**stored | {"blocks": blocks})
