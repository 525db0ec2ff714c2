"""One self-contained HTML page."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from spade_eval.report.document import Section, Table
from spade_eval.report.svg import inline
from spade_eval.runtime.messages import Message

TEMPLATES = Path(__file__).parent / "templates"
_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT = re.compile(f"{_LETTER}+(?: {_LETTER}+)*")


def _isolated(text: str) -> str:
    """Escaped, and such that an Arabic or Hebrew name does not reorder the numbers after it."""
    return _RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", escape(text))


def _breakable(text: str) -> str:
    """Escaped, and free to wrap after an underscore if it is a long name."""
    return escape(text).replace("_", "_<wbr>") if len(text) > 14 else escape(text)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["inline"] = inline
    safe = environment.filters["safe"]
    environment.filters["isolated"] = lambda text: safe(_isolated(text))
    environment.filters["breakable"] = lambda text: safe(_breakable(text))
    return environment


def page(
    title: str,
    sections: Sequence[Section],
    folded: Sequence[Section] = (),
    warnings: Sequence[str] = (),
    findings: Sequence[str] = (),
    gates: Sequence[tuple[Sequence[Message], Table]] = (),
) -> str:
    """A gate, warnings, findings, the open sections, and the folded ones with their findings.

    gates: each candidate's verdict, and the table of changes.
    """
    template = _environment().get_template("page.html")
    return template.render(
        title=title,
        warnings=warnings,
        findings=findings,
        sections=sections,
        folded=folded,
        gates=gates,
    )


def table_html(table: Table) -> str:
    return _environment().get_template("table.html").render(block=table)


def notebook_html(warnings: Sequence[str], table: Table, findings: Sequence[str]) -> str:
    """A table between its warnings and its findings, without a page around it."""
    before = "".join(f"<p><b>Warning:</b> {escape(text)}</p>" for text in warnings)
    return before + table_html(table) + "".join(f"<p>{escape(text)}</p>" for text in findings)
