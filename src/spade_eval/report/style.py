"""One look for all figures: colour-blind-safe, with one colour and marker per algorithm."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from spade_eval.report.document import Picture
from spade_eval.report.markup import printable

# Okabe and Ito's palette, then Paul Tol's muted one. Markers differ too, for print in grey.
BLUE, VERMILLION, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#666666"
FIXED = {
    "ease": (BLUE, "o"),
    "slim": (VERMILLION, "s"),
    "itemknn": (GREEN, "^"),
    "popularity": (ORANGE, "D"),
    "random": (GREY, "v"),
    "als": ("#CC79A7", "P"),
    "userknn": ("#56B4E9", "X"),
}
OTHER_COLOURS = ("#332288", "#44AA99", "#AA4499", "#999933", "#882255", "#88CCEE", "#000000")
OTHER_MARKERS = ("h", "<", ">", "p", "*", "d")
SETTINGS: Any = {
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # a fixed place spares measuring every tick label
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
    "text.usetex": False,
}


def styles_of(algorithms: Sequence[str]) -> dict[str, dict[str, Any]]:
    others = zip(cycle(OTHER_COLOURS), cycle(OTHER_MARKERS))
    chosen = {name: FIXED.get(name) or next(others) for name in algorithms}
    return {name: {"color": colour, "marker": marker} for name, (colour, marker) in chosen.items()}


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())


def drawable(text: str, otherwise: str, width: int = 44) -> str:
    """The text, shortened, if the font has its letters. Tables always have it in full."""
    text = printable(text)
    # Hebrew and Arabic have glyphs, but their direction would scramble the label around them.
    if any(ord(char) not in _glyphs() or 0x590 <= ord(char) < 0x900 for char in text):
        return otherwise
    return text if len(text) <= width else text[: width - 1] + "…"


@contextmanager
def drawing(path: Path, width: float, height: float, dpi: int = 130) -> Iterator[Figure]:
    """Yield a figure, and save it at `path` as PNG and PDF."""
    with rc_context(SETTINGS):
        figure = Figure(figsize=(width, height))
        yield figure
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(f"{path}.png", dpi=dpi)
        figure.savefig(f"{path}.pdf", dpi=200, metadata={"CreationDate": None})


@contextmanager
def panels(
    path: Path, title: str, count: int, legend: dict[str, dict[str, Any]], per_row: int = 3
) -> Iterator[list[Any]]:
    """Yield a grid of axes under a title and a legend. Fixed margins are quicker than a layout."""
    columns, rows = min(count, per_row), -(-count // per_row)
    names = [drawable(name, f"model {i + 1}", 30) for i, name in enumerate(legend)]
    width = max(3.3 * columns + 0.3, 6.9)
    per_line = max(1, int(width / (0.6 + 0.075 * max(map(len, names), default=0))))
    top = 0.7 + 0.22 * -(-len(names) // per_line)
    height = 2.75 * rows + top - 0.1
    with drawing(path, width, height) as figure:
        figure.subplots_adjust(
            0.8 / width, 0.55 / height, 1 - 0.2 / width, 1 - top / height, 0.32, 0.45
        )
        figure.suptitle(title, y=1 - 0.08 / height, fontsize=11)
        grid = [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
        for axes in grid:
            # Ticks take most of the time to draw.
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        yield grid
        if legend:
            handles = [Line2D([], [], **style) for style in legend.values()]
            anchor = 0.5, 1 - 0.25 / height
            figure.legend(handles, names, loc="upper center", bbox_to_anchor=anchor, ncols=per_line)


def picture(path: Path, caption: str) -> Picture:
    return Picture(f"{path}.png", caption)
