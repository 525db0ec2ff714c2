"""Make outside lists with `implicit` from a split that the workflow exported.

python examples/implicit_lists.py results/shop/seed-1 my-lists/shop/seed-1.csv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

split, output = map(Path, sys.argv[1:])
train, history = (pd.read_parquet(split / f"{part}.parquet") for part in ("train", "history"))
items = pd.Index(sorted({*train.item, *history.item}))


def to_matrix(pairs: pd.DataFrame) -> tuple[pd.Index, csr_matrix]:
    rows, users = pd.factorize(pairs.user, sort=True)
    entries = np.ones(len(pairs), np.float32), (rows, items.get_indexer(pairs.item))
    return users, csr_matrix(entries, shape=(len(users), len(items)))


test_users, seen = to_matrix(history)
# Asked for more items than there are, implicit would repeat the first one.
n = min(100, len(items))
with threadpool_limits(1, "blas"):
    model = AlternatingLeastSquares(factors=16, random_state=0)
    model.fit(to_matrix(train)[1], show_progress=False)
    # Without recalculate_user, implicit would use the factors of the train user in that row.
    best, scores = model.recommend(np.arange(len(test_users)), seen, N=n, recalculate_user=True)

# Write ids, never row or column numbers. implicit pads a short list with -1.
rows, places = np.nonzero(best >= 0)
lists = {"user": test_users[rows], "item": items[best[rows, places]], "score": scores[rows, places]}
output.parent.mkdir(parents=True, exist_ok=True)
pd.DataFrame(lists).to_csv(output, index=False)
