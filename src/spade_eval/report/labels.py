"""Users' names in figures: wrapped and not cut, and never the same for two things."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import wrap
from unicodedata import east_asian_width

from matplotlib import __version_info__, font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from spade_eval.report.markup import printable

FONT = "DejaVu Sans"
EAST_ASIAN_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS"),
    "WenQuanYi Zen Hei",
)
MAX_LINES = 4
_BLANK = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True)
class Label:
    text: str
    """As the SVG has it, in whatever script."""
    drawn: str
    """As the PNG and the PDF have it: the same or, without a font, a stand-in of the same shape."""

    @property
    def height(self) -> int:
        return self.text.count("\n") + 1

    @property
    def width(self) -> int:
        return max(map(_width, self.drawn.split("\n")))

    def put_on(self, artist: Text) -> None:
        artist.set(text=self.drawn, label=self.text if self.text != self.drawn else "")
        if not in_font(self.drawn.replace("\n", "")):
            artist.set_fontfamily(_families())


@cache
def _glyphs(family: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(family)).get_charmap())


@cache
def _families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [FONT, *[family for family in EAST_ASIAN_FONTS if family in installed][:1]]


def in_font(text: str, families: Sequence[str] = (FONT,)) -> bool:
    """Whether Matplotlib can draw the text."""
    if __version_info__ < (3, 11) and re.search("[\u0590-\u08ff]", text):
        return False  # it would neither join nor reverse Arabic and Hebrew letters
    return all(any(ord(char) in _glyphs(family) for family in families) for char in text)


def texts_of(figure: Figure) -> list[Text]:
    """Those that may hold a label."""
    own = [text for axes in figure.axes for text in axes.texts]
    return [*figure.texts, *own, *(text for box in figure.legends for text in box.get_texts())]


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
    if in_font(text, _families()):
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
