"""EASE by a float32 Cholesky inverse of the item x item matrix."""

from typing import Any

import numpy as np
from protocol import EASE_L2, serve, top_items
from scipy.linalg.lapack import spotrf, spotri
from scipy.sparse import csr_matrix


def work(name: str, train: csr_matrix, history: csr_matrix) -> tuple[np.ndarray, Any]:
    gram = (train.T @ train).toarray(order="F")
    gram[np.diag_indices_from(gram)] += EASE_L2
    inverse = spotri(spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0].T
    inverse += np.tril(inverse, -1).T
    return top_items(history @ inverse / -inverse.diagonal(), history), None


serve(work)
