"""Users' own models and metrics, named as `module:name`, and errors that point into them."""

import inspect
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from spade_eval.runtime.errors import InputError, unknown_name

OWN_HINT = "One of your own is written as module:name"
_packages: set[str] = set()
_folders: set[str] = set()
"""Where the plug-ins that were loaded so far come from."""


class _SourceOnlyLoader(SourceFileLoader):
    """Python reuses bytecode while a file's size and date stay the same, even if its text changed.

    We record the checksum of the text, so the text is what must run.
    """

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class _PluginFinder:
    """Gives that loader to the modules in the plug-ins' packages and folders."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package in _packages or PathFinder.find_spec(package, [*_folders]):
            spec = PathFinder.find_spec(name, path, target)
            if spec and isinstance(spec.loader, SourceFileLoader):
                spec.loader = _SourceOnlyLoader(name, spec.loader.path)
                return spec
        return None


def is_plugin(name: object) -> bool:
    return isinstance(name, str) and ":" in name


def import_plugin(plugin: str, folder: str | None = None) -> Any:
    """The object that `module:name` stands for. `folder` is searched before installed packages."""
    module_name, _, name = plugin.partition(":")
    if folder is not None and (place := str(Path(folder).resolve())) not in sys.path:
        sys.path.insert(0, place)
    if (package := module_name.partition(".")[0]) != "spade_eval":
        _packages.add(package)
        _folders.update(str(Path(one).resolve()) for one in (folder or ".", "."))
        if _PluginFinder not in sys.meta_path:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), _PluginFinder)
    try:
        module = import_module(module_name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == package:
            raise InputError(f"{plugin}: there is no module {package!r}") from None
        raise InputError(blame(error) or f"{plugin} cannot be loaded: {error}") from error
    if not hasattr(module, name):
        public = [one for one in vars(module) if not one.startswith("_")]
        raise unknown_name(f"name in {module.__file__}:", name, public)
    return getattr(module, name)


def blame(error: BaseException) -> str | None:
    """The error and its innermost line in a plug-in, if it passed through one."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").partition(".")[0] in _packages:
            code = frame.f_code
            kind = type(error).__name__
            return f"{code.co_filename}, line {line}, in {code.co_name}: {kind}: {error}"
    return None


def place_of(thing: Any) -> str:
    """A class or function with its file and line, for a mistake that no traceback would show."""
    with suppress(OSError, TypeError):
        line = inspect.getsourcelines(thing)[1]
        return f"{thing.__name__} ({inspect.getsourcefile(thing)}, line {line})"
    return getattr(thing, "__name__", repr(thing))
