"""A figure as PDF, with its font embedded."""

from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

from spade_eval.report.labels import FONT

COMMON = frozenset(map(chr, range(32, 127))) | set("\n…\N{MINUS SIGN}")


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
