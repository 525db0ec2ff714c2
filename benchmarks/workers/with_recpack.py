"""RecPack's five models, each followed by its NDCG@10."""

from typing import Any

import numpy as np
from protocol import EASE_L2, NEIGHBOURS, SLIM_L1, SLIM_L2, load, serve, top_items
from recpack import algorithms
from recpack.metrics import NDCGK
from scipy.sparse import csr_matrix

MODELS = {
    "ease": algorithms.EASE(l2=EASE_L2),
    "slim": algorithms.SLIM(l1_reg=SLIM_L1, l2_reg=SLIM_L2),
    "itemknn": algorithms.ItemKNN(K=NEIGHBOURS),
    "popularity": algorithms.Popularity(),
    "random": algorithms.Random(seed=1),
}
TEST = load("test")


def work(name: str, train: csr_matrix, history: csr_matrix) -> tuple[np.ndarray, Any]:
    model = MODELS[name]
    model.fit(train)
    scores = model.predict(history)
    NDCGK(10).calculate(TEST, scores - scores.multiply(history))
    return top_items(scores.astype(np.float64), history), None


serve(work)
