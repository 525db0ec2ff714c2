"""SPADE, NDCG and hit rate at one K, from the hits alone, which is quick for many lists."""

from dataclasses import dataclass

import numpy as np

from spade_eval.core.lists import Lists, new_items_of, sampled_rows
from spade_eval.core.ndcg import discounts_to, ideal_dcg
from spade_eval.core.pairs import entry_of, row_numbers
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.metrics.lookup import hits_in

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
    return Hits(*hits_in(split.test, lists.items[:, :k]))


def find_new_hits(split: Split, lists: Lists, k: int, rows: np.ndarray | None = None) -> Hits:
    """Those that are no repeats. With `rows`, the lists are of these users alone."""
    rows = np.arange(len(split.users)) if rows is None else rows
    entries = new_entries(split, rows, lists.items[:, :k])
    users, places = np.nonzero(entries >= 0)
    return Hits(rows[users], places, entries[users, places])


def new_entries(split: Split, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Each listed item's entry in the test matrix, or -1 for a miss or a repeat."""
    entries = entry_of(split.test, rows[:, None], items)
    return np.where(split.is_new[entries], entries, -1) if split.allows_repeats else entries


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
        new = hits.select(context.split.is_new[hits.entries])
        total = np.bincount(new.users, context.distance(context.options)[new.entries], n_users)
        found = np.bincount(new.users, minlength=n_users)
        per = np.maximum(found, 1) if context.options.aggregate == "mean" else 1
        values["spade"] = np.where(context.has_plane(context.options), total / per, np.nan)
    return values


def lift_values(context: Context, lists: Lists, k: int) -> Values:
    """What the lift sets against the curve: with repeats, the values of the top k new items.

    They then hold only for the users at `sampled_rows`.
    """
    split = context.split
    if not split.allows_repeats:
        return values_of(context, find_hits(split, lists, k), k)
    hits = find_new_hits(split, new_items_of(lists, split, k), k, sampled_rows(split, k))
    return values_of(context, hits, k, relevant=split.n_new)


def expected_at_random(context: Context, k: int, spade: bool = True) -> Values:
    """The exact means over all uniform draws of k candidates."""
    split = context.split
    relevant, candidates = np.diff(split.test.indptr), candidates_of(split)
    length, share = np.minimum(candidates, k), relevant / candidates

    def hit_rate(wanted: np.ndarray) -> np.ndarray:
        no_hit = np.ones(len(wanted))
        for drawn in range(k):
            no_hit *= 1 - wanted / np.maximum(candidates - drawn, np.maximum(wanted, 1))
        return 1 - no_hit

    values = {"ndcg": share * ideal_dcg(length, k) / ideal_dcg(relevant, k)}
    values["hit_rate"] = hit_rate(relevant)
    if spade:
        # Every new test item is as likely a hit as any other.
        new, distances = split.n_new, context.distance(context.options) * split.is_new
        mean = np.bincount(row_numbers(split.test), distances) / np.maximum(new, 1)
        is_mean = context.options.aggregate == "mean"
        values["spade"] = mean * (hit_rate(new) if is_mean else new / candidates * length)
    return values


def candidates_of(split: Split) -> np.ndarray:
    """How many items can be recommended to each test user."""
    mask = split.skipped if split.allows_repeats else split.skipped.plus(split.history)
    twice = mask.pairs[:, mask.items].getnnz(axis=1)
    return len(split.items) - mask.pairs.getnnz(axis=1) - len(mask.items) + twice
