"""The sign that one user id stands for many people, as when all guests share one."""

import re

import numpy as np
import pyarrow as pa

from spade_eval.runtime.messages import Message

PLACEHOLDER = r"(?i)-?0+|-1|9{4,}|guest|anon(ymous)?|unknown|undefined|none|null|nan"
TIMES_THE_NEXT = 1.5
TIMES_THE_MEDIAN = 20


def shared_id(users: pa.Array, lengths: np.ndarray, n_items: int) -> Message | None:
    """A warning, if one user has far more items than any other.

    Real logs have such users too. So this one must also hold most of the catalogue, or have an id
    that looks like a placeholder.
    """
    if len(lengths) < 2:
        return None
    top = int(lengths.argmax())
    most, user, next_most = int(lengths[top]), users[top].as_py(), np.delete(lengths, top).max()
    if most < TIMES_THE_NEXT * next_most or most < TIMES_THE_MEDIAN * np.median(lengths):
        return None
    if 2 * most <= n_items and not re.fullmatch(PLACEHOLDER, user):
        return None
    return Message(
        "shared-user-id",
        f"The user {user!r} has {most:,} of the {n_items:,} items, and no other user has more than "
        f"{next_most:,}. If this id stands for all guests, or for a robot, it makes unrelated "
        "items look similar, which distorts SPADE. Blank the id, and its rows are dropped.",
        user=user,
        items=most,
    )
