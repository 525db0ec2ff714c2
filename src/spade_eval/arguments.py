"""The arguments of `evaluate`, checked before any file is read."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from numbers import Real
from typing import Any

import numpy as np

from spade_eval.errors import InputError, examples, unknown_name
from spade_eval.metrics.base import Metric
from spade_eval.metrics.options import SpadeOptions


def wrong(name: str, wanted: str, value: object) -> InputError:
    """The error for an argument that is not what it must be."""
    return InputError(f"{name} must be {wanted}, not {examples([value])}")


def finite(name: str, value: Any) -> float:
    """A number of any numeric type. True and False are none."""
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(float(value)) < math.inf:
        raise wrong(name, "a number", value)
    return float(value)


def whole(name: str, value: Any, highest: int) -> int:
    """A whole number from 1 to `highest`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not 1 <= value <= highest or value % 1:
        raise wrong(name, f"a whole number from 1 to {highest:,}", value)
    return int(value)


def require_flags(**flags: object) -> None:
    """Refuse anything but True and False, as the text "false" would count as true."""
    for name, value in flags.items():
        if not isinstance(value, bool | np.bool_):
            raise wrong(name, "True or False", value)


def names_in(name: str, value: object) -> list[str]:
    """One or more names, from a collection or from text with commas."""
    given = value.split(",") if isinstance(value, str) else value
    names = list(given) if isinstance(given, Iterable) else []
    if not names or not all(isinstance(one, str) for one in names):
        raise wrong(name, "a list of one or more names", value)
    return [one.strip().lower() for one in names]


def metrics_in(value: object) -> list[str | Metric]:
    """Names and metrics of the user's own, from a collection or from text with commas."""
    given = value.split(",") if isinstance(value, str) else value
    entries: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    if not entries or not all(isinstance(one, str | Metric) for one in entries):
        raise wrong(
            "metrics", "a list of one or more names, or functions marked with @metric", value
        )
    return entries


def settings_in(name: str, value: object, valid: Iterable[str]) -> dict[str, Any]:
    """A mapping whose keys are all among `valid`."""
    if not isinstance(value, Mapping):
        raise wrong(name, "a dict", value)
    if unknown := set(value) - set(valid := list(valid)):
        raise unknown_name(f"key of {name}", min(map(str, unknown)), valid)
    return dict(value)


def spade_options(value: object) -> SpadeOptions:
    """The options, from themselves, a dict or None."""
    defaults = asdict(SpadeOptions())
    if isinstance(value, SpadeOptions):
        return value
    given = settings_in("spade", {} if value is None else value, defaults)
    for key, one in given.items():
        if not isinstance(defaults[key], str):
            finite(key, one)
        elif not isinstance(one, str):
            raise wrong(key, "text", one)
    return SpadeOptions(**given)


def require_tables(recs: object, **needed: object) -> None:
    """Refuse a missing table. The reader judges what is given."""
    if not isinstance(recs, Mapping):
        raise InputError("recs must map at least one name to its lists, as in {'mine': frame}")
    for name, source in needed.items():
        if source is None:
            raise wrong(name, "a data frame or a path", source)


def tolerances_in(value: object, metrics: Iterable[str]) -> dict[str, float]:
    """By metric, a share from 0 to below 1."""
    given = settings_in("tolerance", {} if value is None else value, metrics)
    for metric, share in given.items():
        if not 0 <= finite(f"the tolerance of {metric}", share) < 1:
            raise wrong(f"the tolerance of {metric}", "a share below 1, as in 0.05", share)
    return {metric: float(share) for metric, share in given.items()}


def models_in(name: str, value: object, models: Collection[str]) -> list[str]:
    """None, or some of the built-in models."""
    is_empty = value is None or (isinstance(value, list | tuple) and not value)
    names = [] if is_empty else names_in(name, value)
    if unknown := set(names) - set(models):
        raise unknown_name("model", min(unknown), models)
    return names
