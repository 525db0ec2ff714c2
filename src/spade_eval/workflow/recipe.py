"""A job's recipe: its settings, code and users' files. A job runs again when that changes."""

import hashlib
import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from spade_eval.records.atomic import write_json
from spade_eval.records.folder import Record
from spade_eval.records.ledger import STATE, Ledger, checksum_of
from spade_eval.records.provenance import digest_of
from spade_eval.workflow.code import SCRIPTS, code_files, imports_of, name_of
from spade_eval.workflow.sources import files_in

UNRECORDED_INPUTS = ("recipe", "downloads")
"""A download counts by the checksum in the config, so that it may be deleted."""


def plain(named: Any) -> dict[str, Any]:
    """Snakemake's named lists as dicts, lists and text."""
    return json.loads(json.dumps(dict(named.items()), default=str))


_code_checksum = cache(digest_of)


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Recipe:
    results: Path
    name: str
    """That of the job's record."""
    script: Path
    input: Mapping[str, Any]
    params: Mapping[str, Any]

    @cached_property
    def paths(self) -> list[Path]:
        used = (own for key, own in self.input.items() if key not in UNRECORDED_INPUTS)
        return [Path(path) for own in used for path in (own if isinstance(own, list) else [own])]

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
                modules.update(imports_of(path))
        return code_files(self.script, frozenset(modules))

    def checksum(self) -> str:
        # Where a folder lies does not count, but the names in it do: they can be data.
        files = [
            (file.relative_to(path.parent).as_posix(), checksum_of(file))
            for path in self.paths
            if not self._is_result(path)
            for file in files_in([path])
        ]
        code = [(name_of(path), _code_checksum(path)) for path in self.code()]
        return _checksum([self.params, code, files, self.earlier_results()])

    def record(self) -> Record:
        inputs = {name: digest_of(self.results / name) for name in self.earlier_results()}
        return Record(inputs=inputs, recipe=self.checksum())

    def is_current(self, ledger: Ledger) -> bool:
        return ledger.is_current(self.name, self.checksum())

    def for_job(self) -> dict[str, Any]:
        """What the job cannot learn from Snakemake."""
        about = {"results": str(self.results), "name": self.name, "params": self.params}
        return about | {"script": _code_checksum(self.script)}


def recipe_of(
    results: Path,
    script: str,
    output: Path,
    inputs: Mapping[str, Any],
    params: Mapping[str, Any],
    wildcards: Any,
) -> Recipe:
    """One job's, from a rule's values, patterns and functions."""

    def filled(paths: Any) -> Any:
        if isinstance(paths, list):
            return list(map(filled, paths))
        return paths(wildcards) if callable(paths) else str(paths).format(**wildcards)

    return Recipe(
        results,
        Path(filled(output)).relative_to(results).as_posix(),
        SCRIPTS / f"{script}.py",
        plain({key: filled(own) for key, own in inputs.items()}),
        plain({key: own(wildcards) if callable(own) else own for key, own in params.items()}),
    )


def write_recipe(content: Mapping[str, Any], is_current: bool) -> str:
    """The path of a job's input file. It is named by its content, so a dry run disturbs no run.

    For a job that must run, it gets a new date and new bytes, as Snakemake looks at both.
    """
    # In a folder of its own, as Snakemake lists a folder once and overlooks later files in it.
    path = STATE / "recipes" / _checksum(content) / "recipe.json"
    if not (is_current and path.exists()):
        write_json(path, {**content, "written": time.time()})
    return str(path)
