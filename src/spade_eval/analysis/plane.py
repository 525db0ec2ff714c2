"""One user's candidates in the popularity-similarity plane."""

from dataclasses import dataclass

import pandas as pd

RANK_PREFIX = "rank in "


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
