"""A control for SPADE: each user's test items, placed on another user's plane."""

from dataclasses import dataclass, replace

import numpy as np

from spade_eval.core.split import Split
from spade_eval.metrics.geometry import Geometry, locate
from spade_eval.metrics.options import SpadeOptions


@dataclass(frozen=True)
class Swapped:
    """The plane of the next user in a random order, under SPADE's default options."""

    seed: int


def locate_swapped(split: Split, seed: int, has_plane: np.ndarray, rows: slice) -> Geometry:
    """Place the test items of the users in `rows`. `has_plane` has a flag for each of them.

    Users without a plane neither lend one nor borrow one, and their items have no place.
    """
    # Outside `rows`, assume that a user has a plane if a history item is in train. That nearly
    # always holds; where it does not, all users' planes are computed.
    takes_part = split.history @ (split.item_counts > 0) > 0
    takes_part[rows] = has_plane
    geometry, is_complete = _borrow(split, _lenders(takes_part, seed), rows)
    if not is_complete:
        takes_part = np.isfinite(locate(split, SpadeOptions()).distance[split.test.indptr[:-1]])
        geometry, _ = _borrow(split, _lenders(takes_part, seed), rows)
    return geometry


def _borrow(split: Split, lenders: np.ndarray, rows: slice) -> tuple[Geometry, bool]:
    """The places, and whether every lender had a plane."""
    lent = locate(replace(split, history=split.history[lenders]), SpadeOptions(), rows=rows)
    borrows = np.repeat(
        (lenders != np.arange(len(lenders)))[rows], np.diff(split.test.indptr)[rows]
    )
    similarity, distance = np.where(borrows, [lent.similarity, lent.distance], np.nan)
    is_complete = bool(np.isfinite(distance[borrows]).all())
    return Geometry(lent.popularity, similarity, distance), is_complete


def _lenders(takes_part: np.ndarray, seed: int) -> np.ndarray:
    """For each user who takes part, the next one who does. The others get themselves."""
    lenders = np.arange(len(takes_part))
    order = np.random.default_rng([seed, 7]).permutation(len(takes_part))
    order = order[takes_part[order]]
    lenders[order] = np.roll(order, -1)
    return lenders
