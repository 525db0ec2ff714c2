"""Choosing settings on users held out from train. Nothing here is given history or test."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spade_eval.errors import InputError
from spade_eval.metrics.base import Context, Metric
from spade_eval.metrics.compute import score_lists
from spade_eval.models.build import build_model


def tune(
    context: Context, grid: Sequence[Mapping[str, Any]], judge: Metric, k: int, seed: int
) -> dict[str, Any]:
    """Every model of the grid with its validation value, and the first of the best."""
    values, metric = [], judge.name
    for spec in grid:
        scores = score_lists(
            context, build_model(seed, **spec).lists_for(context.split, k), {metric: judge}
        )
        values.append(scores.at(k).get(metric, np.nan))
    if np.isnan(values).all():
        raise InputError(
            f"cannot tune on {metric}: {scores.not_computed.get(metric, 'it has no value')}"
        )
    best = (np.nanargmax if scores.info[metric].higher_is_better else np.nanargmin)(values)
    tried = [{"model": spec, metric: value} for spec, value in zip(grid, values, strict=True)]
    return {"chosen": grid[int(best)], "tried": tried}
