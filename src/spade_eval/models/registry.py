"""Models by name. They are named as text, so that fitting one does not depend on the others."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pkgutil import resolve_name
from typing import Any

MODELS = {
    "ease": "spade_eval.models.ease:EASE",
    "slim": "spade_eval.models.slim:SLIM",
    "slim_capped": "spade_eval.models.capped_slim:CappedSLIM",
    "itemknn": "spade_eval.models.itemknn:ItemKNN",
    "popularity": "spade_eval.models.popularity:Popularity",
    "recent_popularity": "spade_eval.models.recent_popularity:RecentPopularity",
    "buy_again": "spade_eval.models.buy_again:BuyAgain",
    "random": "spade_eval.models.random:Random",
    "als": "spade_eval.models.als:ALS",
    "userknn": "spade_eval.models.userknn:UserKNN",
}
TUNED = "_tuned"
GRIDS: dict[str, dict[str, list[float]]] = {
    "ease": {"l2": [10, 30, 100, 300, 1000, 3000]},
    "slim": {"l1": [0.0002, 0.0005, 0.002], "l2": [0.00005, 0.005, 0.05]},
    "slim_capped": {"l2": [30, 100, 300]},
    "itemknn": {"neighbours": [2, 5, 10, 50, 200, 800]},
}
"""What tuning tries, unless a config gives other values."""
BUILT_IN = (*MODELS, *(name + TUNED for name in GRIDS))
WEIGHTS = (0.2, 0.4, 0.6, 0.7, 0.8, 0.9)
RERANKED = {name: [f"{name}_{w}" for w in WEIGHTS] for name in ("mmr", "sog", "popularity_penalty")}
"""The published re-rankers, each with the names of its lists at those weights."""
Spec = dict[str, Any]
"""Arguments for `build_model`."""


def grid_specs(spec_with: Callable[..., Spec], grid: Mapping[str, Sequence[Any]]) -> list[Spec]:
    """The model as it is first, which wins a tie, and then every other point of its grid."""
    points = (spec_with(**dict(zip(grid, v, strict=True))) for v in product(*grid.values()))
    return [own := spec_with(), *(point for point in points if point != own)]


def default_grid(model: str) -> list[Spec]:
    path = MODELS[model]
    usual = resolve_name(path)().settings()
    return grid_specs(lambda **own: {"path": path, "hyperparameters": usual | own}, GRIDS[model])
