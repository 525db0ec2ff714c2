"""Models by name. They are named as text, so that fitting one does not depend on the others."""

from itertools import product
from typing import Any

MODELS = {
    "ease": "spade_eval.models.ease:EASE",
    "slim": "spade_eval.models.slim:SLIM",
    "slim_capped": "spade_eval.models.capped_slim:CappedSLIM",
    "itemknn": "spade_eval.models.itemknn:ItemKNN",
    "popularity": "spade_eval.models.popularity:Popularity",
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
"""What tuning tries outside the workflow, whose config starts from the same values."""
BUILT_IN = (*MODELS, *(name + TUNED for name in GRIDS))


def default_grid(model: str) -> list[dict[str, Any]]:
    """Arguments for `build_model`, for each point of the grid."""
    grid = GRIDS[model]
    points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [{"path": MODELS[model], "hyperparameters": point} for point in points]
