"""Threads, memory and minutes for a job, from the size of its input.

Snakemake asks again once the input exists; until then, sizes count as 0.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from spade_eval.models.registry import MODELS

BASE_MB, BASE_MINUTES = 1_000, 10
ROWS_PER_THREAD = 1_000_000


@dataclass(frozen=True)
class Demand:
    """What a job holds and does, beyond starting up."""

    rows: float = 0
    extra_bytes: float = 0
    extra_minutes: float = 0

    @property
    def mem_mb(self) -> int:
        return round(BASE_MB + (60 * self.rows + self.extra_bytes) / 1e6)

    @property
    def runtime(self) -> int:
        return round(BASE_MINUTES + self.rows / 2e6 + self.extra_minutes)


def _rows(inputs: Any) -> int:
    paths = filter(os.path.isfile, (name for name in inputs if name.endswith(".parquet")))
    return sum(_rows_in(str(path), os.path.getmtime(path)) for path in paths)  # noqa: PTH204


@cache
def _rows_in(path: str, _modified: float) -> int:
    return pq.read_metadata(path).num_rows


def _size(inputs: Any, part: str, what: str) -> int:
    path = Path(inputs.about)
    return json.loads(path.read_bytes())["sizes"][part][what] if path.is_file() else 0


def of_rows(_: Any, inputs: Any) -> Demand:
    return Demand(_rows(inputs))


def of_fit(wildcards: Any, inputs: Any) -> Demand:
    """EASE's float64 inverse is the largest thing that any model holds; SLIM's counts come next."""
    if wildcards.get("algorithm") in set(MODELS) - {"ease", "slim", "slim_capped"}:
        return Demand(_rows(inputs))
    users, items = _size(inputs, "train", "users"), _size(inputs, "train", "items")
    side = min(users, items)
    return Demand(
        _rows(inputs),
        max(8 * side**2, 4 * min(items, 40_000) ** 2) + 1e9 * (side > 0),
        side**3 / 3e11,
    )


def of_reference(wildcards: Any, inputs: Any) -> Demand:
    """EASE up to 10,000 users or items, and past that a sparse model, which takes less."""
    return Demand(_rows(inputs), 2.5e9, 5)


def of_scores(max_k: int, has_lift: bool = False) -> Callable[[Any, Any], Demand]:
    """About fifty float64 values for each user and rank. The lift may fit its reference again."""

    def demand(wildcards: Any, inputs: Any) -> Demand:
        base = of_reference(wildcards, inputs) if has_lift else of_rows(wildcards, inputs)
        values = 400 * max_k * _size(inputs, "test", "users")
        return replace(base, extra_bytes=base.extra_bytes + values)

    return demand


def needs(demand: Callable[[Any, Any], Demand], repeats: int = 1) -> dict[str, Callable[..., int]]:
    """A rule's resources. Each retry asks for as much again."""
    return {
        "mem_mb": lambda wildcards, input, attempt: attempt * demand(wildcards, input).mem_mb,
        "runtime": lambda wildcards, input, attempt: (
            attempt * repeats * demand(wildcards, input).runtime
        ),
    }


def threads(most: int) -> Callable[[Any, Any], int]:
    """Small jobs do better side by side than with a core each that mostly waits for imports."""
    return lambda wildcards, input: min(most, 1 + _rows(input) // ROWS_PER_THREAD)
