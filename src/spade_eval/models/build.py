"""Making a model from plain settings."""

import inspect
import re
from collections.abc import Mapping
from contextlib import suppress
from types import UnionType
from typing import Any, Union, get_args, get_origin

from spade_eval.core.settings import NULL, TRUTH, flag
from spade_eval.models.base import Model
from spade_eval.runtime.errors import InputError, unknown_name
from spade_eval.runtime.plugins import import_plugin, place_of


def build_model(
    seed: int,
    path: str,
    hyperparameters: Mapping[str, Any] | None = None,
    wrapper: Mapping[str, Any] | None = None,
    folder: str | None = None,
) -> Model:
    """Make the model at `module:Class`. One that takes a `seed` gets the run's seed.

    `wrapper` holds the `path` of a function that takes the model, and its other `arguments`.
    """
    cls = import_plugin(path, folder)
    if not (isinstance(cls, type) and issubclass(cls, Model)):
        raise InputError(f"{place_of(cls)} must be a subclass of spade_eval.models.base.Model")
    if inspect.isabstract(cls):
        raise InputError(f"{place_of(cls)} lacks {' and '.join(sorted(cls.__abstractmethods__))}")
    taken = inspect.signature(cls).parameters
    given = ({"seed": seed} if "seed" in taken else {}) | dict(hyperparameters or {})
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values())
    for key, value in given.items():
        if key not in taken and not takes_any:
            raise unknown_name(f"hyperparameter of {place_of(cls)}:", key, taken)
        given[key] = _typed(value, taken.get(key))
    try:
        inspect.signature(cls).bind(**given)
    except TypeError as error:
        raise InputError(f"{place_of(cls)}: {error}") from None
    model = cls(**given)
    return import_plugin(wrapper["path"])(model, **wrapper["arguments"]) if wrapper else model


def _typed(value: object, parameter: inspect.Parameter | None) -> object:
    """YAML reads 1e-3 as text, and --config passes every nested value as text."""
    if not (isinstance(value, str) and parameter):
        return value
    kinds = _kinds_of(parameter)
    if value in NULL and kinds & {"None", "NoneType"}:
        return None
    if kinds & {"int", "float"}:
        with suppress(ValueError):
            return int(value) if value.lstrip("-").isdecimal() else float(value)
    if "bool" not in kinds or ("str" in kinds and value.lower() not in TRUTH):
        return value
    return flag(parameter.name, TRUTH.get(value.lower(), value))


def _kinds_of(parameter: inspect.Parameter) -> set[str]:
    """The names of the default's type and of the annotated types, as in `bool | None`."""
    hint = parameter.annotation
    if isinstance(hint, str):
        names = re.sub(r"^Optional\[(.*)\]$", r"\1|None", hint).replace(" ", "").split("|")
    else:
        members = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        names = [getattr(member, "__name__", "") for member in members]
    return {*names, type(parameter.default).__name__}
