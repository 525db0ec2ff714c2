"""The settings that each model ran with, and what tuning chose."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

Records = Sequence[Mapping[str, Any]]
"""One model's tuning in each seed: the `chosen` model, and all that were `tried`."""
EDGE = "at the grid's edge"


def _grid(records: Records) -> dict[str, list[Any]]:
    """The values tried, for each hyperparameter that has several."""
    tried = [entry["model"]["hyperparameters"] for own in records for entry in own["tried"]]
    values = {key: [value for value, _ in _tally(one[key] for one in tried)] for key in tried[0]}
    return {
        key: sorted(own) if _are_numbers(own) else own
        for key, own in values.items()
        if len(own) > 1
    }


def _tally(values: Iterable[Any]) -> list[tuple[Any, int]]:
    """Each value with its count, the commonest first. Values may be lists, so go by their text."""
    given = list(values)
    by_text = {_text(value): value for value in given}
    return [(by_text[text], count) for text, count in Counter(map(_text, given)).most_common()]


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _at_edge(value: Any, tried: Sequence[Any]) -> bool:
    return bool(tried) and _are_numbers(tried) and value in (tried[0], tried[-1])


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def settings_text(by_seed: Sequence[Mapping[str, Any]]) -> str:
    """
    >>> settings_text([{"l2": 300.0, "k": 5}, {"l2": 100.0, "k": 5}, {"l2": 300.0, "k": 5}])
    'l2 300 or 100, k 5'
    """
    return ", ".join(
        f"{key} "
        + " or ".join(_text(v) for v, _ in _tally(own[key] for own in by_seed if key in own))
        for key in dict.fromkeys(key for own in by_seed for key in own)
    )


def choices(records: Records) -> str:
    """What was chosen in how many seeds, naming only what the grid varies."""
    grid = _grid(records)
    counts = Counter(
        ", ".join(
            f"{key}={_text(one[key])}" + f" [{EDGE}]" * _at_edge(one[key], tried)
            for key, tried in grid.items()
        )
        for one in (record["chosen"]["hyperparameters"] for record in records)
    )
    return "; ".join(
        f"{choice} ({count} of {len(records)})" for choice, count in counts.most_common()
    )


def hyperparameter_frame(
    fixed: Mapping[str, Mapping[str, Any]], tuned: Mapping[str, Records], n_seeds: int
) -> pd.DataFrame:
    """A row for each value that a model ran with. `tried` is empty where it was not tuned."""
    rows = []
    for name in dict.fromkeys([*fixed, *tuned]):
        grid = _grid(tuned[name]) if name in tuned else {}
        chosen = [record["chosen"]["hyperparameters"] for record in tuned.get(name, [])]
        by_seed = chosen or [fixed[name]] * n_seeds
        for key in by_seed[0]:
            tried = grid.get(key, [])
            listed = ", ".join(map(_text, tried))
            for value, seeds in _tally(one[key] for one in by_seed):
                rows.append((name, key, _text(value), seeds, listed, _at_edge(value, tried)))
    columns = ["algorithm", "hyperparameter", "value", "n_seeds", "tried", "at_edge"]
    return pd.DataFrame(rows, columns=columns)
