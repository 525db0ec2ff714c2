"""LensKit's EASE and SLIM."""

from typing import Any

import numpy as np
import pandas as pd
from lenskit.data import from_interactions_df
from lenskit.knn import EASEScorer, SLIMScorer
from protocol import EASE_L2, SLIM_L1, SLIM_L2, serve, top_items
from scipy.sparse import csr_matrix


def work(name: str, train: csr_matrix, history: csr_matrix) -> tuple[np.ndarray, Any]:
    n_users, n_items = train.shape
    users, items = train.nonzero()
    pairs = pd.DataFrame({"user_id": users, "item_id": items})
    data = from_interactions_df(pairs, items=np.arange(n_items, dtype=items.dtype))
    if name == "ease":
        model = EASEScorer(regularization=EASE_L2)
    else:
        model = SLIMScorer(l1_reg=SLIM_L1 * n_users, l2_reg=SLIM_L2 * n_users)
    model.train(data)
    # One product for all users is quicker than LensKit's own user-by-user pipeline.
    return top_items(history @ model.weights, history), model.weights if name == "slim" else None


serve(work)
