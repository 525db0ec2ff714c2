"""A generated split that is large enough for tests of significance, with models' lists."""

from functools import cache

import pandas as pd
import pyarrow as pa

from spade_eval.core.ids import encode
from spade_eval.core.lists import lists_table
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split
from spade_eval.core.store import pair_tables
from spade_eval.datasets.formats.generated import Generator
from spade_eval.datasets.protocols import split_users
from spade_eval.models.build import build_model
from spade_eval.models.registry import MODELS


@cache
def parts(seed=1):
    log = pa.concat_tables(Generator(users=1000, items=400, mean_length=30).interactions())
    return split_users(Pairs(encode(log["user"]), encode(log["item"])), seed)


@cache
def split(seed=1):
    return build_split(**parts(seed))


@cache
def lists(model, k=10, seed=1):
    return build_model(seed, MODELS[model]).lists_for(split(seed), k)


def frames():
    """train, history and test, as arguments of `evaluate`."""
    return {name: pa.concat_tables(pair_tables(one)).to_pandas() for name, one in parts().items()}


def frame_of(ranked):
    return lists_table(ranked, split()).to_pandas()


def recs(*models, k=10):
    return {model: frame_of(lists(model, k)) for model in models}


def halves():
    """The test users in two groups."""
    users = split().users.to_pylist()
    return pd.DataFrame({"user": users, "group": ["odd" if int(u) % 2 else "even" for u in users]})
