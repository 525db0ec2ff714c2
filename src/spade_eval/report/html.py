"""One self-contained HTML page."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from spade_eval.report.document import Opening, Section, Table
from spade_eval.report.vector_formats import inline

TEMPLATES = Path(__file__).parent / "templates"
_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT = re.compile(f"{_LETTER}+(?: {_LETTER}+)*")


def _isolated(text: str) -> Markup:
    """Escaped, and such that an Arabic or Hebrew name does not reorder the numbers after it."""
    return Markup(_RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", escape(text)))


def _breakable(text: str) -> Markup:
    """Escaped, and free to wrap after an underscore if it is a long name."""
    return Markup(escape(text).replace("_", "_<wbr>") if len(text) > 14 else escape(text))


_JINJA = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_JINJA.filters.update(inline=inline, isolated=_isolated, breakable=_breakable)


def page(
    title: str,
    sections: Sequence[Section],
    folded: Sequence[Section] = (),
    opening: Opening | None = None,
) -> str:
    """The opening, the open sections, and the folded ones with their findings."""
    return _JINJA.get_template("page.html").render(
        title=title, opening=opening or Opening(), sections=sections, folded=folded
    )


def notebook_html(warnings: Sequence[str], table: Table, findings: Sequence[str]) -> str:
    """A table between its warnings and its findings, without a page around it."""
    before = "".join(f"<p><b>Warning:</b> {escape(text)}</p>" for text in warnings)
    after = "".join(f"<p>{escape(text)}</p>" for text in findings)
    return before + _JINJA.get_template("table.html").render(block=table) + after
