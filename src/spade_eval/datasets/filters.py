"""The k-core and the user cap."""

import numpy as np

from spade_eval.core.ids import union
from spade_eval.core.pairs import Pairs
from spade_eval.runtime.errors import InputError


def k_core(pairs: Pairs, k: int) -> Pairs:
    """The largest part of distinct `pairs` in which every user and item has k or more."""
    core = pairs
    while len(core):
        enough_items = np.bincount(core.users.codes) >= k
        enough_users = np.bincount(core.items.codes) >= k
        if enough_items.all() and enough_users.all():
            return core
        core = core.select(enough_items[core.users.codes] & enough_users[core.items.codes])
    size = pairs.size()
    raise InputError(
        f"the {k}-core of {size['interactions']:,} interactions ({size['users']:,} users, "
        f"{size['items']:,} items) is empty. Lower the data set's `core` or `threshold`"
    )


def draw_users(
    parts: dict[str, Pairs], max_users: int | None, share: float, seed: int
) -> dict[str, Pairs]:
    """Keep the same random users in every part: `share` of at most `max_users`."""
    users = union(*(pairs.users.ids for pairs in parts.values()))
    wanted = round(share * min(len(users), max_users or len(users)))
    if wanted == len(users):
        return parts
    drawn = np.random.default_rng([seed, 1]).permutation(len(users)) < wanted
    return {name: pairs.select(drawn[pairs.users.within(users)]) for name, pairs in parts.items()}
