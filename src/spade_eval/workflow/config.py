"""Checking the whole config before any job runs."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from spade_eval.analysis.summary import LIFTS
from spade_eval.api.options import refuse_lift_with_repeats, require_lift
from spade_eval.datasets.protocols import PARTS
from spade_eval.metrics.base import SAME_CATEGORY
from spade_eval.metrics.registry import ALL, find_metric
from spade_eval.models.registry import BUILT_IN, GRIDS
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.plugins import is_plugin
from spade_eval.workflow.algorithms import (
    fitted_names,
    gate_terms,
    grid_of,
    grids,
    plugin_files,
    tuned_from,
)
from spade_eval.workflow.code import PROJECT
from spade_eval.workflow.plugin_files import found_files
from spade_eval.workflow.schema import Config, is_null, refuse_unknown
from spade_eval.workflow.sources import OWN_FILE_KEYS

OUTPUT_FOLDERS = ("tables", "figures", "logs", "timings", "studies")


@contextmanager
def _at(*place: str) -> Iterator[None]:
    """Say under which key an error lies. pydantic's own text would repeat the value given."""
    try:
        yield
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            where = ".".join(str(part) for part in (*place, *problem["loc"]))
            message = problem["msg"].removeprefix("Value error, ")
            problems.append(f"{where}: {message}" if where else message)
        raise InputError("in the config, " + "; ".join(problems)) from None
    except InputError as error:
        raise InputError(f"in the config, {'.'.join(place)}: {error}") from None


@cache
def shipped(name: str) -> dict[str, Any]:
    return yaml.safe_load((PROJECT / "config" / f"{name}.yaml").read_bytes())


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{key: _merged(base.get(key), value) for key, value in changes.items()}}


def load_config(given: Mapping[str, Any], files: Iterable[Path] = ()) -> Config:
    """The shipped defaults with the user's changes, checked.

    Not merged by `configfile:`, which Snakemake skips when the workflow is a module of another.
    """
    sources = shipped("sources")
    raw = _merged(_merged(sources, shipped("config")), given)
    if is_null(raw.get("datasets")) and isinstance(raw["data"], Mapping):
        own = [name for name in raw["data"] if name not in sources["data"]]
        raw["datasets"] = own or list(sources["data"])
    with _at():
        config = Config.model_validate(raw)
    config.folders[:0] = [os.path.relpath(Path(file).parent) for file in files][::-1]
    config.datasets = list(dict.fromkeys(config.datasets))
    config.algorithms = list(dict.fromkeys(config.algorithms))
    config.seeds = sorted(set(config.seeds))
    config.table_k = min(config.table_k, config.max_k)
    for name, grid in config.tuning.grids.items():
        config.tuning.grids[name] = None if grid is None else GRIDS.get(name, {}) | grid
    _check_names(config)
    _check_conclusions(config)
    _require_lists_by_cutoff(config)
    for name in config.models:
        with _at("models", name):
            plugin_files(config, name)
    for name in grids(config):
        with _at("tuning", "grids", name):
            grid_of(config, name)
    for key in ("data_dir", "cache_dir", "results_dir"):
        setattr(config, key, str(Path(getattr(config, key)).expanduser()))
    _keep_inputs_apart(config)
    return config


def _check_conclusions(config: Config) -> None:
    """The lift, the gate and the scale of scores, by the checks that `score` makes."""
    with _at("reference"):
        require_lift(config.lift, config.reference)
    with _at("methods"):
        config.method_options.among(config.algorithms)
    with _at("gate"):
        gate_terms(config)
    with _at("gate_on"):
        require_lift(config.has_lift, gate_on=config.gate_on)
        has_repeats = any(config.data[name].repeats for name in config.datasets)
        refuse_lift_with_repeats(has_repeats, config.gate_on)
        if not any(map(is_plugin, config.metrics or ())):
            config.gate_options.with_gated({})
    if config.shared_scale and config.primitive in BUILT_IN:
        raise InputError(
            f"in the config, shared_scale: {config.primitive}'s scores are on a scale of their "
            "own; name your own lists as `primitive`"
        )


