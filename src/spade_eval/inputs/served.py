"""The lists of all users who are to be served, whether or not they are tested."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.ids import positions, refuse_respelt, union
from spade_eval.core.lists import Lists
from spade_eval.core.masks import Masks
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import Split, with_catalogue
from spade_eval.inputs.files import Given
from spade_eval.inputs.lists import LIST_COLUMNS
from spade_eval.inputs.loading import lists_in
from spade_eval.inputs.reader import Inputs


def read_served(
    inputs: Inputs,
    source: Given,
    parts: Mapping[str, Pairs],
    masks: Masks,
    depth: int,
    repeats: bool,
) -> tuple[Split, Lists]:
    """A split with no trace of test, and its users' lists. Without test, all may be new users."""
    table = inputs.table(source, "the lists of recs", LIST_COLUMNS)
    users, train = table.keep(~table.blank("user")).ids("user").ids, parts["train"]
    visible = parts.get("history", train)
    items = union(train.items.ids, visible.items.ids)
    history = visible.matrix(users, items)
    if visible is not train:
        # A user whom the history does not mention is served on their rows in train.
        others = train.select(positions(train.users.ids, visible.users.ids)[train.users.codes] < 0)
        history = history + others.matrix(users, items)
    known = union(*(pairs.users.ids for pairs in parts.values()))
    if "test" not in parts:
        refuse_respelt("user", table.name, users, "the split", known)
        known = union(known, users)
    nothing = csr_matrix(history.shape, dtype=np.float32)
    whole = train.matrix(train.users.ids, items)
    split = with_catalogue(Split(users, items, whole, history, nothing, known, masks=masks))
    split = replace(split, repeats=split.test if repeats else None)
    masks.require_known(known, split.items)
    return split, lists_in(inputs, source, "recs", split, depth, only_one=True, table=table)["recs"]
