"""A re-ranking plan: what the planner learnt from some users, to be used on the lists of others."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from spade_eval.analysis import planner
from spade_eval.analysis.planner import Candidates, HitModel
from spade_eval.core.lists import Lists, at_places
from spade_eval.core.ndcg import discounts_to, ideal_dcg
from spade_eval.metrics.geometry import Geometry
from spade_eval.metrics.options import SpadeOptions
from spade_eval.records.atomic import PathLike, read_json, write_json
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.limits import LEAST_DEPTH, MAX_K
from spade_eval.runtime.parallel import blocks

FIRST_FORMAT, FORMAT = "spade-eval re-ranking plan 1", "spade-eval re-ranking plan 2"
HELD_OPTIONS = ("max_ndcg_loss", "threshold", "repeats", "drop_seen")
FOLDS, BISECTION_STEPS = 5, 9
SAFETY_MARGIN = 0.5
"""In standard errors: how far the loss of NDCG must stay within its limit."""
HITS_WITHIN_BOUNDS = 0.99
GUESSED_RADII = (8, np.inf, 3, 3, 3, np.inf)
"""For a plan without bounds: how far it is trusted along each feature, in standard deviations."""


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
    bounds: np.ndarray | None = None
    """An ellipsoid around the features of the hits that it was learnt from: a row for the centre,
    and then the matrix that turns it into the unit ball."""
    settings: dict[str, Any] | None = None
    """The HELD_OPTIONS and `positive`, as it was learnt. The first format has no bounds either."""

    def __post_init__(self) -> None:
        model, n = self.hit_model, planner.FEATURES_WITHOUT_SCORES + (self.uses_scores is True)
        is_sound = {
            "k": type(self.k) is int and 1 <= self.k <= MAX_K,
            "depth": type(self.depth) is int and self.k <= self.depth <= MAX_K,
            "uses_scores": isinstance(self.uses_scores, bool),
            "centre": _are_finite(model.centre, n),
            "scale": _are_finite(model.scale, n) and model.scale.min() > 0,
            "weights": _are_finite(model.weights, (n + 1) * (n + 2) // 2),
            "worth": any(_are_finite(self.worth, size) for size in (1, 2, 3)),
            "price": self.price is None or (_are_finite(self.price) and self.price >= 0),
            "bounds": self.settings is None or _are_finite(self.bounds, n + 1, n),
            "settings": self.settings is None or {*self.settings} == {*HELD_OPTIONS, "positive"},
        }
        for key in (key for key in is_sound if not is_sound[key]):
            raise InputError(f"the plan's `{key}` is not valid")

    def within_bounds(self, candidates: Candidates) -> Candidates:
        """Without the items for which the hit model would extrapolate."""
        model, features = self.hit_model, candidates.features
        guessed = np.diag(1 / (model.scale * GUESSED_RADII[: len(model.scale)]))
        bounds = np.vstack([model.centre, guessed]) if self.bounds is None else self.bounds
        parts = blocks(len(features), 1 << 10)
        inside = np.vstack([_radius(features[rows], bounds) <= 1 for rows in parts])
        return replace(candidates, listed=candidates.listed & inside)

    def places(self, candidates: Candidates, chances: np.ndarray | None = None) -> np.ndarray:
        """The places of each user's new top k. An item that may not move keeps its own."""
        own_order = np.tile(np.arange(self.k), (len(candidates.listed), 1))
        if self.price is None:
            return own_order
        if chances is None:
            chances = self.hit_model.chances(self.within_bounds(candidates))
        worth = np.polyval(self.worth, candidates.log_history)
        prices = self.price * worth.clip(1 / discounts_to(self.k).sum(), 1)
        summed = self.options.aggregate == "sum"
        chosen = planner.choose_top_k(chances, candidates.distance, prices, self.k, summed)
        return np.where(chosen < 0, own_order, chosen)

    def save(self, path: PathLike) -> None:
        stored = {"format": FORMAT} | asdict(self, dict_factory=_plain)
        if self.settings is None:
            stored = {key: stored[key] for key in stored if key not in ("bounds", "settings")}
            stored["format"] = FIRST_FORMAT
        write_json(path, stored)


