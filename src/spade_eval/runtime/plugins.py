"""Users' own models and metrics, named as `module:name`, and errors that point into them."""

import inspect
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from spade_eval.runtime.errors import InputError, unknown_name

OWN_HINT = "One of your own is written as module:name"
_loaded: set[str] = set()


def is_plugin(name: object) -> bool:
    return isinstance(name, str) and ":" in name


def import_plugin(plugin: str, folder: str | None = None) -> Any:
    """The object that `module:name` stands for. `folder` is searched before installed packages."""
    module_name, _, name = plugin.partition(":")
    if folder is not None and (place := str(Path(folder).resolve())) not in sys.path:
        sys.path.insert(0, place)
    _loaded.add(package := module_name.partition(".")[0])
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
        if frame.f_globals.get("__name__", "").partition(".")[0] in _loaded - {"spade_eval"}:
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
