"""SPADE as one would first write it: NumPy, one user at a time.

It is no straw man: each user's geometry is computed once, for the test items only, and serves
all models and all K.
"""

import numpy as np
from scipy.sparse import csr_matrix


def plain_spade(
    train: csr_matrix, history: csr_matrix, test: csr_matrix, lists: list[np.ndarray]
) -> np.ndarray:
    """Mean SPADE as models x K."""
    together = (train.T @ train).toarray().astype(np.float64)
    counts = together.diagonal()
    ppmi = np.maximum(np.log2((together + 1) / (np.outer(counts, counts) / train.shape[0] + 1)), 0)
    x = counts / counts.max()
    total = np.zeros((len(lists), lists[0].shape[1]))
    for user in range(history.shape[0]):
        seen, held_out = history[user].indices, test[user].indices
        candidates = np.delete(np.arange(len(x)), seen)
        y = ppmi[seen].sum(axis=0)
        y = (y - y[candidates].min()) / (np.ptp(y[candidates]) or np.inf)
        order = candidates[np.lexsort((-y[candidates], -x[candidates]))]
        best_before = np.concatenate([[-1], np.maximum.accumulate(y[order])[:-1]])
        front = order[y[order] > best_before]
        distance = np.zeros(len(x))
        gaps = np.hypot(x[held_out, None] - x[front], y[held_out, None] - y[front])
        distance[held_out] = gaps.min(axis=1)
        for model, items in enumerate(lists):
            hits = np.isin(items[user], held_out)
            total[model] += np.cumsum(distance[items[user]] * hits) / np.maximum(hits.cumsum(), 1)
    return total / history.shape[0]
