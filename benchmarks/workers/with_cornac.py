"""Cornac's EASE."""

from typing import Any

import numpy as np
from cornac.data import Dataset
from cornac.models import EASE
from protocol import EASE_L2, serve, top_items
from scipy.sparse import csr_matrix


def work(name: str, train: csr_matrix, history: csr_matrix) -> tuple[np.ndarray, Any]:
    user_ids, item_ids = ({i: i for i in range(size)} for size in train.shape)
    data = Dataset(*train.shape, user_ids, item_ids, (*train.nonzero(), np.ones(train.nnz)))
    model = EASE(lamb=EASE_L2, posB=False, verbose=False).fit(data)
    return top_items(history @ model.B, history), None


serve(work)