def _radius(features: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.linalg.norm((features - bounds[0]) @ bounds[1:], axis=-1)


def _bounds_around(features: np.ndarray) -> np.ndarray:
    """A range for each feature would not do: a rare item at a deep rank can be within all."""
    covariance = np.cov(features.T) + 1e-8 * np.eye(features.shape[1])
    bounds = np.vstack([features.mean(axis=0), np.linalg.cholesky(np.linalg.inv(covariance))])
    bounds[1:] /= max(np.quantile(_radius(features, bounds), HITS_WITHIN_BOUNDS), 1)
    return bounds


def _are_finite(given: Any, *shape: int) -> bool:
    values = np.asarray(given)
    return values.shape == shape and values.dtype.kind in "if" and bool(np.isfinite(values).all())


def _plain(entries: list[tuple[str, object]]) -> dict[str, object]:
    return {key: one.tolist() if isinstance(one, np.ndarray) else one for key, one in entries}


def read_plan(path: PathLike) -> RerankingPlan:
    try:
        stored = read_json(Path(path).expanduser())
        if stored.pop("format") != (FORMAT if stored.get("settings") else FIRST_FORMAT):
            raise ValueError
        stored["hit_model"] = HitModel(**{k: np.array(v) for k, v in stored["hit_model"].items()})
        stored |= {key: np.array(stored[key]) for key in {"worth", "bounds"} & stored.keys()}
        return RerankingPlan(**stored | {"options": SpadeOptions(**stored["options"])})
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a plan that `rerank` saved") from None


def candidates_for(
    deep: Lists, placed: Geometry, history_lengths: np.ndarray, k: int, plan: RerankingPlan | None
) -> Candidates:
    """What a plan knows of each list. Unlike a curve's features, none depends on other lists."""
    found = planner.describe(replace(deep, scores=None), placed, history_lengths)
    found = replace(found, listed=np.isfinite(placed.distance) & (placed.popularity > 0))
    if deep.scores is None:
        return found
    if plan and plan.settings is None:
        # The first format reads a score's quantile among all lists. Its place stands in for that.
        level = np.log((np.arange(deep.items.shape[1]) + 0.5) / plan.depth)
    else:
        level = _relative_scores(deep.scores, found.listed, k)
    last = np.broadcast_to(level, deep.items.shape)[..., None]
    return replace(found, features=np.concatenate([found.features, last], -1, dtype=np.float32))


def _relative_scores(scores: np.ndarray, listed: np.ndarray, k: int) -> np.ndarray:
    """Each list's scores on a scale of its own, from the last of its top 10 x k to its top k."""
    own = np.ma.masked_array(np.where(listed, scores, 0), ~listed)
    own -= own[:, : LEAST_DEPTH * k].min(axis=1, keepdims=True)
    # Like a logarithm, arcsinh evens out a few very high scores.
    return np.arcsinh(3 * (own / own[:, :k].mean(axis=1, keepdims=True)).filled(0))


def fit_plan(
    candidates: Candidates,
    outcomes: Outcomes,
    k: int,
    depth: int,
    options: SpadeOptions,
    settings: dict[str, Any],
) -> RerankingPlan:
    """The lowest price at which these users' loss of NDCG stays a little within the limit."""
    hits, max_ndcg_loss = outcomes.hits & candidates.listed, settings["max_ndcg_loss"]
    model = planner.fit_hit_model(candidates, hits)
    bounds = _bounds_around(candidates.features[hits])
    log_history, degree = candidates.log_history, min(2, len(np.unique(candidates.log_history)) - 1)
    worth = np.polyfit(log_history, 1 / ideal_dcg(outcomes.n_relevant, k), degree)
    unchanged = RerankingPlan(
        k, depth, candidates.has_scores, options, model, worth, None, bounds, settings
    )
    chances = planner.out_of_fold_chances(candidates, hits)
    chances[~unchanged.within_bounds(candidates).listed] = -1
    before = outcomes.ndcg(unchanged.places(candidates))
    mean_distance = float(candidates.distance[hits].mean())

    def is_affordable(price: float) -> bool:
        after = outcomes.ndcg(
            replace(unchanged, price=price * mean_distance).places(candidates, chances)
        )
        spare = after - (1 - max_ndcg_loss) * before
        return bool(spare.mean() >= SAFETY_MARGIN * spare.std() / np.sqrt(len(spare)))

    low, high = planner.PRICES[1] / 4, float(planner.PRICES[-1])
    if not is_affordable(high):
        return unchanged
    for _ in range(BISECTION_STEPS):
        middle = float(np.sqrt(low * high))
        low, high = (low, middle) if is_affordable(middle) else (middle, high)
    return replace(unchanged, price=high * mean_distance)
