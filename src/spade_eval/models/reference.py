"""The reference: the strong model whose re-ranked lists draw the curve of the lift.

Given times, the default one adds simple uses of them, and draws the envelope of all.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, diags

from spade_eval.core.lists import Lists, new_items_of, sampled_rows
from spade_eval.core.pairs import row_numbers
from spade_eval.core.split import Split
from spade_eval.core.times import Times, later_counts
from spade_eval.models.build import build_model
from spade_eval.models.ranking import top_k, top_k_of_product
from spade_eval.models.recent_popularity import RecentPopularity
from spade_eval.models.registry import MODELS, TUNED, Spec, default_grid
from spade_eval.models.tuning import tune, validation_of
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.limits import MOST_USERS, free_memory, reference_depth
from spade_eval.runtime.parallel import BLOCK_CELLS, limit_libraries, map_blocks
from spade_eval.runtime.progress import step

HALF_LIFE_IN_ITEMS, LATEST_SHARE = 2, 0.05
LEAST_WEIGHT = 1e-9
"""Older items are dropped, which is quicker and changes next to nothing in a float32 score."""
# EASE is the reference while it inverts no larger a matrix, and scores no more pairs.
EASE_SIDE, EASE_PAIRS = 10_000, 10**9
Divide = Callable[[Split, int], Split]
"""From a split and a seed to the validation split."""


def time_aware_lists(model: Any, split: Split, depth: int) -> dict[str, Lists]:
    """By name, further lists from a fitted EASE or capped SLIM. There are none without times."""
    if (times := split.times) is None or not len(split.users):
        return {}
    lists = {"with recency": _ranked(model, split, by_recency(times.history), depth)}
    if not times.is_order:
        lists["with trend"] = _ranked(model, split, split.history, depth, trend(split, times))
        lists["recent bestsellers"] = RecentPopularity().lists_for(split, depth)
    return lists


def by_recency(history: csr_matrix) -> csr_matrix:
    """From the times of a history to its weights. Items of the same time weigh the same."""
    weights = history.copy()
    weights.data = 0.5 ** (later_counts(row_numbers(history), history.data) / HALF_LIFE_IN_ITEMS)
    weights.data[weights.data < LEAST_WEIGHT] = 0
    weights.eliminate_zeros()
    return weights


def trend(split: Split, times: Times) -> np.ndarray:
    """Each item's number of latest pairs, over the number that steady sales would give."""
    latest = times.train.indices[times.later_share < LATEST_SHARE]
    return (np.bincount(latest, None, len(split.items)) + 1) / (
        LATEST_SHARE * split.item_counts + 1
    )


def _ranked(
    model: Any, split: Split, history: csr_matrix, depth: int, factors: np.ndarray | None = None
) -> Lists:
    """`history` may hold weights, and `factors` multiply each item's positive scores."""
    mask = split.skipped.plus(split.history)
    if model.positive_only:  # the sparse reference
        weights = model.weights if factors is None else model.weights @ diags(factors)
        return Lists(*top_k_of_product(history, weights, mask, depth), is_complete=True)

    def rank(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        scores = model.score(history[rows])
        if factors is not None:
            np.multiply(scores, factors, out=scores, where=scores > 0)
        return top_k(scores, mask.of(rows), depth)

    with limit_libraries(1):
        parts = map_blocks(rank, history.shape[0], BLOCK_CELLS // model.n_items, "ranking")
    items, scores = map(np.vstack, zip(*parts, strict=True))
    return Lists(items, scores, is_complete=True)


@dataclass(frozen=True)
class Reference:
    name: str
    """An algorithm's name, or a description."""
    rows: np.ndarray
    lists: Lists
    """Deep lists for the test users at `rows`."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_default: bool = False
    time_aware: Mapping[str, Lists] = field(default_factory=dict)
    """By name, the further lists of the envelope. Only the default has them, given times."""


def reference_from(
    name: str, lists: Lists, split: Split, k: int, settings: Mapping[str, Any] | None = None
) -> Reference:
    """From lists for all the test users, or for the sample alone."""
    deep = new_items_of(lists, split, k).top(reference_depth(k))
    return Reference(name, sampled_rows(split, k), deep, settings or {})


def default_reference(split: Split, is_ease_fitted: bool = False) -> str:
    """The strongest built-in model that suits the data's size and the machine's memory."""
    side, users = min(split.train.shape), min(len(split.users), MOST_USERS)
    suits = side <= EASE_SIDE and users * len(split.items) <= EASE_PAIRS
    fits = is_ease_fitted or 10 * side**2 < free_memory()
    return ("ease" if suits and fits else "slim_capped") + TUNED


def spec_of(name: str, split: Split, k: int, seed: int, divide: Divide = validation_of) -> Spec:
    """A built-in model's settings. Those of a name that ends in _tuned are chosen for NDCG."""
    if name in MODELS:
        return {"path": MODELS[name]}
    validation, model = divide(split, seed), name.removesuffix(TUNED)
    with step(f"tuning {model}"):
        return tune(validation, default_grid(model), k, seed)["chosen"]


def fit_reference(
    split: Split,
    k: int,
    seed: int,
    name: str | None = None,
    divide: Divide = validation_of,
    fitted: Reference | None = None,
) -> Reference:
    """The named built-in model's deep lists, or the default's. `fitted` serves if it is that."""
    split = split.without_repeats()
    chosen = name or default_reference(split, is_ease_fitted=fitted is not None)
    try:
        if not (fitted and fitted.name == chosen):
            spec = spec_of(chosen, split, k, seed, divide)
        elif split.times:  # the envelope needs the weights, which are not stored
            spec = {"path": MODELS[chosen.removesuffix(TUNED)], "hyperparameters": fitted.settings}
        else:
            return replace(fitted, is_default=not name)
    except InputError:
        if name:
            raise
        # Train is too small to divide.
        spec = spec_of(chosen := chosen.removesuffix(TUNED), split, k, seed)
    model, rows = build_model(seed, **spec), sampled_rows(split, k)
    lists = model.lists_for(sample := split.of(rows), depth := reference_depth(k))
    time_aware = {} if name else time_aware_lists(model, sample, depth)
    return Reference(chosen, rows, lists, model.settings(), not name, time_aware)
