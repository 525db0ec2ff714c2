"""Dense co-occurrence counts."""

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import map_blocks


def gram(matrix: csr_matrix, dtype: type[np.number], upper: bool = False) -> np.ndarray:
    """X'X of a sorted binary matrix, counted straight into the result, or its upper triangle."""
    size = matrix.shape[1]
    counts = np.zeros((size, size), dtype)
    both = rows_of(matrix), rows_of(matrix.T.tocsr())
    map_blocks(lambda rows: _count(*both, upper, rows.start, counts[rows]), size, 256, "counting")
    return counts


@kernel
def _count(by_row: Rows, by_column: Rows, upper: bool, first: int, counts: np.ndarray) -> None:
    row_starts, columns = by_row
    column_starts, rows = by_column
    for offset in range(len(counts)):
        line, least = counts[offset], first + offset if upper else 0
        for row in rows[column_starts[first + offset] : column_starts[first + offset + 1]]:
            for at in range(np.int64(row_starts[row + 1]) - 1, np.int64(row_starts[row]) - 1, -1):
                column = columns[np.uint64(at)]
                if column < least:
                    break
                line[column] += 1
