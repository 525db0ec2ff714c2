"""One algorithm's values on one split, and the file that stores them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from spade_eval.core.store import read_details, read_table, read_tables, write_tables
from spade_eval.metrics.spill import SpilledColumns
from spade_eval.records.atomic import PathLike
from spade_eval.runtime.messages import Message
from spade_eval.runtime.parallel import blocks

TABLE_ROWS = 1 << 19


@dataclass(frozen=True)
class MetricInfo:
    """What tables and figures need to know about a metric."""

    title: str
    family: str
    higher_is_better: bool
    summary: str = ""


@dataclass(frozen=True)
class Scores:
    users: pa.Array
    k: int
    info: Mapping[str, MetricInfo]
    """Every metric that was asked for, computed or not."""
    per_user: Mapping[str, np.ndarray]
    """Users x K; NaN where a user has no value."""
    per_run: Mapping[str, np.ndarray]
    not_computed: Mapping[str, str]
    notes: Sequence[Message]

    def values(self, metric: str) -> np.ndarray:
        """Users x K, which is all NaN if the metric was not computed on this split."""
        if metric in self.per_user:
            return self.per_user[metric]
        return np.full((len(self.users), self.k), np.nan)

    def tables(self) -> Iterator[pa.Table]:
        """A row per user and K, and a column per metric, for a block of users at a time."""
        stored = self.per_user
        if isinstance(stored, _StoredColumns):
            yield from stored.tables()
            return
        for rows in blocks(len(self.users), TABLE_ROWS // self.k) or [slice(0, 0)]:
            users = self.users[rows]
            columns = {
                "user": users.take(np.repeat(np.arange(len(users)), self.k)),
                "k": np.tile(np.arange(1, self.k + 1, dtype=np.int16), len(users)),
            }
            for name in stored:
                if isinstance(stored, SpilledColumns):
                    values = stored.read(name, rows)
                else:
                    values = stored[name][rows]
                columns[name] = pa.array(values.ravel(), from_pandas=True)
            yield pa.table(columns)

    def table(self) -> pa.Table:
        return pa.concat_tables(self.tables())

    def at(self, k: int) -> dict[str, float]:
        """Each metric's value at one K."""
        columns = {name: values[:, k - 1].copy() for name, values in self.per_user.items()}
        means = {
            n: float(np.nanmean(c)) if np.isfinite(c).any() else np.nan for n, c in columns.items()
        }
        return means | {name: float(values[k - 1]) for name, values in self.per_run.items()}


def write_scores(path: PathLike, scores: Scores, **about: object) -> None:
    details = {
        **about,
        "k": scores.k,
        "info": {name: vars(info) for name, info in scores.info.items()},
        "per_user": list(scores.per_user),
        "per_run": {name: values.tolist() for name, values in scores.per_run.items()},
        "not_computed": scores.not_computed,
        "notes": scores.notes,
    }
    write_tables(path, scores.tables(), details)


class _StoredColumns(Mapping[str, np.ndarray]):
    """Reads a metric when it is asked for, so that many files can be open at once."""

    def __init__(self, path: PathLike, names: list[str], k: int) -> None:
        self._path, self._names, self._k = path, names, k

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._names:
            raise KeyError(name)
        return read_table(self._path, [name])[name].to_numpy().reshape(-1, self._k)

    def tables(self) -> Iterator[pa.Table]:
        return read_tables(self._path)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def read_scores(path: PathLike) -> Scores:
    details = read_details(path)
    parts = read_tables(path, ["user", "k"])
    users = [part["user"].filter(part["k"].to_numpy() == 1).combine_chunks() for part in parts]
    k = details["k"]
    return Scores(
        pa.concat_arrays(users),
        k,
        {name: MetricInfo(**info) for name, info in details["info"].items()},
        _StoredColumns(path, details["per_user"], k),
        {name: np.array(values) for name, values in details["per_run"].items()},
        details["not_computed"],
        details["notes"],
    )
