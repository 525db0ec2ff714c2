"""What a job's result depends on. The run works it out to plan, and the job to record it."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from spade_eval.records.folder import Digest, Recipe
from spade_eval.workflow.code import code_files, name_of, outline
from spade_eval.workflow.sources import files_in

RESULTS_PARAM = "results_dir"
UNRECORDED_INPUTS = ("clock", "downloads")
"""A download counts by the checksum in the config, so that it may be deleted."""


def plain(named: Any) -> dict[str, Any]:
    """Snakemake's named lists as dicts, lists and text."""
    return json.loads(json.dumps(dict(named.items()), default=str))


def paths_in(named: Mapping[str, Any]) -> list[Path]:
    lists = (value if isinstance(value, list) else [value] for value in named.values())
    return [Path(path) for paths in lists for path in paths]


@dataclass(frozen=True)
class Ingredients:
    script: Path
    input: Mapping[str, Any]
    params: Mapping[str, Any]

    @cached_property
    def results(self) -> Path:
        return Path(self.params[RESULTS_PARAM])

    @cached_property
    def paths(self) -> list[Path]:
        return paths_in({k: v for k, v in self.input.items() if k not in UNRECORDED_INPUTS})

    def _is_result(self, path: Path) -> bool:
        return path.is_relative_to(self.results) and not (
            path.is_dir() or path.is_absolute() != self.results.is_absolute() or ".." in path.parts
        )

    def earlier_results(self) -> list[str]:
        inside = filter(self._is_result, self.paths)
        return [path.relative_to(self.results).as_posix() for path in inside]

    def code(self) -> list[Path]:
        """With the modules of ours that a param names, or that a plug-in imports."""
        modules = set(re.findall(r'"(spade_eval(?:\.\w+)+)[:"]', json.dumps(self.params)))
        for path in (path for path in self.paths if path.suffix == ".py"):
            with suppress(OSError, SyntaxError):
                modules.update(outline(path)[1])
        return code_files(self.script, frozenset(modules))

    def recipe(self, digest: Digest) -> Recipe:
        files: dict[str, str] = {}
        for path in (path for path in self.paths if not self._is_result(path)):
            for file in files_in([path]):
                # Where a folder lies does not count, but the names in it do: they can be data.
                name = file.relative_to(path.parent).as_posix()
                files[name] = files.get(name, "") + digest(file)
        return Recipe(
            dict(_flat({k: v for k, v in self.params.items() if k != RESULTS_PARAM})),
            {name_of(path): outline(path)[0] for path in self.code()},
            files,
        )


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and value:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value)
