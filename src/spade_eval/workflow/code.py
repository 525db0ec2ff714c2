"""The library files that a rule depends on. Snakemake's own code trigger follows no imports."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def _file_of(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def imports_of(path: Path) -> frozenset[str]:
    """Imported modules, and library modules that a registry names as text."""
    return frozenset(_imports(ast.parse(path.read_bytes())))


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
            yield node.module
        elif isinstance(node, ast.Constant) and re.fullmatch(
            r"spade_eval(\.\w+)+", str(node.value)
        ):
            yield str(node.value)


def library_files(modules: Iterable[str]) -> list[Path]:
    """The files of these modules and of all that they import from this package."""
    waiting, found = list(modules), set()
    while waiting:
        module = waiting.pop()
        if (
            module.startswith("spade_eval.")
            and (path := _file_of(module)) not in found
            and path.is_file()
        ):
            found.add(path)
            waiting += imports_of(path)
    if PACKAGE / "report" / "html.py" in found:
        found.update((PACKAGE / "report" / "templates").glob("*.html"))
    return sorted(found)


def digest(files: Iterable[Path]) -> str:
    """For a rule's params. As inputs, the files would slow Snakemake's scheduler at every job."""
    return hashlib.sha256(b"".join(map(_content, files))).hexdigest()[:16]


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes()


def portable(path: Path) -> str:
    """Relative where it can be, so that moving a checkout reruns nothing."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
