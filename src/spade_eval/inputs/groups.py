"""Groups of users that a user wants results for."""

import numpy as np
import pyarrow.compute as pc

from spade_eval.core.ids import positions, refuse_respelt, refuse_twins
from spade_eval.core.split import Split
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.files import Given
from spade_eval.inputs.nested import is_list, list_lengths
from spade_eval.inputs.reader import Inputs
from spade_eval.inputs.table import Request
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.messages import Message

MAX_GROUPS = 200


def import_groups(
    source: Given, split: Split, layout: Layout, notes: list[Message]
) -> dict[str, np.ndarray]:
    """For each group that holds a test user, flags over `split.users`. Adds to `notes`."""
    table = Inputs(layout).table(source, "groups", Request(("user", "group")))
    if is_list((cells := table.columns["group"]).type):
        table = table.take(np.repeat(np.arange(len(cells)), list_lengths(cells)), ["user"])
        table.columns["group"] = pc.list_flatten(cells)
    table = table.keep(~table.blank("group"))
    users, groups = table.ids("user"), table.ids("group")
    refuse_respelt("user", "test", split.users, table.name, users.ids)
    if (positions(users.ids, split.users) < 0).all():
        raise InputError(
            f"{table.name} puts no test user in a group: it has "
            f"{examples(users.ids[:4].to_pylist()) or 'no user'}; test has "
            f"{examples(split.users[:4].to_pylist())}"
        )
    rows = users.within(split.users)
    groups, rows = groups.select(rows >= 0), rows[rows >= 0]
    if len(groups.ids) > MAX_GROUPS:
        raise InputError(
            f"{table.name} has {len(groups.ids):,} groups, and the limit is {MAX_GROUPS}. "
            "Put the users in fewer, larger groups"
        )
    plain = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(groups.ids, "NFKD")))
    refuse_twins(f"{table.name} has one group", groups.ids, plain)
    flags = np.zeros((len(groups.ids), len(split.users)), bool)
    flags[groups.codes, rows] = True
    notes += table.account("groups")
    if left_out := int((~flags.any(axis=0)).sum()):
        notes.append(Message("users-in-no-group", "{} in no group").counting(left_out, "test user"))
    return dict(zip(groups.ids.to_pylist(), flags, strict=True))
