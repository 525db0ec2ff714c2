"""A control for SPADE: each user's test items, placed on another user's plane."""

from dataclasses import dataclass, replace

import numpy as np

from spade_eval.core.split import Split
from spade_eval.metrics.geometry import locate
from spade_eval.metrics.options import SpadeOptions


@dataclass(frozen=True)
class Swapped:
    """The plane of the next user in a random order, under SPADE's default options."""

    seed: int


def swapped_distance(split: Split, seed: int, has_plane: np.ndarray) -> np.ndarray:
    """A distance for each test pair. Users without a plane neither lend one nor get one."""
    lenders = _lenders(has_plane, seed)
    distance = locate(replace(split, history=split.history[lenders]), SpadeOptions()).distance
    borrows = lenders != np.arange(len(lenders))
    return np.where(np.repeat(borrows, np.diff(split.test.indptr)), distance, np.nan)


def _lenders(takes_part: np.ndarray, seed: int) -> np.ndarray:
    """For each user who takes part, the next one who does. The others get themselves."""
    lenders = np.arange(len(takes_part))
    order = np.random.default_rng([seed, 7]).permutation(len(takes_part))
    order = order[takes_part[order]]
    lenders[order] = np.roll(order, -1)
    return lenders
