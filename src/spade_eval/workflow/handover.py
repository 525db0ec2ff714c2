"""Reading what one stage hands to the next, for the scripts."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from spade_eval.atomic import PathLike
from spade_eval.core import store
from spade_eval.core.lists import Lists
from spade_eval.core.split import Split
from spade_eval.core.store import read_details, read_table


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_bytes())


def read_lists(path: PathLike, split: Split, k: int) -> Lists:
    return store.read_lists(path, split).top(k)


def read_items(path: PathLike) -> pa.Table | None:
    items = read_table(path)
    return items if len(items) else None


def read_distances(path: PathLike) -> list[tuple[dict[str, Any], np.ndarray]]:
    """Each plane of a geometry file: its options, and distances in the test matrix's order."""
    table, planes = read_table(path), read_details(path)
    return [(options, table[f"{prefix}distance"].to_numpy()) for prefix, options in planes.items()]
