"""From an algorithm's name in the config to the plain settings that build it."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from itertools import product
from pkgutil import resolve_name
from typing import Any

from pydantic import TypeAdapter

from spade_eval.models.registry import MODELS
from spade_eval.workflow.schema import Config, NotNegative, is_null, refuse_unknown

TUNED = "_tuned"
RERANKER = "spade_eval.models.rerank:wrap"


def grids(config: Config) -> dict[str, Mapping[str, list[Any]]]:
    return {name: grid for name, grid in config.tuning.grids.items() if grid}


def fitted_names(config: Config) -> list[str]:
    return list(dict.fromkeys([*MODELS, *config.models, *(name + TUNED for name in grids(config))]))


def tuned_from(config: Config, name: str) -> str | None:
    base = name.removesuffix(TUNED)
    return base if base != name and base in grids(config) else None


def model_spec(config: Config, name: str, **overrides: object) -> dict[str, Any]:
    """Arguments for `build_model`, checked and with every hyperparameter spelt out."""
    name = tuned_from(config, name) or name
    given = {**(config.models.get(name) or {}), **overrides}
    kind, strength = given.pop("model", name), given.pop("rerank", None)
    refuse_unknown([kind], MODELS, "model")
    # A variant starts from the settings of the model that it names.
    inherited = {
        k: v for k, v in (config.models.get(kind) or {}).items() if k not in ("model", "rerank")
    }
    cls = resolve_name(MODELS[kind])
    keys = [field.name for field in fields(cls) if field.name != "seed"]
    refuse_unknown(given, [*keys, "model", "rerank"])
    model = TypeAdapter(cls).validate_python(inherited | given)
    spec = {"path": MODELS[kind], "hyperparameters": {key: getattr(model, key) for key in keys}}
    if is_null(strength):
        return spec
    arguments = {
        "strength": TypeAdapter(NotNegative).validate_python(strength),
        "spade": asdict(config.spade),
    }
    return spec | {"wrapper": {"path": RERANKER, "arguments": arguments}}


def grid_specs(config: Config, name: str) -> list[dict[str, Any]]:
    """The configured model first, which wins a tie, and then every other point of its grid."""
    grid, own = grids(config)[name], model_spec(config, name)
    points = (
        model_spec(config, name, **dict(zip(grid, v, strict=True))) for v in product(*grid.values())
    )
    return [own, *(point for point in points if point != own)]


def modules_of(spec: Mapping[str, Any]) -> list[str]:
    return [part["path"].partition(":")[0] for part in (spec, spec.get("wrapper")) if part]
