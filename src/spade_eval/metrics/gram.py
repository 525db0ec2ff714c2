"""Dense co-occurrence counts."""

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import blocks, map_blocks

CELLS_PER_PAIR = 8


def is_affordable(size: int, n_pairs: int) -> bool:
    """Whether a table of size x size counts takes about as little memory as the pairs do."""
    return size**2 <= CELLS_PER_PAIR * n_pairs


def gram(matrix: csr_matrix, dtype: type[np.number], upper: bool = False) -> np.ndarray:
    """X'X of a sorted binary matrix, counted straight into the result, or its upper triangle."""
    size = matrix.shape[1]
    counts = np.zeros((size, size), dtype)
    both = rows_of(matrix), rows_of(matrix.T.tocsr())
    map_blocks(lambda rows: _count(*both, rows.start, counts[rows]), size, 256, "counting")
    if not upper:
        mirror(counts)
    return counts


def mirror(square: np.ndarray) -> None:
    """Copy the upper triangle over the lower one."""
    for rows in blocks(len(square), 128):
        square[rows.stop :, rows] = square[rows, rows.stop :].T
        square[rows, rows] = np.triu(square[rows, rows]) + np.triu(square[rows, rows], 1).T


@kernel
def _count(by_row: Rows, by_column: Rows, first: int, counts: np.ndarray) -> None:
    row_starts, columns = by_row
    column_starts, rows = by_column
    for offset in range(len(counts)):
        line, least = counts[offset], first + offset
        for row in rows[column_starts[first + offset] : column_starts[first + offset + 1]]:
            for at in range(np.int64(row_starts[row + 1]) - 1, np.int64(row_starts[row]) - 1, -1):
                column = columns[np.uint64(at)]
                if column < least:
                    break
                line[column] += 1
