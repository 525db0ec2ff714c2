"""One self-contained HTML page."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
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


def page(title: str, sections: Sequence[Section], notes: Sequence[str] = ()) -> str:
    """Findings come first: every section's, then `notes`."""
    findings = [finding for section in sections for finding in section.findings] + list(notes)
    template = _environment().get_template("page.html")
    return template.render(title=title, findings=findings, sections=sections)


def table_html(table: Table) -> str:
    return _environment().get_template("table.html").render(block=table)
