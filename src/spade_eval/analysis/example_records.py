"""What a report knows of the users that it shows: their lists, and their planes."""

from dataclasses import dataclass, field

import pandas as pd

RANK_PREFIX = "rank in "


@dataclass(frozen=True)
class Entry:
    title: str
    is_hit: bool = False
    distance: float | None = None
    """From the front, for a new hit of a user who has a plane."""
    is_repeat: bool = False


@dataclass(frozen=True)
class UserList:
    algorithm: str
    entries: list[Entry]
    ndcg: float
    spade: float | None


@dataclass(frozen=True)
class Extreme:
    """How much more a candidate has than the baseline, for one user."""

    candidate: str
    metric: str
    difference: float


@dataclass(frozen=True)
class Example:
    user: str
    history: list[str]
    n_history: int
    held_out: list[str]
    n_held_out: int
    lists: list[UserList]
    changes: list[Extreme] = field(default_factory=list)
    """Those that the user was chosen for. A typical user has none."""


@dataclass(frozen=True)
class Examples:
    seed: int
    users: list[Example]
    baseline: str
    candidates: list[str]


@dataclass(frozen=True)
class UserPlane:
    points: pd.DataFrame
    """item, title, popularity, similarity, distance, front_popularity, front_similarity (the
    nearest front point), on_front, held_out, marked, and a rank column for each algorithm."""
    user: str
    marked_as: str
    """What the marked items are."""
    label_shares: dict[str, float]
    """For the user's commonest labels, the share of their history and held-out items."""
    weight: float = 0.5
    """The share of the similarity axis in a distance."""
