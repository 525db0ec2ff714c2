"""Finding a plug-in's source without importing it, as it may need an environment of its own."""

import ast
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from os.path import exists, expanduser
from pathlib import Path

from spade_eval.runtime.errors import InputError
from spade_eval.workflow.code import imports_of


def folder_of(plugin: str, folders: Sequence[str]) -> str | None:
    """The first of the folders that holds the module, or None."""
    package = _package_of(plugin)
    for folder in folders:
        # A bare folder of that name counts only if the module is in it.
        if PathFinder.find_spec(package, [folder]) and _files_in(Path(folder), _module_of(plugin)):
            if package in sys.stdlib_module_names:
                raise InputError(f"Python has a module named {package!r} too; rename yours")
            return folder
    return None


def found_files(plugin: str, folders: Sequence[str]) -> list[Path]:
    """The source of a plug-in that must be there."""
    if _module_of(plugin).endswith(".py"):
        raise InputError(f"write {plugin.replace('.py:', ':')}, without .py")
    if not (files := source_files(plugin, tuple(folders))):
        raise InputError(f"the module of {plugin} is neither beside the config nor installed")
    return files


@cache
def source_files(plugin: str, folders: tuple[str, ...]) -> list[Path]:
    """The module's file, and those that it imports from these folders or from its own package."""
    package, found = _package_of(plugin), list[Path]()
    if is_local := folder_of(plugin, folders) is not None:
        roots = list(map(Path, folders))
    elif (spec := find_spec(package)) and (spec.submodule_search_locations or spec.origin):
        roots = [Path(next(iter(spec.submodule_search_locations or [str(spec.origin)]))).parent]
    else:
        return []
    waiting = [_module_of(plugin)]
    while waiting:
        module = waiting.pop()
        for root in roots if is_local or _package_of(module) == package else ():
            for path in set(_files_in(root, module)) - set(found):
                found.append(path)
                try:
                    waiting += imports_of(path, ".".join(path.relative_to(root).parts[:-1]))
                except SyntaxError as error:
                    raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    return sorted(found)


@cache
def asks_for_features(plugin: str, folders: tuple[str, ...]) -> bool:
    """Whether the class's `learn` names them. For a name of no class, whether any `learn` does."""
    trees = (ast.parse(path.read_bytes()) for path in source_files(plugin, folders))
    nodes = [node for tree in trees for node in ast.walk(tree)]
    aliases = {node.asname: node.name for node in nodes if isinstance(node, ast.alias)}
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    names, learns = [plugin.partition(":")[2]], list[ast.FunctionDef]()
    if all(one.name != names[0] for one in classes):
        names = [one.name for one in classes]
    for name in names:  # it grows by the bases of a class that inherits its `learn`
        for one in (one for one in classes if one.name in (name, aliases.get(name))):
            own = [n for n in one.body if isinstance(n, ast.FunctionDef) and n.name == "learn"]
            bases = {ast.unparse(base).rpartition(".")[2] for base in one.bases}
            learns += own
            names += [] if own else bases - set(names)
    return any(a.arg == "features" for n in learns for a in (*n.args.args, *n.args.kwonlyargs))


def files_named_in(value: object, results: str) -> list[Path]:
    """The files, such as weights, that a plug-in's settings name by themselves or by folder."""
    if isinstance(value, Mapping | list):
        parts = value.values() if isinstance(value, Mapping) else value
        return [path for part in parts for path in files_named_in(part, results)]
    if not (isinstance(value, str) and value and exists(name := expanduser(value))):  # noqa: PTH110, PTH111
        return []
    path = Path(name)
    holds_results = Path(results).resolve().is_relative_to(path.resolve())
    return (
        [] if holds_results else [one for one in (path, *sorted(path.rglob("*"))) if one.is_file()]
    )


def _module_of(plugin: str) -> str:
    return plugin.partition(":")[0]


def _package_of(plugin: str) -> str:
    return _module_of(plugin).partition(".")[0]


def _files_in(root: Path, module: str) -> list[Path]:
    """What importing the module runs: its file, and the __init__.py of each package above it."""
    path = Path(*module.split("."))
    inits = (package / "__init__.py" for package in (path, *path.parents[:-1]))
    return [root / file for file in (Path(f"{path}.py"), *inits) if (root / file).is_file()]
