"""Seeded ratings for the demo and tests, with a long tail, taste clusters and named items."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from spade_eval.core.items import items_table
from spade_eval.datasets.formats.source import Source
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.parallel import blocks

CATEGORIES = {
    "Space": ("Orbit", "Comet", "Station", "Nebula", "Signal"),
    "Crime": ("Alibi", "Witness", "Heist", "Verdict", "Motive"),
    "Nature": ("Glacier", "Heron", "Forest", "Reef", "Meadow"),
    "History": ("Empire", "Treaty", "Siege", "Dynasty", "Charter"),
    "Music": ("Sonata", "Chorus", "Ballad", "Encore", "Rhythm"),
    "Cooking": ("Kitchen", "Harvest", "Recipe", "Banquet", "Spice"),
    "Travel": ("Harbour", "Caravan", "Compass", "Railway", "Island"),
    "Sport": ("Marathon", "Derby", "Rematch", "Summit", "Regatta"),
}
ADJECTIVES = ("Silent", "Last", "Golden", "Hidden", "Distant", "Broken", "Winter", "Restless")
RATING_SHARES = (0.05, 0.10, 0.28, 0.34, 0.23)
FIRST_DAY, DAYS = 18_262, 1_461  # 2020 to 2023
ROWS_PER_BLOCK = 2_000_000


@dataclass(frozen=True)
class Generator:
    """Item r is drawn in proportion to 1 / (r + `flatness`), never twice for one user.

    Item r belongs to cluster r mod `clusters`. A user has two neighbouring clusters, and draws
    a share `focus` of a log-normal number of items from them. On top come `discoveries`, marked
    `planted`: items from the less popular half of the other clusters.
    """

    users: int = 1_500
    items: int = 800
    mean_length: float = 45.0
    clusters: int = 8
    focus: float = 0.75
    flatness: float = 50.0
    discoveries: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.users < 1 or not 3 <= self.clusters <= self.items / 4:
            raise InputError("the generator needs users, 3 or more clusters, and 4 items a cluster")
        if not (0 <= self.focus < 1 and self.mean_length >= 1 and self.flatness > 0):
            raise InputError("the generator needs 0 <= focus < 1, mean_length >= 1, flatness > 0")

    def interactions(self) -> Iterator[pa.Table]:
        rng = np.random.default_rng([self.seed, 4])
        for part in blocks(self.users, int(ROWS_PER_BLOCK / self.mean_length)):
            homes = rng.integers(self.clusters, size=part.stop - part.start)
            ordinary = self._ordinary(rng, homes)
            planted = np.setdiff1d(self._discoveries(rng, homes), ordinary, assume_unique=True)
            users, items = np.divmod(np.concatenate([ordinary, planted]), self.items)
            yield pa.table(
                {
                    "user": (users + part.start + 1).astype(np.int32),
                    "item": (items + 1).astype(np.int32),
                    "rating": (rng.choice(5, len(users), p=RATING_SHARES) + 1).astype(np.int8),
                    "time": (FIRST_DAY + rng.integers(DAYS, size=len(users))) * 86_400,
                    "planted": np.arange(len(users)) >= len(ordinary),
                }
            )

    def _ordinary(self, rng: np.random.Generator, homes: np.ndarray) -> np.ndarray:
        """Distinct pairs, each as user * items + item."""
        wanted = rng.lognormal(np.log(self.mean_length) - 0.5, 1, len(homes))
        lengths = np.clip(wanted.round(), 1, self.items // 2).astype(int)
        popularity = np.cumsum(1 / (np.arange(self.items) + self.flatness))
        pairs = np.empty(0, np.int64)
        while (missing := lengths - np.bincount(pairs // self.items, minlength=len(homes))).any():
            users = np.repeat(np.arange(len(homes)), missing)
            items = np.searchsorted(popularity, rng.random(len(users)) * popularity[-1])
            taste = (homes[users] + (rng.random(len(users)) < 0.3)) % self.clusters
            to_taste = items - items % self.clusters + taste
            moved = (rng.random(len(users)) < self.focus) & (to_taste < self.items)
            drawn = np.sort(users * self.items + np.where(moved, to_taste, items))
            pairs = np.sort(np.concatenate([pairs, drawn]), kind="stable")
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return pairs

    def _discoveries(self, rng: np.random.Generator, homes: np.ndarray) -> np.ndarray:
        users = np.repeat(np.arange(len(homes)), self.discoveries)
        rows = self.items // self.clusters
        foreign = (homes[users] + rng.integers(2, self.clusters, len(users))) % self.clusters
        items = rng.integers(rows // 2, rows, len(users)) * self.clusters + foreign
        return np.unique(users * self.items + items)

    def item_table(self) -> pa.Table:
        names, titles, labels = list(CATEGORIES), [], []
        for item in range(self.items):
            row, cluster = divmod(item, self.clusters)
            category = names[cluster % len(names)]
            nouns = CATEGORIES[category]
            sequel = row // (len(nouns) * len(ADJECTIVES))
            title = f"The {ADJECTIVES[row % len(ADJECTIVES)]} {nouns[row % len(nouns)]}"
            titles.append(f"{title} {sequel + 1}" if sequel else title)
            crossover = names[(cluster + 1 + row % 3) % len(names)]
            labels.append([category, crossover] if row % 4 == 0 else [category])
        return items_table([str(item + 1) for item in range(self.items)], titles, labels)


def interactions(source: Source) -> Iterator[pa.Table]:
    for table in Generator(**source.settings["generator"]).interactions():
        yield table.drop_columns("planted")


def items(source: Source) -> pa.Table:
    return Generator(**source.settings["generator"]).item_table()
