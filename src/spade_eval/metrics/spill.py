"""Per-user values as they come in: kept in memory while small, else in a temporary file."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from spade_eval.runtime.errors import InputError

BYTES_IN_MEMORY = 128 << 20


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

    def read(self, name: str, rows: slice) -> np.ndarray:
        values = np.empty((rows.stop - rows.start, self._shape[1]))
        with self._lock:
            self._file.seek(8 * (self._starts[name] + rows.start) * self._shape[1])
            self._file.readinto(values.data)
        return values

    def keep(self, names: Sequence[str]) -> None:
        self._starts = {name: self._starts[name] for name in names}

    def __getitem__(self, name: str) -> np.ndarray:
        return self.read(name, slice(0, self._shape[0]))

    def __contains__(self, name: object) -> bool:
        return name in self._starts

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
