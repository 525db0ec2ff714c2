"""The reference of the lift is fitted without being asked for, but only where that is cheap."""

from spade_eval.core.lists import Lists
from spade_eval.core.split import Split
from spade_eval.errors import InputError
from spade_eval.models.base import Model

# Unasked, EASE inverts no larger a matrix, and scores no more pairs of a test user and an item.
UNASKED_SIDE, UNASKED_PAIRS = 10_000, 10**9


def unasked_lists(ease: Model, split: Split, depth: int) -> Lists | str:
    """EASE's lists, or the reason why there are none."""
    if min(split.train.shape) > UNASKED_SIDE or len(split.users) * len(split.items) > UNASKED_PAIRS:
        return "EASE is not fitted unasked on data of this size"
    try:
        return ease.lists_for(split, depth)
    except InputError:
        return "EASE does not fit in the free memory"
