"""What the audit and the trade-off share: deep lists in place of a refit, and scores at one K."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.model_lift import by_model
from spade_eval.analysis.uncertainty import compare
from spade_eval.core.lists import Lists
from spade_eval.metrics.scores import Scores
from spade_eval.models.ranking import top_k


def reranked(deep: Lists, keys: np.ndarray, k: int) -> Lists:
    """The top k by falling key, with the model's scores. A key of -inf withholds its item."""
    places, _ = top_k(np.where(deep.items >= 0, keys, -np.inf), csr_matrix(keys.shape), k)
    return replace(deep, scores=deep.scores_or_ranks).at(places)


def stacked(blocks: Sequence[Lists]) -> Lists:
    """The lists of consecutive blocks of users, which all have scores."""
    scores = [one.scores for one in blocks if one.scores is not None]
    return Lists(np.vstack([one.items for one in blocks]), np.vstack(scores))


def at_last_cutoff(scores: Scores) -> Scores:
    """Only the values that a study shows, which are cheap to store and to compare."""
    per_user = {name: values[:, -1:].copy() for name, values in scores.per_user.items()}
    per_run = {name: values[-1:] for name, values in scores.per_run.items()}
    return replace(scores, k=1, per_user=per_user, per_run=per_run)


def compare_at(by_seed: Sequence[Mapping[str, Scores]], k: int) -> Comparison:
    """Compare what `at_last_cutoff` kept of the top k."""
    found = compare(by_model(by_seed), range(len(by_seed)))
    frames = {name: getattr(found, name).assign(k=k) for name in ("metrics", "seeds", "tests")}
    return replace(found, **frames)
