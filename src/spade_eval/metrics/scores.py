"""One algorithm's values on one split: in memory, in a temporary file if large, or stored."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from spade_eval.core.store import read_details, read_table, read_tables, write_tables
from spade_eval.records.atomic import PathLike
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.messages import Message
from spade_eval.runtime.parallel import blocks

TABLE_ROWS = 1 << 19
BYTES_IN_MEMORY = 128 << 20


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
                columns[name] = pa.array(stored[name][rows].ravel(), from_pandas=True)
            yield pa.table(columns)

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


class SpilledColumns(Mapping[str, np.ndarray]):
    """Users x K values by metric, read on request. The file vanishes with the process."""

    def __init__(self, names: Sequence[str], shape: tuple[int, int]) -> None:
        self._shape = shape
        self._starts = {name: i * shape[0] for i, name in enumerate(names)}
        needed, folder = 8 * len(names) * shape[0] * shape[1], tempfile.gettempdir()
        if needed > shutil.disk_usage(folder).free:
            raise InputError(
                f"the per-user values need {needed / 1e9:,.1f} GB in {folder}, which has less. "
                "Set TMPDIR to another folder, or ask for fewer metrics or a smaller K"
            )
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, name: str, first: int, values: np.ndarray) -> None:
        with self._lock:
            self._file.seek(8 * (self._starts[name] + first) * self._shape[1])
            self._file.write(np.ascontiguousarray(values, np.float64).data)
            self._file.flush()

    def keep(self, names: Sequence[str]) -> None:
        self._starts = {name: self._starts[name] for name in names}

    def __getitem__(self, name: str) -> np.ndarray:
        """Mapped, which copies nothing. A change to the array does not reach the file."""
        offset = 8 * self._starts[name] * self._shape[1]
        with self._lock:
            return np.asarray(np.memmap(self._file, np.float64, "c", offset, self._shape))

    def __iter__(self) -> Iterator[str]:
        return iter(self._starts)

    def __len__(self) -> int:
        return len(self._starts)

    def __reduce__(self) -> tuple[type, tuple[dict[str, np.ndarray]]]:
        return dict, (dict(self),)


class Collector:
    """Takes each metric's values for consecutive blocks of users."""

    def __init__(self, names: Sequence[str], shape: tuple[int, int]) -> None:
        self._shape, self._filled = shape, dict.fromkeys(names, 0)
        is_large = 8 * len(names) * shape[0] * shape[1] > BYTES_IN_MEMORY
        self._spilled = SpilledColumns(names, shape) if is_large else None
        self._held = {} if is_large else {name: np.empty(shape) for name in names}
        self.defined: set[str] = set()
        """The metrics for which some user has a value."""

    def add(self, name: str, values: np.ndarray) -> None:
        first = self._filled[name]
        if self._spilled is None:
            self._held[name][first : first + len(values)] = values
        else:
            self._spilled.write(name, first, values)
        self._filled[name] += len(values)
        if name not in self.defined and not np.isnan(values).all():
            self.defined.add(name)

    def columns(self, names: Sequence[str]) -> Mapping[str, np.ndarray]:
        if self._spilled is None:
            return {name: self._held[name] for name in names}
        self._spilled.keep(names)
        return self._spilled
