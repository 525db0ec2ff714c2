"""SPADE, NDCG and hit rate at one K, from the hits alone, which is quick for many lists."""

from dataclasses import dataclass

import numpy as np

from spade_eval.core.lists import Lists
from spade_eval.core.ndcg import discounts_to, ideal_dcg
from spade_eval.core.pairs import entry_of, row_numbers
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context

Values = dict[str, np.ndarray]
"""By metric, a value for each test user; NaN where they have none."""


@dataclass(frozen=True)
class Hits:
    """For each hit: its user's row, its place in the list, and its entry in the test matrix."""

    users: np.ndarray
    places: np.ndarray
    entries: np.ndarray

    def select(self, kept: np.ndarray) -> "Hits":
        return Hits(self.users[kept], self.places[kept], self.entries[kept])


def find_hits(split: Split, lists: Lists, k: int) -> Hits:
    """The hits in the top k, by user and then by rank."""
    entries = entry_of(split.test, np.arange(len(split.users))[:, None], lists.items[:, :k])
    users, places = np.nonzero(entries >= 0)
    return Hits(users, places, entries[users, places])


def values_of(
    context: Context, hits: Hits, k: int, spade: bool = True, relevant: np.ndarray | None = None
) -> Values:
    """`relevant` is each user's number of test items, where only some of them count."""
    relevant = np.diff(context.split.test.indptr) if relevant is None else relevant
    discounts, n_users = discounts_to(k), len(relevant)
    found = np.bincount(hits.users, minlength=n_users)
    gain = np.bincount(hits.users, discounts[hits.places], n_users)
    values = {"ndcg": gain / ideal_dcg(relevant, k), "hit_rate": (found > 0).astype(float)}
    if spade:
        total = np.bincount(hits.users, context.distance(context.options)[hits.entries], n_users)
        per = np.maximum(found, 1) if context.options.aggregate == "mean" else 1
        values["spade"] = np.where(context.has_plane(context.options), total / per, np.nan)
    return values


def expected_at_random(context: Context, k: int, spade: bool = True) -> Values:
    """The exact means over all uniform draws of k candidates."""
    split = context.split
    relevant, candidates = np.diff(split.test.indptr), candidates_of(split)
    length, share = np.minimum(candidates, k), relevant / candidates
    no_hit = np.ones(len(relevant))
    for drawn in range(k):
        no_hit *= 1 - relevant / np.maximum(candidates - drawn, relevant)
    values = {"ndcg": share * ideal_dcg(length, k) / ideal_dcg(relevant, k), "hit_rate": 1 - no_hit}
    if spade:
        # Every test item is as likely a hit as any other.
        mean = np.bincount(row_numbers(split.test), context.distance(context.options)) / relevant
        times = values["hit_rate"] if context.options.aggregate == "mean" else share * length
        values["spade"] = mean * times
    return values


def candidates_of(split: Split) -> np.ndarray:
    """How many items can be recommended to each test user."""
    mask = split.skipped.plus(split.history)
    twice = mask.pairs[:, mask.items].getnnz(axis=1)
    return len(split.items) - mask.pairs.getnnz(axis=1) - len(mask.items) + twice
