"""Dense co-occurrence counts."""

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import row_numbers
from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import blocks, map_blocks
from spade_eval.runtime.progress import progress

CELLS_PER_PAIR, PAIRS_IN_CACHE = 8, 2_000_000


def is_affordable(size: int, n_pairs: int) -> bool:
    """Whether a table of size x size counts takes about as little memory as the pairs do."""
    return size**2 <= CELLS_PER_PAIR * n_pairs


def gram(matrix: csr_matrix, dtype: type[np.number], upper: bool = False) -> np.ndarray:
    """X'X of a sorted binary matrix, counted straight into the result, or its upper triangle."""
    height, size = matrix.shape
    counts, lengths = np.zeros((size, size), dtype), np.diff(matrix.indptr).astype(np.int64)
    # Where pairs are fewer than cells, counting both triangles is quicker than mirroring one.
    both_triangles = not upper and lengths @ lengths < size**2
    for rows in progress(blocks(height, PAIRS_IN_CACHE * height // max(matrix.nnz, 1)), "counting"):
        _add(matrix[rows], counts, both_triangles)
    if not (upper or both_triangles):
        mirror(counts)
    return counts


def mirror(square: np.ndarray) -> None:
    """Copy the upper triangle over the lower one."""
    for rows in blocks(len(square), 128):
        square[rows.stop :, rows] = square[rows, rows.stop :].T
        square[rows, rows] = np.triu(square[rows, rows]) + np.triu(square[rows, rows], 1).T


def _add(matrix: csr_matrix, counts: np.ndarray, both_triangles: bool) -> None:
    starts = matrix.indptr[row_numbers(matrix)] if both_triangles else np.arange(matrix.nnz)
    numbered = starts.astype(np.uint32), matrix.indices, matrix.indptr
    by_column = csr_matrix(numbered, matrix.shape).T.tocsr()
    both = rows_of(matrix), rows_of(by_column), by_column.data
    map_blocks(lambda rows: _count(*both, rows.start, counts[rows]), len(counts), 256, "counting")


@kernel
def _count(
    by_row: Rows, by_column: Rows, places: np.ndarray, first: int, counts: np.ndarray
) -> None:
    """`places` says from where in `by_row` each entry of `by_column` counts."""
    (row_starts, columns), (column_starts, rows) = by_row, by_column
    for offset in range(len(counts)):
        line = counts[offset]
        for entry in range(column_starts[first + offset], column_starts[first + offset + 1]):
            for at in range(places[entry], row_starts[rows[entry] + np.uint32(1)]):
                line[columns[at]] += 1
