"""The code that a rule depends on. Snakemake's own code trigger follows no imports."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
"""Where the Snakefile is: inside a wheel, or at the root of a checkout."""


def script_path(script: str) -> Path:
    return PROJECT / "scripts" / f"{script}.py"


@cache
def _parsed(path: Path) -> list[ast.AST]:
    return list(ast.walk(ast.parse(path.read_bytes(), path)))


@cache
def imports_of(path: Path, package: str = "") -> frozenset[str]:
    """Imported modules, and library modules that a registry names as text."""
    return frozenset(_imports(_parsed(path), package))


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


def library_files(modules: Iterable[str]) -> list[Path]:
    """The files of these modules and of all that they import from this package."""
    waiting, found = list(modules), set()
    while waiting:
        package, *parts = waiting.pop().split(".")
        path = PACKAGE.joinpath(*parts).with_suffix(".py")
        if package == "spade_eval" and path not in found and path.is_file():
            found.add(path)
            waiting += imports_of(path)
    if PACKAGE / "report" / "html.py" in found:
        found.update((PACKAGE / "report" / "templates").iterdir())
    return sorted(found)


@cache
def code(script: str, *modules: str) -> str:
    """A script's name, and a digest of it, of what it imports, and of modules it loads by name."""
    path = script_path(script)
    files = [path, *library_files([*imports_of(path), *modules])]
    return f"{script} {hashlib.sha256(b''.join(map(without_errors, files))).hexdigest()[:16]}"


@cache
def without_errors(path: Path) -> bytes:
    """The source less its error messages, which no finished job has used."""
    lines: list[bytes | None] = [*path.read_bytes().splitlines()]
    for first, last, kept in filter(None, map(_cut, _parsed(path) if path.suffix == ".py" else ())):
        lines[first.lineno - 1 : last.end_lineno] = [None] * (last.end_lineno + 1 - first.lineno)
        lines[first.lineno - 1] = f"{first.col_offset} {[*map(ast.dump, kept)]}".encode()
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
