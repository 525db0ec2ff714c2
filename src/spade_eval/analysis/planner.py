"""The planner: from a deep list, the top K with the most expected SPADE at a price for NDCG."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import expit

from spade_eval.core.lists import Lists
from spade_eval.core.ndcg import discounts_to
from spade_eval.metrics.geometry import Geometry
from spade_eval.runtime.jit import helper, kernel
from spade_eval.runtime.parallel import blocks, limit_libraries, map_blocks

PRICES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 64)
"""How much SPADE one unit of NDCG is worth, in multiples of the mean distance of a hit."""
RIDGE, MAX_MISSES, ROUNDS = 1.0, 100_000, 2
FEATURES_WITHOUT_SCORES, POPULARITY_OFFSET = 5, 1e-3


@dataclass(frozen=True)
class Candidates:
    """Deep lists as the planner sees them. The arrays start with users x ranks."""

    listed: np.ndarray
    """Where there is an item that the planner may move."""
    distance: np.ndarray
    features: np.ndarray
    """Users x ranks x the features from which a hit is predicted."""

    @property
    def log_history(self) -> np.ndarray:
        return self.features[:, 0, 0]

    @property
    def has_scores(self) -> bool:
        return self.features.shape[-1] > FEATURES_WITHOUT_SCORES

    def of(self, rows: np.ndarray) -> "Candidates":
        return Candidates(self.listed[rows], self.distance[rows], self.features[rows])


def describe(deep: Lists, placed: Geometry, history_lengths: np.ndarray) -> Candidates:
    """An item without a place on the plane, as one outside the catalogue, has 0 on all axes."""
    listed, scores, distance = deep.items >= 0, deep.scores, np.nan_to_num(placed.distance)
    features = [np.log1p(history_lengths)[:, None], np.log1p(np.arange(listed.shape[1])), distance]
    # Without these two features, a model could beat the reference curve merely by correcting
    # the reference's bias toward popular or similar items.
    features += [
        np.log(np.nan_to_num(placed.popularity) + POPULARITY_OFFSET),
        np.nan_to_num(placed.similarity),
    ]
    if scores is not None:
        # A score's quantile among all listed scores means the same for any model.
        _, level, sizes = np.unique(-scores[listed], return_inverse=True, return_counts=True)
        places = np.ones(listed.shape)
        places[listed] = ((sizes.cumsum() - sizes / 2) / len(level))[level]
        features.append(np.log(places))
    return Candidates(
        listed, distance, np.stack(np.broadcast_arrays(*features), -1, dtype=np.float32)
    )


@dataclass(frozen=True)
class HitModel:
    """A logistic regression that is quadratic in the standardised features."""

    centre: np.ndarray
    scale: np.ndarray
    weights: np.ndarray

    @limit_libraries(1)
    def chances(self, candidates: Candidates) -> np.ndarray:
        """Each listed item's chance of being a hit, and -1 at the other places."""
        features = candidates.features.reshape(-1, len(self.centre))
        logits, square = np.empty(len(features)), np.zeros((len(self.centre) + 1,) * 2)
        square[np.triu_indices(len(square))] = self.weights
        for rows in blocks(len(features), 1 << 13):
            scaled = (features[rows] - self.centre) / self.scale
            slopes = scaled @ square[1:, 1:] + square[0, 1:]
            logits[rows] = square[0, 0] + np.einsum("ps,ps->p", slopes, scaled)
        return np.where(candidates.listed, expit(logits).reshape(candidates.listed.shape), -1)


def _terms(features: np.ndarray) -> np.ndarray:
    """Terms x pairs: 1, each feature, and each product of two."""
    factors = np.ones(len(features)), *features.T
    return np.array([a * b for a, b in combinations_with_replacement(factors, 2)])


@limit_libraries(1)  # the products are small, and idle threads would spin between them
def fit_hit_model(candidates: Candidates, hits: np.ndarray) -> HitModel:
    """By Newton's method. Past MAX_MISSES, it fits on a weighted, seeded sample of the misses."""
    misses = candidates.listed & ~hits
    share = min(1, MAX_MISSES / max(misses.sum(), 1))
    used = hits | (misses & (np.random.default_rng(0).random(misses.shape) < share))
    features, is_hit = candidates.features[used].astype(np.float64), hits[used]
    centre, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-6)
    terms, counts = _terms((features - centre) / scale), np.where(is_hit, 1, 1 / share)
    weights, ridge = np.zeros(len(terms)), np.full(len(terms), RIDGE)
    weights[0], ridge[0] = np.log((hits.sum() + 1) / (misses.sum() + 1)), RIDGE / 1_000

    def loss(weights: np.ndarray) -> float:
        logits = weights @ terms
        return counts @ (np.logaddexp(0, logits) - is_hit * logits) + ridge @ weights**2 / 2

    least = loss(weights)
    for _ in range(50):
        chance = expit(weights @ terms)
        slope = terms @ (counts * (chance - is_hit)) + ridge * weights
        curvature, roots = np.diag(ridge), np.sqrt(counts * chance * (1 - chance))
        for pairs in blocks(len(roots), 1 << 10):  # each fits in the cache
            scaled = terms[:, pairs] * roots[pairs]
            curvature += scaled @ scaled.T
        step = np.linalg.solve(curvature, slope)
        if step @ slope < 1e-6:
            break
        while (tried := loss(weights - step)) > least:
            step /= 2
        weights, least = weights - step, tried
    return HitModel(centre, scale, weights)


