"""What a model can ask for beside train and history, by naming it as an argument."""

import inspect
from collections.abc import Callable
from typing import Any

from scipy.sparse import csr_matrix

from spade_eval.core.items import features_of
from spade_eval.core.pairs import PairValues
from spade_eval.core.split import Split
from spade_eval.runtime.errors import InputError, unknown_name
from spade_eval.runtime.plugins import place_of

OF_PAIRS, OF_ITEMS = ("times", "counts"), ("items", "features")
NO_TIMES = "Split a log by time or by leave-last-out, or give your train and history a time column"


def arguments_for(
    method: Callable[..., Any], split: Split | None, rows: slice | None = None, given: int = 1
) -> dict[str, Any]:
    """Those after the `given` ones, for train or, with `rows`, for these users' history.

    An argument that has a default is left alone.
    """
    valid, found = OF_PAIRS if rows else (*OF_PAIRS, *OF_ITEMS), {}
    for one in list(inspect.signature(method).parameters.values())[given:]:
        if one.default is not one.empty or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            continue
        if one.name not in valid:
            raise unknown_name(f"argument of {place_of(method)}:", one.name, valid)
        try:
            found[one.name] = _value(one.name, split, rows)
        except InputError as error:
            raise InputError(f"{place_of(method)} asks for {one.name}, but {error}") from None
    return found


def _value(name: str, split: Split | None, rows: slice | None) -> Any:
    if split is None:
        raise InputError("it was called with a matrix alone. Give the model to an Evaluator")
    if name == "items":
        return split.items.to_numpy(zero_copy_only=False)
    if name == "features":
        if (features := features_of(split.described, split.items)) is None:
            raise InputError("the data have none. Give a file or table of them as `features`")
        return features.matrix
    counts = split.counts or PairValues(split.train, split.history)
    if (values := split.times if name == "times" else counts) is None:
        raise InputError(f"the split has none. {NO_TIMES}")
    # A copy, as these share their indices with the split's own matrices.
    return csr_matrix(values.history[rows] if rows else values.train, dtype=float).copy()
