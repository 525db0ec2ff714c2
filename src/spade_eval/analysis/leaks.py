"""Signs that lists were made with knowledge of the test items."""

from collections.abc import Mapping

import numpy as np

from spade_eval.analysis.hits import candidates_of, find_hits
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import entry_of
from spade_eval.core.split import Split
from spade_eval.models.userknn import UserKNN
from spade_eval.runtime.messages import Message

PROBED_USERS, OBVIOUS_ITEMS, ENOUGH_HELD_OUT = 1_000, 10, 20
# Among sampled candidates, an item that is not held out can be listed only if it was drawn.
SAMPLED_RECALL, SAMPLED_RATIO = 0.4, 5
MOST_DISPERSION = 1.25


def find_leaks(split: Split, lists: Mapping[str, Lists]) -> dict[str, Message]:
    """For each model that looks broken, the evidence and its likely cause."""
    leaks, accurate = {}, {}
    for name, one in lists.items():
        found = np.bincount(find_hits(split, one, one.items.shape[1]).users, None, len(split.users))
        if warning := _only_test_pairs(split, one, found):
            leaks[name] = warning
        elif (found > 0).sum() >= max(ENOUGH_HELD_OUT, SAMPLED_RECALL / 2 * _served(one).sum()):
            accurate[name] = one
    return leaks | (_sampled_candidates(split, accurate) if accurate else {})


def _served(lists: Lists) -> np.ndarray:
    return lists.items[:, 0] >= 0


def _only_test_pairs(split: Split, lists: Lists, found: np.ndarray) -> Message | None:
    lengths, depth = (lists.items >= 0).sum(axis=1), lists.items.shape[1]
    relevant, served = np.diff(split.test.indptr), _served(lists)
    telling = served & (relevant < candidates_of(split))
    cause = (
        "It looks as if only the test pairs were scored, which makes any scores look accurate. "
        "Rank all items for each user."
    )
    listed = lengths[telling].sum()
    # A few users can all have a hit at the top by merit.
    if listed > (3 if depth > 1 else ENOUGH_HELD_OUT) and found[telling].sum() >= 0.99 * listed:
        text = f"Its lists hold next to nothing but test items. {cause}"
        return Message("only-test-items", text, share=found[telling].sum() / listed)
    # Test rows that are no positives, such as low ratings, are misses. The lists still end early.
    ended = telling & (lengths < np.minimum(depth, candidates_of(split)))
    complete = (found == relevant)[ended]
    if len(complete) >= ENOUGH_HELD_OUT and complete.mean() >= 0.95:
        text = f"Its lists end early, and yet hold all of a user's test items. {cause}"
        return Message("short-lists-hold-all-test-items", text, share=complete.mean())
    return None


def _sampled_candidates(split: Split, lists: Mapping[str, Lists]) -> dict[str, Message]:
    """An honest model lists obvious items whether they are held out or not: it cannot know."""
    rows = np.sort(np.random.default_rng(0).permutation(len(split.users))[:PROBED_USERS])
    obvious, _ = UserKNN().fit(split.train).recommend(split.history[rows], OBVIOUS_ITEMS)
    held_out = entry_of(split.test, rows[:, None], obvious) >= 0
    # Where data are sparse, most of the others are rare items, which no good model lists.
    counts = split.item_counts[obvious]
    comparable = ~held_out & (counts >= np.median(counts[held_out] if held_out.any() else 0))
    leaks = {}
    for name, one in lists.items():
        counted = (obvious >= 0) & _served(one)[rows, None]
        listed = (obvious[:, :, None] == one.items[rows][:, None, :]).any(axis=2)
        hits, others = listed[counted & held_out], listed[counted & comparable]
        if min(len(hits), len(others)) < ENOUGH_HELD_OUT:
            continue
        if hits.mean() >= max(SAMPLED_RECALL, SAMPLED_RATIO * others.mean()):
            leaks[name] = Message(
                "sampled-candidates",
                f"Of the items that similar users suggest, it lists {hits.mean():.0%} of those "
                f"that are test items and {others.mean():.0%} of the popular others. It looks as "
                "if each user's test items were ranked among a sample of the items, or leaked "
                "into the model, which inflates every metric that counts hits. Rank all items for "
                "each user.",
                test_share=hits.mean(),
                other_share=others.mean(),
            )
    return leaks


def is_split_at_random(split: Split) -> bool:
    """Whether each item is in test about as often as when test pairs are drawn at random.

    The mean squared z-score is then 1. A split by time puts some items there far more often.
    One test item for each user is usually their last, and is too little to show otherwise.
    """
    split = split.without_repeats()
    if (tested := split.test.getnnz(axis=1)).max() <= 1:
        return False
    chance = tested / np.maximum(tested + split.history.getnnz(axis=1), 1)
    mean, variance = (
        own @ split.test + own @ split.history for own in (chance, chance * (1 - chance))
    )
    varies = variance > 0
    squares = (split.test.getnnz(axis=0) - mean)[varies] ** 2 / variance[varies]
    return bool(varies.any() and squares.mean() < MOST_DISPERSION)
