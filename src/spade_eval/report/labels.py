"""Users' names in figures: wrapped and not cut, and never the same for two things."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import wrap
from unicodedata import east_asian_width

from matplotlib import font_manager
from matplotlib.text import Text

from spade_eval.report.markup import printable

FONT = "DejaVu Sans"
MAX_LINES = 4
_BLANK = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True)
class Label:
    text: str
    """As the SVG has it, in whatever script."""
    drawn: str
    """As the PNG and the PDF have it: the same, or a stand-in of the same shape."""

    @property
    def height(self) -> int:
        return self.text.count("\n") + 1

    @property
    def width(self) -> int:
        return max(map(len, self.drawn.split("\n")))

    def put_on(self, artist: Text) -> None:
        artist.set(text=self.drawn, label=self.text if self.text != self.drawn else "")


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(FONT)).get_charmap())


def in_font(text: str) -> bool:
    # Hebrew and Arabic have glyphs, but Matplotlib before 3.11 neither joins nor reverses them.
    return all(ord(char) in _glyphs() and not 0x590 <= ord(char) < 0x900 for char in text)


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(char) in "WF" for char in text)


def label(text: str, otherwise: str, width: int, max_lines: int = MAX_LINES) -> Label:
    """Lines of about `width` letters. Too many lose their middle, as names differ at the end.

    >>> label("a_long_name_v2", "model 1", 6, 2).text
    'a_lon…\\nv2'
    """
    text = re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", printable(text))  # XML has no such
    lines = wrap(text, max(1, width * len(text) // max(1, _width(text)))) or [_BLANK]
    if len(lines) > max_lines:
        lines[max_lines - 2 : -1] = [lines[max_lines - 2][:-1] + "…"]
    if in_font(text):
        return Label("\n".join(lines), "\n".join(lines))
    stand_in = [otherwise.ljust(max(map(_width, lines)), _BLANK), *[_BLANK] * len(lines[1:])]
    return Label("\n".join(lines), "\n".join(stand_in))


def labels(texts: Sequence[str], kind: str, width: int) -> list[Label]:
    """Labels that all differ. Those that would not are numbered, by their place in the tables."""
    found = [label(text, f"{kind} {place}", width) for place, text in enumerate(texts, 1)]
    drawn, real = Counter(one.drawn for one in found), Counter(one.text for one in found)
    return [
        one
        if drawn[one.drawn] == real[one.text] == 1
        else label(f"({place}) {text}", f"({place}) {kind}", width)
        for place, (text, one) in enumerate(zip(texts, found, strict=True), 1)
    ]
