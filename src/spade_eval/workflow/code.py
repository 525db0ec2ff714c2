"""The code that a script depends on. Snakemake's own code trigger follows no imports."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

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
def outline(path: Path) -> tuple[str, list[str]]:
    """A file's checksum without its error messages, and its imports.

    Parsing takes longer than many a job, so the answer is stored under the file's content.
    """
    source = path.read_bytes()
    stored = STATE / "code" / hashlib.sha256(_METHOD + source).hexdigest()
    with suppress(OSError, ValueError):
        checksum, imports = read_json(stored)
        return checksum, imports
    nodes = list(ast.walk(ast.parse(source, path))) if path.suffix == ".py" else []
    checksum = hashlib.sha256(_without_errors(source, nodes)).hexdigest()[:16]
    found = checksum, sorted(set(_imports(nodes, "")))
    if STATE.is_dir():
        with suppress(OSError):
            write_json(stored, found)
    return found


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
    waiting, found = [*outline(script)[1], *modules], set()
    while waiting:
        if (path := _file_of(waiting.pop())) and path not in found:
            found.add(path)
            waiting += outline(path)[1]
    if PACKAGE / "report" / "html.py" in found:
        found.update((PACKAGE / "report" / "templates").iterdir())
    return [script, *sorted(found, key=name_of)]


@cache
def name_of(path: Path) -> str:
    """The same in a checkout and in an installed package."""
    return path.relative_to(PROJECT if path.is_relative_to(SCRIPTS) else PACKAGE).as_posix()


def _without_errors(source: bytes, nodes: Iterable[ast.AST]) -> bytes:
    """No finished job has used an error message."""
    lines: list[bytes | None] = [*source.splitlines()]
    for first, last, kept in filter(None, map(_cut, nodes)):
        lines[first.lineno - 1 : last.end_lineno] = [None] * (last.end_lineno + 1 - first.lineno)
        lines[first.lineno - 1] = f"{first.col_offset} {[*map(ast.unparse, kept)]}".encode()
    return b"\n".join(filter(None, lines))


def _cut(node: ast.AST) -> tuple[Any, Any, list[ast.expr]] | None:
    """The first and last of some statements that word an error, and what else counts in them."""
    match node:
        case ast.Raise(exc=ast.Call(func=ast.Name(id="NotComputed"))):
            return None  # its message goes into the report
        case ast.Raise(exc=ast.Call(func=kind)):
            return node, node, [kind]
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="refuse") as method, args=[*rest, _])):
            return node, node, [method, *rest]
        case ast.FunctionDef(returns=ast.Name(id="InputError"), body=body):
            return body[0], body[-1], []
    return None
