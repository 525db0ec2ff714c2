"""Finding a plug-in's source without importing it, as it may need an environment of its own."""

import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from spade_eval.errors import InputError
from spade_eval.workflow.code import imports_of


def folder_of(reference: str, folders: Sequence[str]) -> str | None:
    """The first of the folders that holds the module, or None."""
    package = _package_of(reference)
    for folder in folders:
        # A bare folder of that name counts only if the module is in it.
        if PathFinder.find_spec(package, [folder]) and _files_in(
            Path(folder), _module_of(reference)
        ):
            if package in sys.stdlib_module_names:
                raise InputError(f"Python has a module named {package!r} too; rename yours")
            return folder
    return None


def found_files(reference: str, folders: Sequence[str]) -> list[Path]:
    """The source of a plug-in that must be there."""
    if not (files := source_files(reference, folder_of(reference, folders))):
        raise InputError(f"the module of {reference} is neither beside the config nor installed")
    return files


@cache
def source_files(reference: str, folder: str | None) -> list[Path]:
    """The module's file, and those that it imports from its own folder or package."""
    package, found = _package_of(reference), list[Path]()
    if folder is not None:
        root = Path(folder)
    elif (spec := find_spec(package)) and (spec.submodule_search_locations or spec.origin):
        root = Path(next(iter(spec.submodule_search_locations or [str(spec.origin)]))).parent
    else:
        return []
    waiting = [_module_of(reference)]
    while waiting:
        module = waiting.pop()
        if folder is not None or _package_of(module) == package:
            for path in set(_files_in(root, module)) - set(found):
                found.append(path)
                try:
                    waiting += imports_of(path, ".".join(path.relative_to(root).parts[:-1]))
                except SyntaxError as error:
                    raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    return sorted(found)


def _module_of(reference: str) -> str:
    return reference.partition(":")[0]


def _package_of(reference: str) -> str:
    return _module_of(reference).partition(".")[0]


def _files_in(root: Path, module: str) -> list[Path]:
    """What importing the module runs: its file, and the __init__.py of each package above it."""
    path = Path(*module.split("."))
    inits = (package / "__init__.py" for package in (path, *path.parents[:-1]))
    return [root / file for file in (Path(f"{path}.py"), *inits) if (root / file).is_file()]
