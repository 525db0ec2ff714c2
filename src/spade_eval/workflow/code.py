"""The code that a rule depends on. Snakemake's own code trigger follows no imports."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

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
        found.update((PACKAGE / "report" / "templates").glob("*.html"))
    return sorted(found)


@cache
def code(script: str, *modules: str) -> str:
    """A script's name, and a digest of it, of what it imports, and of modules it loads by name."""
    path = script_path(script)
    files = [path, *library_files([*imports_of(path), *modules])]
    return f"{script} {hashlib.sha256(b''.join(map(_without_errors, files))).hexdigest()[:16]}"


@cache
def _without_errors(path: Path) -> bytes:
    """The source less its error messages, which no finished job has used."""
    lines = path.read_bytes().splitlines()
    cuts = filter(None, map(_message_in, _parsed(path) if path.suffix == ".py" else ()))
    for first, last in sorted(cuts, key=lambda cut: (cut[0].lineno, cut[0].col_offset))[::-1]:
        start, end = first.lineno - 1, (last.end_lineno or 0) - 1
        kept = lines[start][: first.col_offset] + lines[end][last.end_col_offset :]
        lines[start : end + 1] = [kept] + [b""] * (end - start)
    # Without spaces and trailing commas, as a longer message makes the formatter wrap its call.
    return re.sub(
        rb"\(\s*|,?\s*\)|,\s+",
        lambda part: part[0].strip()[-1:],
        b"\n".join(line for line in lines if line.strip()),
    )


def _message_in(node: ast.AST) -> tuple[ast.expr | ast.stmt, ast.expr | ast.stmt] | None:
    match node:
        case ast.Raise(exc=ast.expr() as error):
            return error, error
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="refuse"), args=[_, *_, message])):
            return message, message
        case ast.FunctionDef(returns=ast.Name(id="InputError"), body=body):
            return body[0], body[-1]
    return None