def _require_lists_by_cutoff(config: Config) -> None:
    used = {*config.algorithms, config.primitive, config.reference}
    for name, dataset in product((n for n in config.lists if n in used), config.datasets):
        n_cutoffs, path = len(config.data[dataset].cutoffs), config.lists[name].path
        with _at("lists", name):
            if n_cutoffs > 1 and "{cutoff}" not in path:
                raise InputError(
                    f"{dataset} has {n_cutoffs} windows, and one file would have seen the future "
                    "of some, or be stale in others. Make lists from each window's train, and put "
                    "{cutoff} in the path, as in lists/{cutoff}.csv"
                )
            if not n_cutoffs and "{cutoff}" in path:
                raise InputError(f"the path holds {{cutoff}}, but {dataset} has no `cutoff`")


def _keep_inputs_apart(config: Config) -> None:
    """Snakemake deletes outputs, so no input may lie where one could be."""
    results = Path(config.results_dir).resolve()
    written = [results / name for name in (*config.datasets, *OUTPUT_FOLDERS)]
    written += [
        Path(config.cache_dir, name).resolve()
        for name in config.datasets
        if config.data[name].files
    ]
    for dataset in config.datasets:
        placed, data = Path(config.data_dir, dataset).resolve(), config.data[dataset]
        if inside := [folder for folder in written if folder.is_relative_to(placed)]:
            raise InputError(
                f"in the config, {inside[0]} would be written, but {placed} is input only"
            )
        keys = (*OWN_FILE_KEYS, "groups", "exclude", "catalogue")
        own = [file.path for key in keys if (file := getattr(data, key))]
        own += [file.path.replace("{dataset}", dataset) for file in config.lists.values()]
        for name in own:
            path = Path(name).expanduser().resolve()
            # Another data set's exported split is the workflow's own work.
            is_part = path.stem in PARTS and path.match("seed-*/*.parquet")
            exported = is_part and path.parents[1].name != dataset
            if not exported and (inside := [f for f in written if path.is_relative_to(f)]):
                raise InputError(
                    f"in the config, {name} lies in {inside[0]}, whose files a run replaces. "
                    "Move it, or change `results_dir`"
                )


def _require_metrics(config: Config, names: Iterable[str]) -> None:
    for name in names:
        if is_plugin(name):
            found_files(name, config.folders)
        else:
            find_metric(name)


def _check_names(config: Config) -> None:
    fitted = fitted_names(config)
    algorithms, primitives = [*fitted, *config.lists], config.sensitivity.primitives
    checks: dict[str, tuple[list[str], list[str], str]] = {
        "datasets": (config.datasets, list(config.data), "data set"),
        "accept_licenses": (config.accept_licenses, list(config.data), "data set"),
        "algorithms": (config.algorithms, algorithms, "algorithm"),
        "primitive": ([config.primitive], [*algorithms, SAME_CATEGORY], "algorithm"),
        "sensitivity.primitives": (primitives, [*fitted, SAME_CATEGORY], "model"),
        "tradeoff.model": ([config.tradeoff.model], fitted, "model"),
        "reference": ([config.reference or "ease"], algorithms, "algorithm"),
        "names": (list(config.names), algorithms, "algorithm"),
    }
    for place, (given, valid, kind) in checks.items():
        with _at(place):
            refuse_unknown(given, valid, kind)
    with _at("metrics"):
        _require_metrics(config, (name for name in config.metrics or () if name != ALL))
    with _at("tuning.metric"):
        _require_metrics(config, {config.tuning.metric} - set(LIFTS))
    taken = set(config.lists) & {*fitted, SAME_CATEGORY}
    taken |= set(config.method_options.reranked) & set(algorithms)
    taken |= set(config.data) & set(OUTPUT_FOLDERS)
    taken |= {name for name in config.models if name == SAME_CATEGORY or tuned_from(config, name)}
    if taken:
        raise InputError(f"in the config, the name {min(taken)!r} is taken; choose another")
    used = [*config.algorithms, config.primitive, *filter(None, [config.reference])]
    for names in (used, [*config.datasets, *OUTPUT_FOLDERS]):
        spellings: dict[str, str] = {}
        for name in names:
            if (other := spellings.setdefault(name.lower(), name)) != name:
                raise InputError(
                    f"in the config, {name!r} and {other!r} would be one file on macOS and "
                    "Windows. Choose another name; `names` and `title` set what tables show"
                )
