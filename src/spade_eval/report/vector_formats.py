"""A figure as PDF with its font, and as SVG with real text, which a browser draws in any script.

The SVG names each panel in a `view`, and each entry of the legend in a `symbol`. The page lays
these out anew, so that on a narrow screen they stack and do not shrink.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from fontTools import subset
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from spade_eval.report.labels import FONT, label, texts_of

Box = tuple[float, float, float, float]
"""Left, top, width and height, in inches from the figure's upper left corner."""
POINTS = 72
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
COMMON = frozenset(map(chr, range(32, 127))) | set("\n…\N{MINUS SIGN}")


@dataclass(frozen=True)
class Inline:
    """Markup for a page. All text in it is escaped."""

    legend: list[tuple[str, str]]
    """Each name, as plain text, and its symbol."""
    panels: list[str]


def write_svg(
    path: Path, figure: Figure, boxes: Mapping[Axes, Box], legend: Mapping[str, Mapping[str, Any]]
) -> None:
    labelled = [text for text in texts_of(figure) if text.get_label()]
    real = {f"real-{number}": text for number, text in enumerate(labelled)}
    for name, text in real.items():
        text.set_gid(name)
    for number, axes in enumerate(boxes):
        axes.set_gid(f"panel-{number}")
    for outside_panels in [*figure.legends, *figure.texts]:
        outside_panels.set_visible(False)
    figure.savefig(drawn := BytesIO(), format="svg", dpi=200, metadata=_NO_METADATA)
    root = _parsed(drawn.getvalue())
    for group in root.iter("g"):
        if (name := group.get("id", "")) in real:
            lines = str(real[name].get_label()).split("\n")
            for element, line in zip(group.iter("text"), lines, strict=True):
                element.text = line
        if not name.startswith("panel-"):
            group.attrib.pop("id", None)
    for element in root.iter("path"):
        # A hundredth of a point is finer than any screen or printer.
        element.set("d", " ".join(re.sub(r"(\.\d\d)\d+", r"\1", element.get("d", "")).split()))
    for number, box in enumerate(boxes.values()):
        in_points = " ".join(f"{POINTS * inches:.1f}" for inches in box)
        SubElement(root, "view", id=f"view-{number}", viewBox=in_points)
    root.extend([_symbol(name, Line2D([], [], **style)) for name, style in legend.items()])
    root.set("xmlns", "http://www.w3.org/2000/svg")
    path.write_bytes(tostring(root, encoding="utf-8"))


def inline(svg: str) -> Inline:
    root = _parsed(svg)
    boxes = [view.attrib["viewBox"] for view in root.findall("view")]
    groups = root.findall("g/g[@id]")
    contents = [[group] for group in groups]
    # The style sheet would reach the whole page, which has its own.
    contents[0] += [defs for defs in root.findall("defs") if defs.find("style") is None]
    for group in groups:
        group.attrib.pop("id", None)
    legend = [
        (symbol.findtext("title", ""), _svg(symbol.attrib["viewBox"], symbol.findall("path")))
        for symbol in root.findall("symbol")
    ]
    return Inline(legend, list(map(_svg, boxes, contents)))


def _parsed(content: bytes | str) -> Element:
    """The tree without namespaces, which neither HTML nor today's SVG asks for."""
    root = fromstring(content)
    for element in root.iter():
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        element.text = element.text if element.tag in ("text", "title", "style") else None
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
    return root


def _svg(box: str, content: Sequence[Element]) -> str:
    element = Element("svg", viewBox=box, style=f"--points: {box.split()[2]}")
    element.extend(content)
    return tostring(element, encoding="unicode")


def _symbol(name: str, line: Line2D) -> Element:
    symbol, colour = Element("symbol", viewBox="-7 -7 14 14"), to_hex(line.get_color())
    SubElement(symbol, "title").text = label(name, "", 2 * len(name) + 1).text
    marker = MarkerStyle(line.get_marker())
    # Curves become corners at a fixed precision, so the shape is drawn large.
    shapes: Any = marker.get_path().to_polygons(marker.get_transform() + Affine2D().scale(90, -90))
    outline = "".join(f"M{' '.join(f'{x:.1f},{y:.1f}' for x, y in own / 10)}Z" for own in shapes)
    fill = "none" if line.get_fillstyle() == "none" else colour
    width = "1" if outline else f"{line.get_linewidth():g}"
    SubElement(
        symbol, "path", {"stroke-width": width}, d=outline or "M-7,0H7", fill=fill, stroke=colour
    )
    return symbol


@cache
def _small_font() -> tuple[Path, TemporaryDirectory[str]]:
    """Embedding cuts the font down anew for each figure, which from the whole font is slow."""
    options = subset.Options(glyph_names=True, layout_features=["kern"], name_IDs=["*"])
    options.drop_tables += ["FFTM", "MATH"]
    folder, cutter = TemporaryDirectory(ignore_cleanup_errors=True), subset.Subsetter(options)
    cutter.populate(text="".join(COMMON))
    with subset.load_font(str(font_manager.findfont(FONT)), options) as font:
        cutter.subset(font)
        font.save(path := Path(folder.name, "small.ttf"))
    return path, folder


def write_pdf(path: Path, figure: Figure) -> None:
    texts = figure.findobj(Text)
    is_common = all(set(t.get_text()) <= COMMON and t.get_fontweight() == "normal" for t in texts)
    fonts = [text.get_fontproperties() for text in texts]
    # Publishers prefer TrueType to Type 3, but most East Asian fonts cannot be embedded so.
    has_other_font = any(set(font.get_family()) - {FONT, "sans-serif"} for font in fonts)
    for font in fonts if is_common else ():
        font.set_file(_small_font()[0])
    with rc_context({"pdf.fonttype": 3 if has_other_font else 42}):
        # Drawn in memory, as Matplotlib hides a failed write behind an error of its own.
        figure.savefig(drawn := BytesIO(), format="pdf", dpi=200, metadata={"CreationDate": None})
    for font in fonts:
        font.set_file(None)
    path.write_bytes(drawn.getvalue())
