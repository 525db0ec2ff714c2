"""Where in whole lists the hits lie: at the front, or at the back."""

from dataclasses import astuple, dataclass

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import entry_of

LONGEST_END, ENOUGH_ENDS = 10, 10_000


@dataclass(frozen=True)
class Ends:
    """Sums over lists. An end is a third of a list, and at most LONGEST_END places."""

    lists: int = 0
    places: int = 0
    front_hits: int = 0
    back_hits: int = 0
    squared_gaps: int = 0
    """Of each list's hits at the back less those at the front."""

    def __add__(self, other: "Ends") -> "Ends":
        return Ends(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def ends_of(test: csr_matrix, rows: np.ndarray, columns: np.ndarray) -> Ends:
    """From listed pairs, with each user's together and in their order."""
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    lengths = np.diff(starts, append=len(rows))
    sizes = np.minimum(lengths // 3, LONGEST_END)
    owners, steps = np.nonzero(np.arange(LONGEST_END) < sizes[:, None])
    front, back = (
        np.bincount(owners, entry_of(test, rows[at], columns[at]) >= 0)
        for at in (starts[owners] + steps, (starts + lengths - 1)[owners] - steps)
    )
    sums = sizes > 0, sizes, front, back, (back - front) ** 2
    return Ends(*(int(one.sum()) for one in sums))
