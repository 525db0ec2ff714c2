"""SPADE's options. The defaults are its definition."""

import math
from dataclasses import asdict, dataclass
from typing import Literal

from spade_eval.runtime.errors import InputError, unknown_name

CHOICES = {
    "similarity": ("ppmi", "npmi"),
    "statistics": ("train", "history"),
    "aggregate": ("mean", "sum"),
}
MEANINGS = {
    "alpha": "smoothing of PPMI",
    "similarity": "the association between two items",
    "statistics": "what both axes are counted on: train, or all the test users' histories",
    "aggregate": "how a user's hits are combined",
    "weight": "the similarity axis's share of the distance",
}


@dataclass(frozen=True)
class SpadeOptions:
    """How an item's distance from a user's front is measured. The defaults are SPADE's definition.

        PPMI_ij = max(0, log2((n_ij + alpha) / (n_i n_j / N + alpha)))
        distance = sqrt(2 (1 - weight) dx^2 + 2 weight dy^2)

    Of N users, n_i have item i and n_ij have both i and j. dx is the gap in popularity to the
    nearest point of the front, and dy the gap in similarity, which is PPMI summed over the history.

    >>> print(SpadeOptions(alpha=2))
    alpha=2, similarity=ppmi, statistics=train, aggregate=mean, weight=0.5
    """

    alpha: float = 1.0
    similarity: Literal["ppmi", "npmi"] = "ppmi"
    statistics: Literal["train", "history"] = "train"
    aggregate: Literal["mean", "sum"] = "mean"
    weight: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.alpha < math.inf:
            raise InputError(f"alpha must be 0 or more, not {self.alpha}")
        if not 0 <= self.weight <= 1:
            raise InputError(f"weight must be from 0 to 1, not {self.weight}")
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown_name(name, getattr(self, name), choices)

    def __str__(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in asdict(self).items())


# Fixed: it was chosen by looking at the paper's CiteULike and ML-1M values.
FITTED = SpadeOptions(statistics="history", aggregate="sum")