def out_of_fold_chances(candidates: Candidates, hits: np.ndarray, folds: int = 3) -> np.ndarray:
    """Each user's chances, by a model that was fitted without that user."""
    chances, fold_of = np.empty(hits.shape), np.arange(len(hits)) % folds
    for own in (fold_of == fold for fold in range(folds)):
        chances[own] = fit_hit_model(candidates.of(~own), hits[~own]).chances(candidates.of(own))
    return chances


def choose_top_k(
    chances: np.ndarray, distance: np.ndarray, prices: np.ndarray, k: int, summed: bool = False
) -> np.ndarray:
    """For each user, the k places with the highest expected SPADE + price x expected DCG.

    `summed` is for a SPADE that adds up the hits. A place whose chance is -1, as past the end of
    a list, is neither chosen nor filled: it gets -1.
    """
    places = np.full((len(chances), k), -1, np.int32)
    discounts = discounts_to(k)

    def work(rows: slice) -> None:
        _plan_users(chances[rows], distance[rows], prices[rows], discounts, summed, places[rows])

    map_blocks(work, len(chances), 2_048, "planning")
    return places


@kernel
def _plan_users(
    chances: np.ndarray,
    distances: np.ndarray,
    prices: np.ndarray,
    all_discounts: np.ndarray,
    summed: bool,
    places: np.ndarray,
) -> None:
    """p is an item's chance of being a hit, and d its distance.

    A list's expected SPADE is about g x m, where m = sum(p x d), mu = sum(p), and
    g = (1 - exp(-mu)) / mu, or 1 where the hits are summed. Each round makes that linear around
    the previous list, and picks the best list for the linear gains.
    """
    for user in range(len(chances)):
        p, d, price = chances[user], distances[user], prices[user]
        free, best = np.flatnonzero(p[: len(all_discounts)] >= 0), -np.inf
        chosen, discounts = free, all_discounts[free]
        # With no weight on distance, the first round takes the k highest chances.
        g, offset, slope = 0.0, 1.0, 0.0
        for _ in range(1 + ROUNDS if len(free) else 0):
            chosen = _fill(p, p * (g * d + offset), slope * discounts, chosen)
            mu = m = dcg = 0.0
            for place, item in enumerate(chosen):
                mu, m = mu + p[item], m + p[item] * d[item]
                dcg += p[item] * discounts[place]
            g, offset, slope = 1.0, 0.0, price
            if not summed and mu > 0:
                g = -np.expm1(-mu) / mu
                offset = m * (np.exp(-mu) - g) / mu
            if g * m + price * dcg > best:
                best, places[user][free] = g * m + price * dcg, chosen


@helper
def _fill(
    p: np.ndarray, fixed: np.ndarray, per_chance: np.ndarray, previous: np.ndarray
) -> np.ndarray:
    """Fill the places in turn with the unused item of the highest gain, then sort them by p."""
    k, floor = len(previous), np.inf
    for item in previous:
        floor = min(floor, fixed[item] + p[item] * per_chance[k - 1])
    # Every item of the previous list gains at least `floor`, so weaker items cannot enter.
    chosen, contenders, size = np.empty_like(previous), np.empty(len(p), np.uint32), 0
    for item in range(len(p)):
        contenders[size] = item
        size += (p[item] >= 0) & (fixed[item] + p[item] * per_chance[0] >= floor)
    for place in range(k):
        best, most = 0, -np.inf
        for item in contenders[:size]:
            gain = fixed[item] + p[item] * per_chance[place]
            if gain > most:
                best, most = int(item), gain
        fixed[best], at = -np.inf, place
        while at > 0 and p[chosen[at - 1]] < p[best]:
            chosen[at] = chosen[at - 1]
            at -= 1
        chosen[at] = best
    return chosen
