"""How the choice of similarity shapes the plane."""

import numpy as np
import pandas as pd

from spade_eval.core.pairs import row_numbers
from spade_eval.core.split import Split
from spade_eval.metrics.geometry import fronts_of, has_plane, popularity_axis
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.sweep import sweep

SIMILARITIES = {
    "unsmoothed PMI": SpadeOptions(alpha=0),
    "smoothed PMI": SpadeOptions(),
    "NPMI": SpadeOptions(similarity="npmi"),
}
MAX_USERS = 10_000
"""Of more test users, so many are drawn. The paper's protocol has 2,000 at most."""


def ablate(split: Split) -> pd.DataFrame:
    """Over users with a plane, the mean size of the front and Pearson's r between the axes."""
    drawn = np.sort(np.random.default_rng(0).permutation(len(split.users))[:MAX_USERS])
    history, counts = split.history[drawn], split.item_counts.astype(float)
    users, seen_x = row_numbers(history), counts[history.indices]

    def over_candidates(total: np.ndarray | float, at_history: np.ndarray) -> np.ndarray:
        return total - np.bincount(users, at_history, history.shape[0])

    n = len(counts) - np.diff(history.indptr)
    x, xx = over_candidates(counts.sum(), seen_x), over_candidates(counts @ counts, seen_x**2)
    rows = []
    for name, options in SIMILARITIES.items():
        swept = sweep(split.train, history, history, options, moments=True)
        parts = swept.probed, swept.probed**2, swept.probed * seen_x
        y, yy, xy = map(over_candidates, swept.moments.T, parts)
        varies = has_plane(swept) & (n * xx > x**2)
        r = (n * xy - x * y)[varies] / np.sqrt(((n * xx - x**2) * (n * yy - y**2))[varies])
        sizes = np.diff(fronts_of(swept, popularity_axis(split.train)).starts)[has_plane(swept)]
        rows.append((name, *(own.mean() if len(own) else np.nan for own in (r, sizes))))
    return pd.DataFrame(rows, columns=["similarity", "correlation", "front_size"])
