"""One look for all figures, with a colour and a marker of its own for each algorithm."""

from collections.abc import Iterator, Mapping, Sequence
from colorsys import hls_to_rgb
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count, cycle
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np
from matplotlib import style as matplotlib_style
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from spade_eval.report.document import Picture, Topic
from spade_eval.report.labels import FONT, Label, in_font, label, labels
from spade_eval.report.markup import printable
from spade_eval.report.vector_formats import Box, write_pdf, write_svg

Style = dict[str, Any]
"""Arguments of a Matplotlib line."""

# Okabe and Ito's colour-blind-safe palette comes first. Markers differ too, for print in grey.
BLUE, VERMILLION, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#666666"
FIXED = {
    "ease": (BLUE, "o"),
    "slim": (VERMILLION, "s"),
    "itemknn": (GREEN, "^"),
    "als": ("#CC79A7", "P"),
    "userknn": ("#56B4E9", "X"),
    "ease_tuned": ("#332288", "h"),
    "popularity": (ORANGE, "D"),
    "recent_popularity": ("#661100", "H"),
    "random": (GREY, "v"),
}
SPARE = (
    *(("#882255", "<"), ("#999933", ">"), ("#9D4EDD", "p"), ("#005F60", "d"), ("#8C510A", "*")),
    *(("#FF2E88", (4, 1, 0)), ("#66CC00", (6, 1, 0))),
)
SETTINGS: Any = {
    "font.family": [FONT, "sans-serif"],
    "font.sans-serif": [FONT],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # a fixed place spares measuring every tick label
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "text.parse_math": False,
}
LETTER, LINE = 0.078, 0.155
"""The room for a letter and for a line of text, in inches."""
# Matplotlib's settings belong to the whole process, so one thread draws at a time.
_DRAWING = RLock()


@dataclass(frozen=True)
class Frame:
    """A panel's size, and the margins within it, in inches. Past 4.2, it is too wide for phones."""

    width: float = 3.3
    height: float = 2.7
    left: float = 0.72
    top: float = 0.35
    right: float = 0.15
    bottom: float = 0.55


SMALL, LARGE = Frame(), Frame(4.2, 3.3)


def styles_of(algorithms: Sequence[str]) -> dict[str, Style]:
    """No two get one colour. Those of the checks' baselines are kept for them."""
    taken = {*algorithms, "popularity", "recent_popularity", "random"}
    free = [*SPARE, *(look for name, look in FIXED.items() if name not in taken)]
    hues = (to_hex(hls_to_rgb(0.381966 * n % 1, 0.3 + 0.12 * (n % 3), 0.7)) for n in count())
    others = chain(free, zip(hues, cycle(marker for _, marker in (*FIXED.values(), *SPARE))))
    chosen = {name: FIXED.get(name) or next(others) for name in algorithms}
    return {name: {"color": colour, "marker": marker} for name, (colour, marker) in chosen.items()}


def drawable(text: str, otherwise: str, width: int = 44) -> str:
    """One line for a title, which the page leaves to the caption."""
    text = printable(text) if in_font(printable(text)) else otherwise
    return text if len(text) <= width else text[: width - 1] + "…"


@contextmanager
def panels(
    path: Path,
    title: str,
    count: int,
    legend: Mapping[str, Style],
    per_row: int = 3,
    frame: Frame = SMALL,
    dpi: int = 130,
) -> Iterator[list[Any]]:
    """Yield axes under a title and a legend, and save them at `path`.

    The margins are fixed, which is quicker than a layout.
    """
    columns, rows = min(count, per_row), -(-count // per_row)
    width = columns * frame.width
    heading = label(title, "", int(width / (1.2 * LETTER)))
    names = labels(list(legend), "model", min(40, int(width / LETTER) - 8))
    per_line, legend_height = _legend_shape(names, width)
    below_title = 0.1 + 0.2 * heading.height if title else 0
    top = below_title + legend_height
    height = top + rows * frame.height
    boxes: dict[Axes, Box] = {}
    # Ids come from the salt: the same in every run, and others for each figure of a page.
    salt = {"svg.hashsalt": "/".join(path.parts[-2:])}
    with _DRAWING, matplotlib_style.context(["default", SETTINGS, salt]):
        figure = Figure(figsize=(width, height))
        if title:
            heading.put_on(figure.suptitle("", y=1 - 0.08 / height, fontsize=11))
        for number in range(count):
            x, y = number % columns * frame.width, top + number // columns * frame.height
            boxes[_add_panel(figure, x, y, frame)] = x, y, frame.width, frame.height
        yield list(boxes)
        if legend:
            box = figure.legend(
                [Line2D([], [], **style) for style in legend.values()],
                ["name"] * len(names),
                loc="upper center",
                bbox_to_anchor=(0.5, 1 - below_title / height),
                ncols=per_line,
                columnspacing=1,
            )
            for name, text in zip(names, box.get_texts(), strict=True):
                name.put_on(text)
        save(figure, path, dpi, boxes, legend)


def save(
    figure: Figure, path: Path, dpi: int, boxes: Mapping[Axes, Box], legend: Mapping[str, Style]
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(f"{path}.png", dpi=dpi, pil_kwargs={"compress_level": 3})
    write_pdf(Path(f"{path}.pdf"), figure)
    write_svg(Path(f"{path}.svg"), figure, boxes, legend)


def _legend_shape(names: Sequence[Label], width: float) -> tuple[int, float]:
    """The most columns that fit, and the height of the tallest."""
    for per_line in range(len(names), 0, -1):
        parts = np.array_split(np.array(names), per_line)
        needed = sum(0.5 + LETTER * max(name.width for name in part) for part in parts)
        if needed <= width or per_line == 1:
            return per_line, 0.1 + max(sum(0.06 + LINE * n.height for n in p) for p in parts)
    return 1, 0


def _add_panel(figure: Figure, x: float, y: float, frame: Frame) -> Axes:
    width, height = figure.get_size_inches()
    across, up = frame.width - frame.left - frame.right, frame.height - frame.top - frame.bottom
    corner = (x + frame.left) / width, 1 - (y + frame.top + up) / height
    axes = figure.add_axes((*corner, across / width, up / height))
    # Ticks take most of the time to draw, and to measure when a label looks for its place.
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_label_coords(0.5, -0.28 / up)
    axes.yaxis.set_label_coords((0.2 - frame.left) / across, 0.5)
    return axes


def picture(path: Path, caption: str, topic: Topic = "examples") -> Picture:
    """The figure that was just drawn at `path`. Its SVG moves from there into the record."""
    svg = Path(f"{path}.svg")
    markup = svg.read_text(encoding="utf-8")
    svg.unlink()
    return Picture(f"{path.name}.png", caption, topic, markup)
