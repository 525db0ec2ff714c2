"""Making a model from plain settings."""

from collections.abc import Mapping
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any

from spade_eval.models.base import Model


def build_model(
    seed: int,
    path: str,
    hyperparameters: Mapping[str, Any] | None = None,
    wrapper: Mapping[str, Any] | None = None,
) -> Model:
    """Make the model at `module:Class`. One with a `seed` field gets the run's seed.

    `wrapper` holds the `path` of a function that takes the model, and its other `arguments`.
    """
    cls = resolve_name(path)
    seeded = {"seed": seed} if any(field.name == "seed" for field in fields(cls)) else {}
    model = cls(**seeded, **(hyperparameters or {}))
    return resolve_name(wrapper["path"])(model, **wrapper["arguments"]) if wrapper else model
