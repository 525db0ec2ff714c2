"""The inverse of a positive definite float64 matrix, in the memory of the matrix itself."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri, dtrtri

from spade_eval.metrics.gram import mirror
from spade_eval.runtime.parallel import blocks, limit_libraries, map_blocks, thread_count
from spade_eval.runtime.progress import progress

# OpenBLAS 0.3.30's threaded Cholesky crashes on AVX-512 processors at 17,770 rows.
LARGEST_FOR_LAPACK = 8_192
# Up to here the work takes under a second, and idle BLAS threads would spin for a fair part of it.
LARGEST_FOR_ONE_THREAD = 4_096
PIVOT_ROWS, STRIP_ROWS = 768, 384


def invert(square: np.ndarray) -> None:
    """Overwrite a C-ordered matrix with its inverse. Only its upper triangle is read.

    Raises LinAlgError if it has none.
    """
    if len(square) <= LARGEST_FOR_LAPACK:
        with limit_libraries(thread_count() if len(square) > LARGEST_FOR_ONE_THREAD else 1):
            # The transpose is in Fortran order, so LAPACK works in place.
            dpotri(_cholesky(square.T), lower=True, overwrite_c=True)
    else:
        with limit_libraries(1):
            for pivot in progress(blocks(len(square), PIVOT_ROWS), "inverting"):
                _sweep(square, pivot)
        square *= -1
    mirror(square)


def _cholesky(square: np.ndarray) -> np.ndarray:
    factor, failed = dpotrf(square, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return factor


def _sweep(square: np.ndarray, pivot: slice) -> None:
    """One block step of the sweep operator, on the upper triangle.

    Once every block has been the pivot, the matrix is minus its inverse.
    """
    root = np.tril(dtrtri(_cholesky(square[pivot, pivot].copy().T), lower=True)[0])
    whitened = np.empty((len(square), len(root)))

    def whiten(rows: slice) -> None:
        above = rows.start < pivot.start
        whitened[rows] = (square[rows, pivot] if above else square[pivot, rows].T) @ root.T

    def update(rows: slice) -> None:
        if pivot.start <= rows.start < pivot.stop:
            return
        square[rows, rows.start :] -= whitened[rows] @ whitened[rows.start :].T
        if rows.start < pivot.start:
            square[rows, pivot] = whitened[rows] @ root
        else:
            square[pivot, rows] = (whitened[rows] @ root).T

    # Strips never straddle the pivot's edge: PIVOT_ROWS is a multiple of STRIP_ROWS.
    map_blocks(whiten, len(square), STRIP_ROWS, "inverting")
    map_blocks(update, len(square), STRIP_ROWS, "inverting")
    square[pivot, pivot] = -root.T @ root
