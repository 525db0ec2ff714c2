"""Small inputs, written as {user: items}. A string of items is one item per letter."""

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from spade_eval import evaluate
from spade_eval.core.ids import encode
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split

EXAMPLE = {"u1": "abc", "u2": "abd", "u3": "acd", "u4": "ab"}
EXAMPLE |= {"u5": "cde", "u6": "ae", "u7": "def", "u8": "abf"}


def frame(by_user):
    rows = [(user, item) for user, items in by_user.items() for item in items]
    return pd.DataFrame(rows, columns=["user", "item"])


def ranked(by_user):
    table = frame(by_user)
    return table.assign(rank=table.groupby("user").cumcount() + 1)


def pairs(by_user):
    table = frame(by_user)
    return Pairs(*(encode(pa.chunked_array([list(table[c])], pa.string())) for c in table))


def as_sets(found):
    users, items = (c.ids.take(c.codes).to_pylist() for c in (found.users, found.items))
    sets = {}
    for user, item in zip(users, items, strict=True):
        sets.setdefault(user, set()).add(item)
    return sets


def split(train, history, test):
    return build_split(pairs(train), pairs(history), pairs(test))


def score(test, lists, train=EXAMPLE, history=None, **options):
    """Evaluate one algorithm, named `m`."""
    recs = {"m": ranked(lists) if isinstance(lists, dict) else lists}
    tables = {"train": frame(train), "history": frame(history or {}), "test": frame(test)}
    return evaluate(**tables, recs=recs, **options)


def random_matrix(users, items, density, seed=0):
    rng = np.random.default_rng(seed)
    chance = density * np.linspace(2, 0.1, items)
    return csr_matrix((rng.random((users, items)) < chance).astype(np.float32))


@st.composite
def worlds(draw, items="abcdefghi"):
    """Train, history, test and lists, with empty histories, short lists and unseen items."""
    some = st.lists(st.sampled_from(items), unique=True, min_size=1, max_size=6)
    train = {f"t{i}": own for i, own in enumerate(draw(st.lists(some, min_size=1, max_size=9)))}
    history, test = {}, {}
    for user in range(draw(st.integers(1, 4))):
        own = draw(some)
        cut = draw(st.integers(0, len(own) - 1))
        history[f"v{user}"], test[f"v{user}"] = own[:cut], own[cut:]
    catalogue = sorted({i for part in (train, history, test) for own in part.values() for i in own})
    lists = {}
    for user in test:
        order = draw(st.permutations([item for item in catalogue if item not in history[user]]))
        lists[user] = order[: draw(st.integers(int(user == "v0"), 6))]
    return train, history, test, lists
