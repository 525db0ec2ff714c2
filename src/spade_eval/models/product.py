"""Sparse x sparse, straight into a dense array of scores."""

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.runtime.jit import Rows, kernel, rows_of


def dense_product(left: csr_matrix, right: csr_matrix) -> np.ndarray:
    """In float64. SciPy would build a sparse result first, which takes several times as long."""
    product = np.zeros((left.shape[0], right.shape[1]))
    left_values, right_values = (m.data.astype(np.float64, copy=False) for m in (left, right))
    _multiply(rows_of(left), left_values, rows_of(right), right_values, product)
    return product


@kernel
def _multiply(
    left: Rows, left_values: np.ndarray, right: Rows, right_values: np.ndarray, product: np.ndarray
) -> None:
    (left_starts, inner), (right_starts, columns) = left, right
    for row in range(len(product)):
        total = product[row]
        for entry in range(left_starts[row], left_starts[row + 1]):
            between, weight = inner[entry], left_values[entry]
            for at in range(right_starts[between], right_starts[between + np.uint32(1)]):
                total[columns[at]] += weight * right_values[at]
