"""Where users take items again: how a list divides between their own items and new ones."""

import numpy as np

from spade_eval.core.pairs import entry_of
from spade_eval.metrics.base import NotComputed, Scoring, per_k, user_metric

SOURCE = "Li, Jullien, Ariannezhad and de Rijke 2023"
REPEAT_METRICS = ("repeat_share", "recall_repeat", "recall_new")


def _require_repeats(scoring: Scoring) -> None:
    if not scoring.split.allows_repeats:
        raise NotComputed("it needs --repeats (`repeats` in a config or in Python)")


def _recall(hits: np.ndarray, n_relevant: np.ndarray) -> np.ndarray:
    return hits.cumsum(axis=1) / np.where(n_relevant > 0, n_relevant, np.nan)


@user_metric("Repeat share", "repeats", "0 to 1", SOURCE)
def repeat_share(scoring: Scoring) -> np.ndarray:
    """Share of the top K that the user already had; needs repeats."""
    _require_repeats(scoring)
    items = scoring.lists.items
    users = np.arange(len(items))[:, None]
    return per_k(entry_of(scoring.split.had[scoring.rows], users, items) >= 0)


@user_metric("Recall (repeats)", "repeats", "0 to 1", SOURCE)
def recall_repeat(scoring: Scoring) -> np.ndarray:
    """Recall of the test items that the user already had; needs repeats."""
    _require_repeats(scoring)
    n_repeats = scoring.n_relevant - scoring.split.n_new[scoring.rows, None]
    return _recall(scoring.hits & ~scoring.new_hits, n_repeats)


@user_metric("Recall (new)", "repeats", "0 to 1", SOURCE)
def recall_new(scoring: Scoring) -> np.ndarray:
    """Recall of the test items that are new to the user; needs repeats."""
    _require_repeats(scoring)
    return _recall(scoring.new_hits, scoring.split.n_new[scoring.rows, None])
