"""From an algorithm's name in the config to the plain settings that build it."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import TypeAdapter

from spade_eval.models.registry import BUILT_IN, GRIDS, MODELS, TUNED, grid_specs
from spade_eval.runtime.errors import InputError, unknown_name
from spade_eval.runtime.plugins import OWN_HINT, is_plugin
from spade_eval.workflow.plugin_files import (
    asks_for_features,
    files_named_in,
    folder_of,
    found_files,
    source_files,
)
from spade_eval.workflow.schema import Config, NotNegative, is_null, refuse_unknown

RERANKER = "spade_eval.models.rerank:wrap"
SIMPLE_BASELINES = ("random", "popularity", "recent_popularity", "buy_again")


def grids(config: Config) -> dict[str, Mapping[str, list[Any]]]:
    return {name: grid for name, grid in (GRIDS | config.tuning.grids).items() if grid}


def fitted_names(config: Config) -> list[str]:
    return list(dict.fromkeys([*MODELS, *config.models, *(name + TUNED for name in grids(config))]))


def tuned_from(config: Config, name: str) -> str | None:
    base = name.removesuffix(TUNED)
    return base if base != name and base in grids(config) else None


def _settings(config: Config, name: str) -> dict[str, Any]:
    """A variant starts from the settings of the model that it names, but for its `rerank`."""
    given = {"model": name, **(config.models.get(name) or {})}
    kind = given["model"]
    base = {"model": kind, **(config.models.get(str(kind)) or {}), "rerank": None}
    return given if kind == name else base | given | {"model": base["model"]}


def environment_of(config: Config, name: str) -> str | None:
    """The conda environment file that a model names, if any."""
    if file := _settings(config, tuned_from(config, name) or name).get("conda"):
        places = [Path(folder, str(file)).expanduser() for folder in config.folders]
        if not (found := [path for path in places if path.is_file()]):
            raise InputError(f"the conda environment file {file} does not exist")
        return str(found[0])
    return None


def model_spec(config: Config, name: str, /, **overrides: object) -> dict[str, Any]:
    """Arguments for `build_model`. A built-in model's are checked, and all spelt out."""
    given = _settings(config, tuned_from(config, name) or name) | overrides
    kind, strength, _ = str(given.pop("model")), given.pop("rerank", None), given.pop("conda", None)
    if is_plugin(kind):
        folder = folder_of(kind, config.folders)
        spec: dict[str, Any] = {"path": kind, "hyperparameters": given, "folder": folder}
        if not environment_of(config, name):
            found_files(kind, config.folders)
    else:
        if kind not in MODELS:
            raise InputError(f"{unknown_name('model', kind, MODELS)}. {OWN_HINT}")
        cls = resolve_name(MODELS[kind])
        keys = [field.name for field in fields(cls) if field.name != "seed"]
        refuse_unknown(given, [*keys, "model", "rerank", "conda"])
        model = TypeAdapter(cls).validate_python(given)
        spec = {"path": MODELS[kind], "hyperparameters": {key: getattr(model, key) for key in keys}}
    if is_null(strength):
        return spec
    strength = TypeAdapter(NotNegative).validate_python(strength)
    arguments = {"strength": strength, "spade": asdict(config.spade)}
    return spec | {"wrapper": {"path": RERANKER, "arguments": arguments}}


def grid_of(config: Config, name: str) -> list[dict[str, Any]]:
    return grid_specs(partial(model_spec, config, name), grids(config)[name])


def gate_terms(config: Config) -> dict[str, Any] | None:
    """Arguments for the gate's `Terms`, if there is a gate."""
    if (asked := config.gate_options).gate is None:
        return None
    own = [name for name in config.algorithms if name not in BUILT_IN]
    if not set(own) - {asked.gate}:  # then it is a built-in model that is to be judged
        own = [name for name in config.algorithms if name not in SIMPLE_BASELINES]
    candidates = asked.candidates(own, [name for name in config.algorithms if name not in own])
    terms = {"baseline": asked.gate, "candidates": candidates, "metrics": asked.gate_on}
    return terms | {"tolerances": asked.tolerance}


def plugin_files(config: Config, name: str) -> list[str]:
    """A plug-in model's source and environment files, and those that its settings name."""
    spec, environment = model_spec(config, name), environment_of(config, name)
    settings = [spec["hyperparameters"], grids(config).get(tuned_from(config, name) or name)]
    named = files_named_in(settings, config.results_dir) if "folder" in spec else []
    return [*map(str, [*_sources(config, spec), *named]), *filter(None, [environment])]


def reads_features(config: Config, name: str) -> bool:
    """Whether this is a plug-in model that asks for the features."""
    spec = model_spec(config, name)
    return "folder" in spec and asks_for_features(spec["path"], tuple(config.folders))


def _sources(config: Config, spec: Mapping[str, Any]) -> list[Path]:
    return source_files(spec["path"], tuple(config.folders)) if "folder" in spec else []
