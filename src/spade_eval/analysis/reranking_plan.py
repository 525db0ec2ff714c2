"""A re-ranking plan: what the planner learnt from some users, to be used on the lists of others."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from spade_eval.analysis.planner import (
    PRICES,
    Candidates,
    HitModel,
    choose_top_k,
    fit_hit_model,
    out_of_fold_chances,
)
from spade_eval.core.lists import at_places
from spade_eval.core.ndcg import discounts_to, ideal_dcg
from spade_eval.metrics.options import SpadeOptions
from spade_eval.records.atomic import PathLike, read_json, write_json
from spade_eval.runtime.errors import InputError

FORMAT = "spade-eval re-ranking plan 1"
FOLDS, BISECTION_STEPS = 5, 9
SAFETY_MARGIN = 0.5
"""In standard errors: how far the loss of NDCG must stay within its limit."""


@dataclass(frozen=True)
class Outcomes:
    """For some test users, which listed items are hits, and how many test items they have."""

    hits: np.ndarray
    n_relevant: np.ndarray

    def of(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes(self.hits[rows], self.n_relevant[rows])

    def ndcg(self, places: np.ndarray) -> np.ndarray:
        k = places.shape[1]
        return at_places(self.hits, places, 0) @ discounts_to(k) / ideal_dcg(self.n_relevant, k)


@dataclass(frozen=True)
class RerankingPlan:
    """The names of these fields, and of HitModel's, are the keys of a saved plan."""

    k: int
    depth: int
    """How far down a list the plan looks."""
    uses_scores: bool
    options: SpadeOptions
    hit_model: HitModel
    worth: np.ndarray
    """A polynomial in log(1 + history length): what a unit of DCG adds to the user's NDCG."""
    price: float | None
    """How much SPADE one unit of NDCG is worth. None keeps the lists' own order."""

    def places(self, candidates: Candidates, chances: np.ndarray | None = None) -> np.ndarray:
        """The places of each user's new top k."""
        if self.price is None:
            return np.where(candidates.listed[:, : self.k], np.arange(self.k), -1)
        chances = self.hit_model.chances(candidates) if chances is None else chances
        worth = np.polyval(self.worth, candidates.log_history)
        prices = self.price * worth.clip(1 / discounts_to(self.k).sum(), 1)
        return choose_top_k(
            chances, candidates.distance, prices, self.k, self.options.aggregate == "sum"
        )

    def save(self, path: PathLike) -> None:
        write_json(path, {"format": FORMAT} | asdict(self, dict_factory=_plain))


def _plain(entries: list[tuple[str, object]]) -> dict[str, object]:
    return {key: one.tolist() if isinstance(one, np.ndarray) else one for key, one in entries}


def read_plan(path: PathLike) -> RerankingPlan:
    try:
        stored = read_json(Path(path).expanduser())
        if stored.pop("format") != FORMAT:
            raise ValueError
        stored["hit_model"] = HitModel(**{k: np.array(v) for k, v in stored["hit_model"].items()})
        stored |= {"worth": np.array(stored["worth"]), "options": SpadeOptions(**stored["options"])}
        return RerankingPlan(**stored)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a plan that `rerank` saved") from None


def fit_plan(
    candidates: Candidates, outcomes: Outcomes, k: int, max_ndcg_loss: float, options: SpadeOptions
) -> RerankingPlan:
    """The lowest price at which these users' loss of NDCG stays a little within the limit."""
    model = fit_hit_model(candidates, outcomes.hits)
    log_history, degree = candidates.log_history, min(2, len(np.unique(candidates.log_history)) - 1)
    worth = np.polyfit(log_history, 1 / ideal_dcg(outcomes.n_relevant, k), degree)
    depth = int(candidates.listed.sum(axis=1).max())
    unchanged = RerankingPlan(k, max(depth, k), candidates.has_scores, options, model, worth, None)
    chances = out_of_fold_chances(candidates, outcomes.hits)
    before = outcomes.ndcg(unchanged.places(candidates))
    mean_distance = float(candidates.distance[outcomes.hits].mean())

    def is_affordable(price: float) -> bool:
        after = outcomes.ndcg(
            replace(unchanged, price=price * mean_distance).places(candidates, chances)
        )
        spare = after - (1 - max_ndcg_loss) * before
        return bool(spare.mean() >= SAFETY_MARGIN * spare.std() / np.sqrt(len(spare)))

    low, high = PRICES[1] / 4, float(PRICES[-1])
    if not is_affordable(high):
        return unchanged
    for _ in range(BISECTION_STEPS):
        middle = float(np.sqrt(low * high))
        low, high = (low, middle) if is_affordable(middle) else (middle, high)
    return replace(unchanged, price=high * mean_distance)
