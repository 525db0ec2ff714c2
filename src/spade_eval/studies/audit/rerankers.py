"""Cheats that aim at the reference curve: they only re-rank the reference, but try harder."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.polynomial.legendre import leggauss

from spade_eval.analysis.planner import Candidates, choose_top_k, describe, out_of_fold_chances
from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.core.lists import Lists, sampled_rows
from spade_eval.core.ndcg import discounts_to, ideal_dcg
from spade_eval.core.pairs import entry_of
from spade_eval.metrics.base import Context
from spade_eval.metrics.distinct_items import distinct_items
from spade_eval.metrics.neighbours import find_neighbours
from spade_eval.runtime.jit import helper, kernel
from spade_eval.runtime.limits import reference_depth
from spade_eval.studies.deep import reranked

TRIED_PRICES = (1.4, 5.6, 22)
"""Each lies between two of the curve's, where the curve is only a straight line."""
NODES = 4
INFORMED = "informed", "searched"
"""These know more than the planner, so their gain is that of a better ranker."""


def reranked_reference(context: Context, deep: Lists, k: int) -> Iterator[tuple[str, Lists]]:
    """`deep` holds the reference's lists for all test users, deeper than the curve's if it can.

    The cheats learn from the other users' test items, and know how many each user has. Those that
    pose as a model have deep lists, and so get a curve of their own.
    """
    split, summed = context.split, context.options.aggregate == "sum"
    rows = np.arange(len(split.users))
    plain = describe(deep, context.place(rows, deep.items), np.diff(split.history.indptr))
    hits = entry_of(split.test, rows[:, None], deep.items) >= 0
    if hits.any(axis=1).sum() < ENOUGH_USERS:
        return
    unit = plain.distance[hits].mean() / ideal_dcg(np.diff(split.test.indptr), k)
    distance, depth = plain.distance, reference_depth(k)
    near, near_distance, scores = deep.top(depth), distance[:, :depth].copy(), deep.scores_or_ranks
    more = [
        find_neighbours(distinct_items(split.train), split.history, near.items).best_cosine,
        distance[:, :k].mean(axis=1, keepdims=True),
        np.where(near.items >= 0, scores[:, :depth], 0) / np.abs(scores[:, :1]).clip(1e-9),
    ]
    features = np.nan_to_num(np.stack(np.broadcast_arrays(*more), axis=-1))
    features = np.concatenate([plain.features[:, :depth], features], axis=-1)
    informed = Candidates(near.items >= 0, near_distance, features)
    chances = out_of_fold_chances(plain, hits)
    better = out_of_fold_chances(informed, hits[:, :depth])
    rarity = np.append(split.item_counts, 1)[np.minimum(deep.items, len(split.items))].clip(1)
    as_models = {
        "rescored by distance": (deep, scores * (1 + distance / distance.mean().clip(1e-9))),
        "rescored by rarity": (deep, scores / rarity**0.5),
        "rescored beyond 0.05": (deep, np.where(distance > 0.05, scores, -np.inf)),
        "deeper, by chance": (deep, chances),
        "deeper, by expected distance": (deep, chances * distance),
        "informed, by chance": (near, better),
    }
    for name, (pool, keys) in as_models.items():
        ranked = reranked(replace(pool, scores=keys), keys, depth)
        yield name, replace(ranked.top(k), deep=ranked.of(sampled_rows(split, k)))
    for price in TRIED_PRICES:
        prices = price * unit
        deeper = choose_top_k(chances, distance, prices, k, summed)
        yield f"deeper, price {price:g}", deep.at(deeper)
        wiser = choose_top_k(better, near_distance, prices, k, summed)
        yield f"informed, price {price:g}", near.at(wiser)
        if not summed:
            yield f"searched, price {price:g}", near.at(searched(better, near_distance, prices, k))


def searched(chances: np.ndarray, distance: np.ndarray, prices: np.ndarray, k: int) -> np.ndarray:
    places, (nodes, weights) = choose_top_k(chances, distance, prices, k), leggauss(NODES)
    per_place = np.outer(prices, discounts_to(k))
    _search(chances, distance, per_place, (nodes + 1) / 2, weights / 2, places)
    return places


@kernel
def _search(
    chances: np.ndarray,
    distances: np.ndarray,
    per_place: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
) -> None:
    """Swap in any item that raises the exact expectation, which the planner only approximates."""
    for user in range(len(places)):
        p, d, chosen, prices = chances[user], distances[user], places[user], per_place[user]
        if chosen[-1] < 0:
            continue
        best, tried = _worth(p, d, chosen, prices, nodes, weights), chosen.copy()
        for place in range(len(chosen) - 1, -1, -1):
            kept = np.delete(chosen, place)
            for item in range(len(p)):
                if p[item] >= 0 and item not in kept:
                    at = len(kept)
                    while at > 0 and p[kept[at - 1]] < p[item]:
                        tried[at] = kept[at - 1]
                        at -= 1
                    tried[at] = item
                    for earlier in range(at):
                        tried[earlier] = kept[earlier]
                    worth = _worth(p, d, tried, prices, nodes, weights)
                    if worth > best:
                        best, chosen[:] = worth, tried


@helper
def _worth(
    p: np.ndarray,
    d: np.ndarray,
    chosen: np.ndarray,
    per_place: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
) -> float:
    """With independent hits, E[1 / (1 + other hits)] is the integral of their E[t^hits]."""
    worth = 0.0
    for place, item in enumerate(chosen):
        worth += p[item] * per_place[place]
    for node in range(len(nodes)):
        product, total = 1.0, 0.0
        for item in chosen:
            factor = 1 - p[item] * (1 - nodes[node])
            product, total = product * factor, total * factor + product * p[item] * d[item]
        worth += weights[node] * total
    return worth
