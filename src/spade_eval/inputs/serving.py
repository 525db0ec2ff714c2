"""Lists for every user who has one, whether or not they are tested."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.core.ids import positions, union
from spade_eval.core.lists import Lists
from spade_eval.core.masks import Masks
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import Split
from spade_eval.inputs.files import Given
from spade_eval.inputs.lists import LIST_COLUMNS
from spade_eval.inputs.loading import lists_in
from spade_eval.inputs.reader import Inputs


def read_served(
    inputs: Inputs, source: Given, name: str, parts: Mapping[str, Pairs], masks: Masks, depth: int
) -> tuple[Split, Lists]:
    """A split of the listed users with no trace of test in it, not even in its catalogue."""
    table = inputs.table(source, f"the lists of {name}", LIST_COLUMNS)
    users, train = table.keep(~table.blank("user")).ids("user").ids, parts["train"]
    visible = parts.get("history", train)
    items = union(train.items.ids, visible.items.ids)
    history = visible.matrix(users, items)
    if visible is not train:
        # A user whom the history does not mention is served on their rows in train.
        others = train.select(positions(train.users.ids, visible.users.ids)[train.users.codes] < 0)
        history = history + others.matrix(users, items)
    known: pa.Array = union(*(pairs.users.ids for pairs in parts.values()))
    masks.require_known(known, items)
    nothing = csr_matrix(history.shape, dtype=np.float32)
    whole = train.matrix(train.users.ids, items)
    split = Split(users, items, whole, history, nothing, known, masks=masks)
    return split, lists_in(inputs, source, name, split, depth, only_one=True, table=table)[name]
