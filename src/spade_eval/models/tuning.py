"""Choosing settings on what is held out from train. Nothing here reads the test items."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.lists import Lists
from spade_eval.core.ndcg import ndcg_by_cutoff
from spade_eval.core.pairs import entry_of, pairs_of
from spade_eval.core.split import Split, build_split
from spade_eval.datasets.protocols import validation_of_own
from spade_eval.models.build import build_model
from spade_eval.models.registry import MODELS, Spec
from spade_eval.runtime.errors import InputError

MOST_VALIDATION_USERS = 10_000
TUNING_ITEMS = 8_192
"""slim_capped, which is meant for large catalogues, is tuned on this many popular items."""
ONE_PEAK = (MODELS["ease"], MODELS["slim_capped"])
"""The NDCG of these rises with `l2` and then falls, so the search can walk uphill."""
L2_RANGE = 0.01, 1e7


@dataclass(frozen=True)
class Objective:
    """What tuning goes by."""

    metric: str
    value: Callable[[Lists], float | None]
    higher_is_better: bool = True
    lift_k: int = 0
    """The K of the model's own curve, if the metric needs one."""


def by_ndcg(split: Split, k: int) -> Objective:
    n_relevant, users = np.diff(split.test.indptr)[:, None], np.arange(len(split.users))[:, None]

    def ndcg(lists: Lists) -> float:
        hits = entry_of(split.test, users, lists.top(k).items) >= 0
        return float(ndcg_by_cutoff(hits, n_relevant)[:, -1].mean())

    return Objective("ndcg", ndcg)


def validation_of(split: Split, seed: int) -> Split:
    """Train, divided as the workflow divides that of a user's own split."""
    numbers = pa.array(np.arange(split.train.shape[0])).cast(pa.string())
    train = pairs_of(split.train, pc.utf8_lpad(numbers, 10, "0"), split.items)
    train = replace(train, times=split.times.train.data if split.times else None)
    return build_split(**validation_of_own(train, split.holdout, seed), repeats=False)


def _thinned(validation: Split) -> Split:
    """More validation users would take longer, and choose no better."""
    drawn = np.random.default_rng(0).permutation(len(validation.users))[:MOST_VALIDATION_USERS]
    return validation.of(np.sort(drawn))


def _popular_part(split: Split) -> Split:
    """The same users, with the rarest items hidden from the model. They still count in test."""
    kept = np.zeros(len(split.items), np.float32)
    kept[np.argsort(-split.item_counts, kind="stable")[:TUNING_ITEMS]] = 1
    train = split.train.copy()
    train.data *= kept[train.indices]
    train.eliminate_zeros()
    return replace(split, train=train, times=None)


def tune(
    validation: Split,
    grid: Sequence[Spec],
    k: int,
    seed: int,
    objective_on: Callable[[Split, int], Objective] = by_ndcg,
) -> dict[str, Any]:
    """The models that were `tried`, each with its value, and the first of the best as `chosen`."""
    objective = objective_on(validation := _thinned(validation), k)
    if grid[0]["path"] == MODELS["slim_capped"]:
        validation = _popular_part(validation)
    tried: list[dict[str, Any]] = []

    def merit(spec: Spec) -> float:
        lists = build_model(seed, **spec).lists_for(validation, k, objective.lift_k)
        value = objective.value(lists)
        value = np.nan if value is None else value
        tried.append({"model": spec, objective.metric: value})
        return value if objective.higher_is_better else -value

    if objective.metric == "ndcg" and _varies_l2_alone(grid):
        rungs = sorted({float(spec["hyperparameters"]["l2"]) for spec in grid})
        # On the data sets that we know, the best l2 is near this multiple of an item's users.
        guess = 2.5 * validation.train.nnz / np.count_nonzero(validation.item_counts)
        chosen = _with_l2(grid[0], climb(lambda l2: merit(_with_l2(grid[0], l2)), rungs, guess))
    elif np.isnan(merits := [merit(spec) for spec in grid]).all():
        raise InputError(
            f"cannot tune on {objective.metric}: it has no value on the validation users"
        )
    else:
        chosen = grid[int(np.nanargmax(merits))]
    return {"chosen": chosen, "tried": tried}


def _with_l2(spec: Mapping[str, Any], l2: float) -> Spec:
    return {**spec, "hyperparameters": spec["hyperparameters"] | {"l2": l2}}


def _varies_l2_alone(grid: Sequence[Spec]) -> bool:
    return grid[0]["path"] in ONE_PEAK and all(_with_l2(s, 1) == _with_l2(grid[0], 1) for s in grid)


def climb(merit: Callable[[float], float], rungs: Sequence[float], guess: float) -> float:
    """Walk uphill from the rung nearest the guess, past either end, until both sides are no better.

    >>> climb(lambda l2: -abs(l2 - 2), [10, 30, 100], guess=40)
    3.0
    >>> climb(lambda l2: -abs(l2 - 900), [10, 30], guess=2000)
    1000.0
    """
    while guess > 3.2 * rungs[-1]:
        rungs = [*rungs, float(f"{rungs[-1] * 3.2:.1g}")]
    start = best = min(rungs, key=lambda rung: abs(np.log(rung / guess)))
    highest = merit(best)
    for ahead, factor in (([r for r in rungs if r > start], 3.2), (rungs[::-1], 0.32)):
        steps = (rung for rung in ahead if (rung < start) == (factor < 1) and rung != start)
        while L2_RANGE[0] <= (step := next(steps, float(f"{best * factor:.1g}"))) <= L2_RANGE[1]:
            if not (value := merit(step)) > highest:
                break
            best, highest = step, value
        if best != start:
            break
    return best
