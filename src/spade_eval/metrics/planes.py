"""Placing the test pairs once, so that every algorithm's scores can be read off them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np
import pyarrow as pa

from spade_eval.core.pairs import row_numbers
from spade_eval.core.split import Split
from spade_eval.core.store import read_details, read_table, write_tables
from spade_eval.metrics.base import PlaneSettings
from spade_eval.metrics.geometry import Geometry, locate
from spade_eval.metrics.options import FITTED, SpadeOptions
from spade_eval.metrics.swapped import Swapped, locate_swapped
from spade_eval.records.atomic import PathLike
from spade_eval.runtime.parallel import shard_rows


def planes_for(
    metrics: Iterable[str], options: SpadeOptions, seed: int
) -> dict[str, PlaneSettings]:
    """The planes that the metrics read, by the prefix of their columns. SPADE's own has none."""
    extra: dict[str, PlaneSettings] = {"fitted_": FITTED, "swapped_": Swapped(seed)}
    asked = {f"{name.removeprefix('spade_')}_" for name in metrics}
    return {"": options} | {prefix: plane for prefix, plane in extra.items() if prefix in asked}


def write_geometry(
    path: PathLike, split: Split, planes: dict[str, PlaneSettings], shard: int = 0, shards: int = 1
) -> None:
    """A row per test pair of one share of the users: user, item, and its place on each plane."""
    rows = shard_rows(len(split.users), shard, shards)
    test, found = split.test[rows], dict[SpadeOptions, Geometry]()

    def own(options: SpadeOptions) -> Geometry:
        if options not in found:
            found[options] = locate(split, options, rows=rows)
        return found[options]

    columns = {
        "user": split.users[rows].take(row_numbers(test)),
        "item": split.items.take(test.indices),
    }
    for prefix, plane in planes.items():
        if isinstance(plane, Swapped):
            has_plane = np.isfinite(own(SpadeOptions()).distance[test.indptr[:-1]])
            geometry = locate_swapped(split, plane.seed, has_plane, rows)
        else:
            geometry = own(plane)
        columns |= {prefix + name: values for name, values in vars(geometry).items()}
    write_tables(path, [pa.table(columns)], {prefix: asdict(p) for prefix, p in planes.items()})


def gather_geometry(path: PathLike, shards: Sequence[PathLike]) -> None:
    """Join the files of every shard, in order, into the one that a single shard gives."""
    table = pa.concat_tables(map(read_table, shards)).combine_chunks().replace_schema_metadata()
    write_tables(path, [table], read_details(shards[0]))


def read_distances(path: PathLike) -> dict[PlaneSettings, np.ndarray]:
    """What `Context.distances` takes."""
    distances: dict[PlaneSettings, np.ndarray] = {}
    for prefix, settings in read_details(path).items():
        plane = Swapped(**settings) if "seed" in settings else SpadeOptions(**settings)
        distances[plane] = read_table(path, [f"{prefix}distance"])[0].to_numpy()
    return distances
