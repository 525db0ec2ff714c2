"""A model's curve: what the planner makes of its deep lists, at every price."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.analysis.hits import Hits, Values, candidates_of, new_entries, values_of
from spade_eval.analysis.planner import PRICES, choose_top_k, describe, fit_hit_model
from spade_eval.analysis.summary import OWN_ORDER
from spade_eval.core.lists import Lists, at_places, lift_rows
from spade_eval.core.ndcg import ideal_dcg
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.metrics.geometry import Geometry
from spade_eval.models.popularity import Popularity
from spade_eval.models.reference import Reference
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.limits import LEAST_DEPTH, MOST_PAIRS
from spade_eval.runtime.messages import Message
from spade_eval.runtime.parallel import blocks

AXES = ("ndcg", "spade")
PAIRS_PER_PASS = 4 * MOST_PAIRS
"""The four lists of an envelope fit into one."""


@dataclass(frozen=True)
class Curve:
    """One seed's points, each with every user's NDCG and SPADE."""

    name: str
    settings: Mapping[str, Any]
    rows: np.ndarray
    """The test users that both metrics average over: the reference's, where SPADE is defined."""
    points: dict[str, Values]
    lists: dict[str, Lists] = field(default_factory=dict)
    """Each point's top K for the users at `rows`. They are not kept in the diagnostics."""
    time_aware: Sequence[str] = ()
    """The further lists whose points make a reference's curve an envelope."""
    needs_times: bool = False
    """Whether any use of time may beat this reference, so that nothing is called above it."""
    is_retuned: bool = False
    """Whether the test users chose other settings for this reference than validation did."""

    def within(self, rows: np.ndarray) -> "Curve":
        """For only some of the test users, who are numbered anew."""
        kept = np.isin(self.rows, rows)
        points = {name: {m: own[m][kept] for m in own} for name, own in self.points.items()}
        return replace(self, rows=np.searchsorted(rows, self.rows[kept]), points=points, lists={})


def envelope(plain: Curve, others: Sequence[Curve]) -> Curve:
    """The curve through all their points together."""
    points = {f"{one.name}, {name}": own for one in others for name, own in one.points.items()}
    return replace(plain, points=plain.points | points, time_aware=[one.name for one in others])


def short_lists(split: Split, reference: Reference, k: int) -> int:
    """How many of the reference's lists are too short, although more items could be listed."""
    lengths = (reference.lists.items >= 0).sum(axis=1)
    candidates = candidates_of(split.without_repeats())[reference.rows]
    return int((lengths < np.minimum(LEAST_DEPTH * k, candidates)).sum())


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


def draw_curves(context: Context, models: Sequence[Reference], k: int) -> Iterator[Curve]:
    """The curves of models that rank for the same users. Several share a pass over train."""
    split, rows = context.split, models[0].rows
    per_pass = max(PAIRS_PER_PASS // max(models[0].lists.items.size, 1), 1)
    for some in blocks(len(models), per_pass):
        lists = [model.lists for model in models[some]]
        if split.masks.not_liked is not None:
            lists = [deep.without(split.skipped.of(rows)) for deep in lists]
        lists = [_filled_up(split, rows, deep) for deep in lists]
        places = context.place_all(rows, [deep.items for deep in lists])
        for model, deep, placed in zip(models[some], lists, places, strict=True):
            kept = context.has_plane(context.options)[rows]
            on_planes = replace(model, rows=rows[kept], lists=deep.of(kept))
            yield _planned(context, on_planes, placed.of(kept), k)


def _planned(context: Context, model: Reference, placed: Geometry, k: int) -> Curve:
    """The chances of a hit are fitted on the test users themselves, alike for every model."""
    split, rows, deep = context.split, model.rows, model.lists
    entries = new_entries(split, rows, deep.items)
    own_order = np.broadcast_to(np.arange(k), (len(rows), k))
    chosen = {OWN_ORDER: own_order} | {f"price {price:g}": own_order for price in PRICES}
    if (hits := entries >= 0).any():
        candidates = describe(deep, placed, np.diff(split.history.indptr)[rows])
        chances = fit_hit_model(candidates, hits).chances(candidates)
        unit = placed.distance[hits].mean() / ideal_dcg(split.n_new[rows], k)
        summed = context.options.aggregate == "sum"
        for price in PRICES:
            chosen[f"price {price:g}"] = choose_top_k(
                chances, candidates.distance, price * unit, k, summed
            )
    points = {}
    for name, places in chosen.items():
        top = at_places(entries, places)
        users, ranks = np.nonzero(top >= 0)
        values = values_of(
            context, Hits(rows[users], ranks, top[users, ranks]), k, relevant=split.n_new
        )
        points[name] = {metric: values[metric][rows] for metric in AXES}
    lists = {name: deep.at(places) for name, places in chosen.items()}
    return Curve(model.name, model.settings, rows, points, lists)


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
    skipped = split.without_repeats().skipped.of(rows[short]).plus(listed)
    popular, _ = Popularity().fit(split.train).recommend(split.history[rows[short]], depth, skipped)
    later = np.arange(depth) - (items[short] >= 0).sum(axis=1, keepdims=True)
    items[short] = np.where(later < 0, items[short], at_places(popular, later))
    return replace(deep, items=items)


def notes_on(split: Split, reference: Reference, models: list[Reference], k: int) -> list[Message]:
    """`models` are those whose lists may have been cut, which lowers their curves."""
    notes, text = [], f"{{}} shorter than {LEAST_DEPTH * k}, filled up with popular items"
    if short := short_lists(split, reference, k):
        notes.append(
            Message("reference-lists-filled", f"reference: {text}").counting(short, "list")
        )
    for model in models:
        if short := short_lists(split, model, k):
            note = Message("curve-lists-filled", f"{text} for its curve").counting(short, "list")
            notes.append(note.prefixed(algorithm=model.name))
    if len(reference.rows) < len(lift_rows(split)):
        note = Message("lift-on-sample", "the lift is measured on a sample of {}")
        notes.append(note.counting(len(reference.rows), "test user"))
    return notes
