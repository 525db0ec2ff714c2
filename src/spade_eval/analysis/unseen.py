"""Leads that rest on items unseen in train.

Without a catalogue, the only such items that we know are those that test users took. A model that
is limited to them has been told part of test, and its hits on them lie far from every front.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from spade_eval.analysis.curve import AXES, Curve, draw_curves
from spade_eval.analysis.hits import Values, find_hits, lift_values
from spade_eval.analysis.lift import lift_table
from spade_eval.analysis.model_lift import model_lift_table
from spade_eval.analysis.per_user import PerUserValues
from spade_eval.analysis.resampling import BySeed
from spade_eval.analysis.summary import ABOVE, AHEAD, NEEDS_CATALOGUE, NEEDS_TIMES, Summary
from spade_eval.core.lists import Lists, new_items_of, sampled_rows
from spade_eval.core.masks import Mask
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.models.reference import Reference


@dataclass(frozen=True)
class SeenOnly:
    """By algorithm, what is left without the unseen items. Only for those with a hit on one."""

    values: dict[str, Values] = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)


def seen_only(
    context: Context, lists: Mapping[str, Lists], models: Sequence[Reference], k: int
) -> SeenOnly:
    split = context.split
    if split.masks.catalogue is not None or split.item_counts[split.test.indices].all():
        return SeenOnly()
    values = {
        name: lift_values(context, rest, k)
        for name, one in lists.items()
        if (rest := _top_without_unseen(split, one, k))
    }
    deep = [
        replace(one, lists=rest)
        for one in models
        if (rest := _without_unseen(split, one.lists, one.rows))
    ]
    curves = draw_curves(context, deep, k) if deep else ()
    return SeenOnly(values, {curve.name: replace(curve, lists={}) for curve in curves})


def _top_without_unseen(split: Split, lists: Lists, k: int) -> Lists | None:
    if not split.allows_repeats:
        return _without_unseen(split, lists)
    new = new_items_of(lists, split, k)
    rest = _without_unseen(split, new, sampled_rows(split, k))
    return rest and replace(lists, deep=rest)


def _without_unseen(split: Split, lists: Lists, rows: np.ndarray | None = None) -> Lists | None:
    """None if the lists, which are of the users at `rows`, have no hit on such an item."""
    tested = split if rows is None else split.of(rows)
    hits = find_hits(tested, lists, lists.items.shape[1])
    if split.item_counts[tested.test.indices[hits.entries]].all():
        return None
    counts = np.append(split.item_counts, np.zeros(len(lists.unknown_ids)))
    return lists.without(Mask(csr_matrix(tested.test.shape), np.flatnonzero(counts == 0)))


def without_unseen_leads(
    summary: Summary,
    per_user: PerUserValues,
    reference: Sequence[Curve],
    models: Mapping[str, Sequence[Curve]],
    seeds: Sequence[SeenOnly],
) -> Summary:
    """A model stays above only if it is above without these items too. No value changes."""
    values: dict[str, dict[str, BySeed]] = {
        name: {
            m: [
                seed.values.get(name, {}).get(m, old)
                for seed, old in zip(seeds, own[m], strict=True)
            ]
            for m in own.keys() & AXES
        }
        for name, own in per_user.values.items()
        if any(name in seed.values for seed in seeds)
    }
    if values:
        again = lift_table(replace(per_user, values=values), reference)
        summary = replace(summary, lift=_confirmed(summary.lift, again))
    curves = {
        name: [seed.curves.get(name, old) for seed, old in zip(seeds, own, strict=True)]
        for name, own in models.items()
        if any(name in seed.curves for seed in seeds)
    }
    again = model_lift_table(per_user.panel, reference, curves)
    return replace(summary, model_lift=_confirmed(summary.model_lift, again))


def _confirmed(table: pd.DataFrame, again: pd.DataFrame) -> pd.DataFrame:
    if again.empty:
        return table
    leads = [ABOVE, AHEAD, NEEDS_TIMES]
    fallen = again.algorithm[~again.verdict.isin(leads)]
    rests_on_unseen = table.verdict.isin(leads) & table.algorithm.isin(fallen)
    return table.assign(verdict=table.verdict.mask(rests_on_unseen, NEEDS_CATALOGUE))
