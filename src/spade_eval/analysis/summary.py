"""All that tables, figures and the report say about one data set."""

from dataclasses import dataclass, field

import pandas as pd

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.plane import Plane
from spade_eval.metrics.options import SpadeOptions


@dataclass(frozen=True)
class About:
    """What was scored, and how."""

    name: str
    label: str
    k: int
    """The cutoff of the tables."""
    options: SpadeOptions = field(default_factory=SpadeOptions)
    primitive: str = "popularity"
    shared_scale: bool = False
    inputs: dict[str, str] = field(default_factory=dict)
    """The checksum of each input file."""
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    about: About
    comparison: Comparison
    notes: list[str]
    sizes: pd.DataFrame = field(default_factory=pd.DataFrame)
    breakdown: pd.DataFrame = field(default_factory=pd.DataFrame)
    top_hits: pd.DataFrame = field(default_factory=pd.DataFrame)
    plane: Plane | None = None
    """One user's plane in the first seed, as an example."""

    @property
    def name(self) -> str:
        return self.about.name

    @property
    def label(self) -> str:
        return self.about.label

    @property
    def k(self) -> int:
        return self.about.k

    @property
    def settings(self) -> dict[str, str]:
        """What is printed beside the results."""
        about = self.about
        settings = {"SPADE options": str(about.options), "Primitive model": about.primitive}
        return settings | ({"Scores": "taken as they are"} if about.shared_scale else {})

    @property
    def mean_sizes(self) -> pd.DataFrame:
        """Users, items and interactions after each step, averaged over the seeds."""
        return self.sizes.groupby("step", sort=False)[["users", "items", "interactions"]].mean()
