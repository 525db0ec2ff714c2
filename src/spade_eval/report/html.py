"""One self-contained HTML page."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from spade_eval.report.document import Section, Table

TEMPLATES = Path(__file__).parent / "templates"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda path: b64encode(Path(path).read_bytes()).decode()
    return environment


def page(
    title: str,
    sections: Sequence[Section],
    folded: Sequence[Section] = (),
    warnings: Sequence[str] = (),
    findings: Sequence[str] = (),
) -> str:
    """Warnings, findings, the open sections, and then the folded ones with their own findings."""
    template = _environment().get_template("page.html")
    return template.render(
        title=title, warnings=warnings, findings=findings, sections=sections, folded=folded
    )


def table_html(table: Table) -> str:
    return _environment().get_template("table.html").render(block=table)


def notebook_html(warnings: Sequence[str], table: Table, findings: Sequence[str]) -> str:
    """A table between its warnings and its findings, without a page around it."""
    before = "".join(f"<p><b>Warning:</b> {escape(text)}</p>" for text in warnings)
    return before + table_html(table) + "".join(f"<p>{escape(text)}</p>" for text in findings)
