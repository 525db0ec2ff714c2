"""The planner: from a deep list, the top K with the most expected SPADE at a price for NDCG."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import expit

from spade_eval.analysis.hits import discounts_to
from spade_eval.core.lists import Lists
from spade_eval.metrics.geometry import Geometry
from spade_eval.runtime.jit import helper, kernel
from spade_eval.runtime.parallel import blocks, map_blocks

PRICES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 64)
"""Of a unit of NDCG, in mean distances of a hit."""
RIDGE, MOST_MISSES, ROUNDS = 1.0, 100_000, 2
SIGNS_WITHOUT_SCORES, RAREST = 5, 1e-3


@dataclass(frozen=True)
class Candidates:
    """Deep lists as the planner sees them. The arrays start with users x ranks."""

    listed: np.ndarray
    distance: np.ndarray
    signs: np.ndarray
    """On the last axis, what a hit is predicted from."""

    @property
    def log_history(self) -> np.ndarray:
        return self.signs[:, 0, 0]

    @property
    def has_scores(self) -> bool:
        return self.signs.shape[-1] > SIGNS_WITHOUT_SCORES

    def of(self, rows: np.ndarray) -> "Candidates":
        return Candidates(self.listed[rows], self.distance[rows], self.signs[rows])


def describe(deep: Lists, placed: Geometry, history_lengths: np.ndarray) -> Candidates:
    """An item without a place on the plane, as one outside the catalogue, has 0 on all axes."""
    listed, scores, distance = deep.items >= 0, deep.scores, np.nan_to_num(placed.distance)
    signs = [np.log1p(history_lengths)[:, None], np.log1p(np.arange(listed.shape[1])), distance]
    # Without these two, merely correcting the model's bias on either axis would beat the curve.
    signs += [np.log(np.nan_to_num(placed.popularity) + RAREST), np.nan_to_num(placed.similarity)]
    if scores is not None:
        # A pair's place by score, unlike the score, means the same for any model.
        _, level, sizes = np.unique(-scores[listed], return_inverse=True, return_counts=True)
        places = np.ones(listed.shape)
        places[listed] = ((sizes.cumsum() - sizes / 2) / len(level))[level]
        signs.append(np.log(places))
    return Candidates(listed, distance, np.stack(np.broadcast_arrays(*signs), -1, dtype=np.float32))


@dataclass(frozen=True)
class HitModel:
    """A logistic regression that is quadratic in the standardised signs."""

    centre: np.ndarray
    scale: np.ndarray
    weights: np.ndarray

    def chances(self, candidates: Candidates) -> np.ndarray:
        """Each listed item's chance of being a hit, and -1 past the end of a list."""
        signs = candidates.signs.reshape(-1, len(self.centre))
        logits, square = np.empty(len(signs)), np.zeros((len(self.centre) + 1,) * 2)
        square[np.triu_indices(len(square))] = self.weights
        for rows in blocks(len(signs), 1 << 13):
            scaled = (signs[rows] - self.centre) / self.scale
            slopes = scaled @ square[1:, 1:] + square[0, 1:]
            logits[rows] = square[0, 0] + np.einsum("ps,ps->p", slopes, scaled)
        return np.where(candidates.listed, expit(logits).reshape(candidates.listed.shape), -1)


def _terms(signs: np.ndarray) -> np.ndarray:
    """Terms x pairs: 1, each sign, and each product of two."""
    factors = np.ones(len(signs)), *signs.T
    return np.array([a * b for a, b in combinations_with_replacement(factors, 2)])


def fit_hit_model(candidates: Candidates, hits: np.ndarray) -> HitModel:
    """By Newton's method. Of very many misses, a seeded sample stands for them all."""
    misses = candidates.listed & ~hits
    share = min(1, MOST_MISSES / max(misses.sum(), 1))
    used = hits | (misses & (np.random.default_rng(0).random(misses.shape) < share))
    signs, is_hit = candidates.signs[used].astype(np.float64), hits[used]
    centre, scale = signs.mean(axis=0), np.maximum(signs.std(axis=0), 1e-6)
    terms, counts = _terms((signs - centre) / scale), np.where(is_hit, 1, 1 / share)
    weights, ridge = np.zeros(len(terms)), np.full(len(terms), RIDGE)
    weights[0], ridge[0] = np.log((hits.sum() + 1) / (misses.sum() + 1)), RIDGE / 1_000

    def loss(weights: np.ndarray) -> float:
        logits = weights @ terms
        return counts @ (np.logaddexp(0, logits) - is_hit * logits) + ridge @ weights**2 / 2

    least = loss(weights)
    for _ in range(50):
        chance = expit(weights @ terms)
        slope = terms @ (counts * (chance - is_hit)) + ridge * weights
        curvature = (terms * (counts * chance * (1 - chance))) @ terms.T + np.diag(ridge)
        step = np.linalg.solve(curvature, slope)
        if step @ slope < 1e-6:
            break
        while (tried := loss(weights - step)) > least:
            step /= 2
        weights, least = weights - step, tried
    return HitModel(centre, scale, weights)


def chances_from_others(candidates: Candidates, hits: np.ndarray, folds: int = 3) -> np.ndarray:
    """Each user's chances, by a model that was fitted without that user."""
    chances, fold_of = np.empty(hits.shape), np.arange(len(hits)) % folds
    for own in (fold_of == fold for fold in range(folds)):
        chances[own] = fit_hit_model(candidates.of(~own), hits[~own]).chances(candidates.of(own))
    return chances


def plan(
    chances: np.ndarray, distance: np.ndarray, prices: np.ndarray, k: int, summed: bool = False
) -> np.ndarray:
    """For each user, the k places with the highest expected SPADE + price x expected DCG.

    `summed` is for a SPADE that adds up the hits. A short list ends in -1.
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
    discounts: np.ndarray,
    summed: bool,
    places: np.ndarray,
) -> None:
    for user in range(len(chances)):
        p, d, price = chances[user], distances[user], prices[user]
        k, best = min(len(discounts), int((p >= 0).sum())), -np.inf
        # With no weight on distance, the first round takes the k highest chances.
        g, offset, slope = 0.0, 1.0, 0.0
        chosen = np.flatnonzero(p >= 0)[:k]
        for _ in range(1 + ROUNDS):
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
                best, places[user, :k] = g * m + price * dcg, chosen


@helper
def _fill(
    p: np.ndarray, fixed: np.ndarray, per_chance: np.ndarray, before: np.ndarray
) -> np.ndarray:
    """Fill the places in turn with the unused item of the highest gain, then sort them by p."""
    k, floor = len(before), np.inf
    for item in before:
        floor = min(floor, fixed[item] + p[item] * per_chance[k - 1])
    # Each of the list before gains that much in any place, so an item that gains less is out.
    chosen, rivals, size = np.empty_like(before), np.empty(len(p), np.uint32), 0
    for item in range(len(p)):
        rivals[size] = item
        size += (p[item] >= 0) & (fixed[item] + p[item] * per_chance[0] >= floor)
    for place in range(k):
        best, most = 0, -np.inf
        for item in rivals[:size]:
            gain = fixed[item] + p[item] * per_chance[place]
            if gain > most:
                best, most = int(item), gain
        fixed[best], at = -np.inf, place
        while at > 0 and p[chosen[at - 1]] < p[best]:
            chosen[at] = chosen[at - 1]
            at -= 1
        chosen[at] = best
    return chosen
