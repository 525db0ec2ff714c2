"""Dense co-occurrence counts."""

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.jit import Rows, kernel, rows_of
from spade_eval.parallel import map_blocks


def gram(matrix: csr_matrix, dtype: type[np.number]) -> np.ndarray:
    """X'X of a binary matrix, counted straight into the result."""
    size = matrix.shape[1]
    counts = np.zeros((size, size), dtype)
    by_row, by_column = rows_of(matrix), rows_of(matrix.T.tocsr())
    map_blocks(
        lambda rows: _count(by_row, by_column, rows.start, counts[rows]), size, 256, "counting"
    )
    return counts


@kernel
def _count(by_row: Rows, by_column: Rows, first: int, counts: np.ndarray) -> None:
    row_starts, columns = by_row
    column_starts, rows = by_column
    for offset in range(len(counts)):
        line = counts[offset]
        for row in rows[column_starts[first + offset] : column_starts[first + offset + 1]]:
            for at in range(row_starts[row], row_starts[row + np.uint32(1)]):
                line[columns[at]] += 1
