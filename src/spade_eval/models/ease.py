"""EASE (Steck 2019), and an inverse that needs no memory beyond the matrix's own."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri, dtrtri
from scipy.sparse import csr_matrix

from spade_eval.metrics.gram import gram, mirror
from spade_eval.models.base import Model, require_positive
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.limits import require_memory
from spade_eval.runtime.parallel import blocks, limit_libraries, map_blocks
from spade_eval.runtime.progress import progress

STRIP_COLUMNS = 1_024
# Up to here one thread takes a few seconds. Beyond, our own threads share the work: those of BLAS
# spin on a busy machine, and OpenBLAS 0.3.30's threaded Cholesky can crash on AVX-512 processors.
LARGEST_FOR_LAPACK = 6_144
PIVOT_ROWS, STRIP_ROWS = 768, 384


@dataclass
class EASE(Model):
    """P = (X'X + l2 I)^-1, B_ij = -P_ij / P_jj with a zero diagonal, score = history x B.

    With fewer users than items, the smaller matrix M = (XX' + l2 I)^-1 is inverted instead.
    By the Woodbury identity, B_ij = C_ij / (1 - C_jj) for C = X'MX, which is never formed.

    Two users have item 0, and one of them has item 1 too. With l2 = 1, B_01 is 1 / (2 + 1):

    >>> model = EASE(l2=1).fit(csr_matrix([[1, 1], [1, 0]]))
    >>> model.score(csr_matrix([[1, 0]])).round(3).tolist()
    [[0.0, 0.333]]
    """

    l2: float = 1000.0

    def __post_init__(self) -> None:
        require_positive(l2=self.l2)

    def learn(self, train: csr_matrix) -> None:
        size = min(train.shape)
        require_memory(
            8 * size**2,
            f"EASE on {train.shape[0]:,} users and {train.shape[1]:,} items",
            f"It inverts a {size:,} x {size:,} float64 matrix ({4 * size**2 / 1e9:,.0f} GB even "
            "as float32). Lower `max_users`, raise `core`, or leave out `ease`",
        )
        self._in_user_space = train.shape[0] < train.shape[1]
        if self._in_user_space:
            self._users_of = train.T.tocsr().astype(np.float64)
            self._matrix = _ridge_inverse(self._users_of, self.l2)
            self._c_diagonal = _quadratic_forms(self._matrix, rows_of(self._users_of))
        else:
            self._matrix = _ridge_inverse(train, self.l2)
            self._matrix /= -self._matrix.diagonal().copy()
            np.fill_diagonal(self._matrix, 0)

    def score(self, history: csr_matrix) -> np.ndarray:
        """`history` may hold weights. The scores of its own items are then not exact."""
        if not self._in_user_space:
            if (history.data != 1).any():
                return np.asarray(history @ self._matrix)
            scores = np.zeros(history.shape)
            _add_rows(self._matrix, rows_of(history), scores)
            return scores
        overlap = (history @ self._users_of).toarray()
        scores = (self._users_of @ (self._matrix @ overlap.T)).T
        scores /= 1 - self._c_diagonal
        users, items = history.nonzero()
        scores[users, items] -= (self._c_diagonal / (1 - self._c_diagonal))[items]
        return scores


def _ridge_inverse(matrix: csr_matrix, l2: float) -> np.ndarray:
    """(A'A + l2 I)^-1."""
    square = gram(matrix, np.float64, upper=True)
    square[np.diag_indices_from(square)] += l2
    try:
        invert(square)
    except np.linalg.LinAlgError:
        raise InputError(f"EASE cannot invert its matrix at l2 = {l2}; raise l2") from None
    return square


@kernel
def _add_rows(matrix: np.ndarray, history: Rows, scores: np.ndarray) -> None:
    """Binary history x matrix, by strips of columns. Adding four rows at once is quicker."""
    starts, items = history
    for first in range(0, matrix.shape[1], STRIP_COLUMNS):
        strip = slice(first, first + STRIP_COLUMNS)
        for user in range(len(scores)):
            total, own = scores[user, strip], items[starts[user] : starts[user + 1]]
            in_fours = len(own) // 4 * 4
            for at in range(0, in_fours, 4):
                a, b = matrix[own[at], strip], matrix[own[at + 1], strip]
                c, d = matrix[own[at + 2], strip], matrix[own[at + 3], strip]
                for column in range(len(total)):
                    total[column] = total[column] + a[column] + b[column] + c[column] + d[column]
            for item in own[in_fours:]:
                row = matrix[item, strip]
                for column in range(len(total)):
                    total[column] += row[column]


@kernel
def _quadratic_forms(matrix: np.ndarray, vectors: Rows) -> np.ndarray:
    """x'Mx for each binary row x."""
    starts, indices = vectors
    forms = np.zeros(len(starts) - 1)
    for row in range(len(forms)):
        ones = indices[starts[row] : starts[row + 1]]
        total = 0.0
        for a in ones:
            for b in ones:
                total += matrix[a, b]
        forms[row] = total
    return forms


def invert(square: np.ndarray) -> None:
    """Overwrite a positive definite, C-ordered float64 matrix with its inverse.

    Only its upper triangle is read. Raises LinAlgError if it has no inverse.
    """
    if len(square) <= LARGEST_FOR_LAPACK:
        with limit_libraries(1):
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
