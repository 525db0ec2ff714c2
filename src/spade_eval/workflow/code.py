"""The code that a script depends on. Snakemake's own code trigger follows no imports."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from spade_eval.records.atomic import read_json, write_json
from spade_eval.records.ledger import STATE

PACKAGE = Path(__file__).resolve().parents[1]
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
"""Where the Snakefile is: inside a wheel, or at the root of a checkout."""
SCRIPTS = PROJECT / "scripts"
_METHOD = Path(__file__).read_bytes()


def imports_of(path: Path, package: str = "") -> frozenset[str]:
    """Imported modules, and library modules that a registry names as text."""
    return frozenset(_imports(ast.walk(ast.parse(path.read_bytes(), path)), package))


@cache
def _cached_imports(path: Path) -> list[str]:
    """Parsing takes longer than many a job, so the answer is stored under the file's content."""
    stored = STATE / "imports" / hashlib.sha256(_METHOD + path.read_bytes()).hexdigest()
    with suppress(OSError, ValueError):
        return read_json(stored)
    imports = sorted(imports_of(path))
    if STATE.is_dir():
        with suppress(OSError):
            write_json(stored, imports)
    return imports


def _imports(nodes: Iterable[ast.AST], package: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            yield (module := ".".join(filter(None, [above, node.module])))
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(
            r"spade_eval(\.\w+)+", str(node.value)
        ):
            yield str(node.value)


@cache
def _file_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts).with_suffix(".py")
    if module == "spade_job":
        return SCRIPTS / "spade_job.py"
    return path if package == "spade_eval" and path.is_file() else None


@cache
def code_files(script: Path, modules: frozenset[str] = frozenset()) -> list[Path]:
    """The files of ours that a script imports, or that the modules do which it loads by name."""
    waiting, found = [*_cached_imports(script), *modules], set()
    while waiting:
        if (path := _file_of(waiting.pop())) and path not in found:
            found.add(path)
            waiting += _cached_imports(path)
    if PACKAGE / "report" / "html.py" in found:
        found.update((PACKAGE / "report" / "templates").iterdir())
    return [script, *sorted(found, key=name_of)]


@cache
def name_of(path: Path) -> str:
    """The same in a checkout and in an installed package."""
    return path.relative_to(PROJECT if path.is_relative_to(SCRIPTS) else PACKAGE).as_posix()
