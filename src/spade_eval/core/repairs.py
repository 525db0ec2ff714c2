"""The repairs that can decide a gate's verdict, and the split with each of them undone.

History items and excluded items are removed from a user's lists. In service they take up places.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.sparse import vstack

from spade_eval.core.ids import positions
from spade_eval.core.split import Split

REPEATS, EXCLUDED = "repeats", "excluded"
NEGLIGIBLE_SHARE = 0.01


def without_repairs(split: Split) -> dict[str, Split]:
    """By repair, for those that are made on this split."""
    masks, found = split.masks, {}
    if restored := _with_repeats(split):
        found[REPEATS] = restored
    if masks.excluded_pairs is not None or masks.excluded_items is not None:
        # Excluded pairs are not in test, so an item that stays in its list is a miss.
        kept = replace(masks, excluded_pairs=None, excluded_items=None)
        found[EXCLUDED] = replace(split, masks=kept)
    return found


def _with_repeats(split: Split) -> Split | None:
    """The users who had nothing else in test come last, so that all others keep their rows."""
    if (pairs := split.masks.repeats) is None:
        return None
    excluded = split.masks.excluded(pairs.users.ids, pairs.items.ids)
    pairs = pairs.select(~excluded.holds(pairs.users.codes, pairs.items.codes))
    if len(pairs) <= NEGLIGIBLE_SHARE * (len(pairs) + split.test.nnz):
        return None
    more = pairs.users.ids.filter(pa.array(positions(pairs.users.ids, split.users) < 0))
    users = pa.concat_arrays([split.users, more])
    repeats, test = pairs.matrix(users, split.items), split.test.copy()
    test.resize(repeats.shape)
    # They can have no new hit, so the items that they took again will do as their history.
    history = vstack([split.history, repeats[np.arange(len(split.users), len(users))]], "csr")
    whole = replace(split, users=users, history=history, test=test + repeats, repeats=repeats)
    return replace(whole, times=None, counts=None)
