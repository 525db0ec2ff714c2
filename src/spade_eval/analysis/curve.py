"""The reference curve: what the planner makes of the reference's lists, at every price."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.analysis.hits import Hits, Values, candidates_of, values_of
from spade_eval.analysis.planner import PRICES, choose_top_k, describe, fit_hit_model
from spade_eval.core.lists import Lists, at_places
from spade_eval.core.ndcg import ideal_dcg
from spade_eval.core.pairs import entry_of
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.models.popularity import Popularity
from spade_eval.models.reference import Reference
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.limits import LEAST_DEPTH
from spade_eval.runtime.messages import Message

AXES = ("ndcg", "spade")


@dataclass(frozen=True)
class Curve:
    """One seed's points, each with every user's NDCG and SPADE."""

    reference: str
    settings: Mapping[str, Any]
    rows: np.ndarray
    """The test users that both metrics average over: the reference's, where SPADE is defined."""
    points: dict[str, Values]
    notes: list[Message]

    def within(self, rows: np.ndarray) -> "Curve":
        """For only some of the test users, who are numbered anew."""
        kept = np.isin(self.rows, rows)
        points = {name: {m: own[m][kept] for m in AXES} for name, own in self.points.items()}
        return replace(self, rows=np.searchsorted(rows, self.rows[kept]), points=points)


def short_lists(split: Split, reference: Reference, k: int) -> int:
    """How many of the reference's lists are too short, although more items could be listed."""
    lengths = (reference.lists.items >= 0).sum(axis=1)
    return int((lengths < np.minimum(LEAST_DEPTH * k, candidates_of(split)[reference.rows])).sum())


def is_deep_enough(split: Split, reference: Reference, k: int) -> bool:
    """Short lists lower the curve, and so flatter every model. A minority may be short."""
    return 2 * short_lists(split, reference, k) <= len(reference.rows)


def require_depth(split: Split, reference: Reference, k: int) -> Reference:
    """For lists from outside. Those of a built-in model may be short, for lack of scores."""
    if not is_deep_enough(split, reference, k):
        raise InputError(
            f"the lift at K = {k} needs the reference's top {LEAST_DEPTH * k} outside each "
            f"history, but {short_lists(split, reference, k):,} of its {len(reference.rows):,} "
            "lists are shorter. Give deeper lists, lower the table's K, or choose another reference"
        )
    return reference


def draw_curve(context: Context, reference: Reference, k: int) -> Curve:
    """The chances of a hit are fitted on the test users themselves, which favours the reference."""
    split, rows, deep = context.split, reference.rows, reference.lists
    if split.masks.not_liked is not None:
        deep = deep.without(split.skipped.of(rows))
    deep = _filled_up(split, rows, deep)
    placed = context.place(rows, deep.items)
    kept = context.has_plane(context.options)[rows]
    rows, deep, placed = rows[kept], deep.of(kept), placed.of(kept)
    entries = entry_of(split.test, rows[:, None], deep.items)
    own_order = np.broadcast_to(np.arange(k), (len(rows), k))
    chosen = {"own order": own_order} | {f"price {price:g}": own_order for price in PRICES}
    if (hits := entries >= 0).any():
        candidates = describe(deep, placed, np.diff(split.history.indptr)[rows])
        chances = fit_hit_model(candidates, hits).chances(candidates)
        unit = placed.distance[hits].mean() / ideal_dcg(np.diff(split.test.indptr)[rows], k)
        summed = context.options.aggregate == "sum"
        for price in PRICES:
            chosen[f"price {price:g}"] = choose_top_k(
                chances, candidates.distance, price * unit, k, summed
            )
    points = {}
    for name, places in chosen.items():
        top = at_places(entries, places)
        users, ranks = np.nonzero(top >= 0)
        values = values_of(context, Hits(rows[users], ranks, top[users, ranks]), k)
        points[name] = {metric: values[metric][rows] for metric in AXES}
    return Curve(reference.name, reference.settings, rows, points, _notes(split, reference, k))


def _filled_up(split: Split, rows: np.ndarray, deep: Lists) -> Lists:
    """Short lists go on with the most popular items, as a model in service would."""
    items, depth = deep.items.copy(), deep.items.shape[1]
    if not len(short := np.flatnonzero(items[:, -1] < 0)):
        return deep
    users, places = np.nonzero((items[short] >= 0) & (items[short] < len(split.items)))
    shape = len(short), len(split.items)
    listed = csr_matrix(
        (np.ones(len(users), np.float32), (users, items[short[users], places])), shape
    )
    skipped = split.skipped.of(rows[short]).plus(listed)
    popular, _ = Popularity().fit(split.train).recommend(split.history[rows[short]], depth, skipped)
    later = np.arange(depth) - (items[short] >= 0).sum(axis=1, keepdims=True)
    items[short] = np.where(later < 0, items[short], at_places(popular, later))
    return replace(deep, items=items)


def _notes(split: Split, reference: Reference, k: int) -> list[Message]:
    notes = []
    if short := short_lists(split, reference, k):
        text = f"reference: {{}} shorter than {LEAST_DEPTH * k}, filled up with popular items"
        notes.append(Message("reference-lists-filled", text).counting(short, "list"))
    if len(reference.rows) < np.count_nonzero(np.diff(split.history.indptr)):
        note = Message("lift-on-sample", "the lift is measured on a sample of {}")
        notes.append(note.counting(len(reference.rows), "test user"))
    return notes
