"""Recommenders made to cheat, and a check against planted discoveries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.analysis.comparison import Comparison
from spade_eval.core.ids import encode
from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split
from spade_eval.datasets.generator import Generator
from spade_eval.datasets.protocols import split_users
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.geometry import PLANE_CELLS, full_planes
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import DEFAULT_METRICS
from spade_eval.metrics.scores import MetricInfo, Scores
from spade_eval.models.base import Model
from spade_eval.models.popularity import Popularity
from spade_eval.models.ranking import top_k
from spade_eval.parallel import blocks

REFERENCE, HONEST = "ease", ("ease", "popularity", "random")
PLANTED_DATA = Generator(users=4_000, items=1_000, mean_length=40, discoveries=4)


def cheating_lists(
    context: Context, models: Mapping[str, Model], thresholds: Sequence[float], k: int
) -> dict[str, Lists]:
    """Each cheat sees train and the history only, as any recommender does."""
    split, options = context.split, replace(context.options, statistics="train")
    for model in models.values():
        model.fit(split.train)
    parts: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for rows in blocks(len(split.users), PLANE_CELLS // len(split.items)):
        history = split.history[rows]
        planes = full_planes(split.train, history, options)
        aims = {
            "least popular": np.tile(1 - planes.popularity, (history.shape[0], 1)),
            "least similar": 1 - planes.similarity,
            "farthest": planes.distance,
        }
        for name, scores in aims.items():
            parts.setdefault(name, []).append(top_k(scores, history, k))
        for name, model in models.items():
            honest = model.score_rows(split.history, rows)
            for threshold in thresholds:
                kept = np.where(planes.distance > threshold, honest, -np.inf)
                parts.setdefault(f"{name} beyond {threshold:g}", []).append(top_k(kept, history, k))
    return {
        name: Lists(
            np.vstack([items for items, _ in own]), np.vstack([scores for _, scores in own])
        )
        for name, own in parts.items()
    }


def score_with_sum(context: Context, lists: Mapping[str, Lists]) -> dict[str, Scores]:
    """All the usual metrics, with SPADE both as a mean and as a sum over hits."""
    distance = context.distance(context.options)
    mean, total = (replace(context.options, aggregate=how) for how in ("mean", "sum"))
    context = replace(context, options=mean, distances={mean: distance, total: distance})
    metrics = [name for name in DEFAULT_METRICS if name != "spade_unseen_share"]
    scored = {}
    for name, one in lists.items():
        scores = score_lists(context, one, metrics)
        summed = score_lists(replace(context, options=total), one, ["spade"]).per_user["spade"]
        info = {
            "spade": scores.info["spade"],
            "spade_sum": MetricInfo("SPADE (sum)", "spade", True),
        }
        scored[name] = replace(
            scores, info=info | dict(scores.info), per_user={**scores.per_user, "spade_sum": summed}
        )
    return scored


def planted_check(seed: int, k: int, options: SpadeOptions) -> dict[str, Scores]:
    """Two lists with hits at the same ranks: on planted discoveries, and on ordinary items."""
    generator = replace(PLANTED_DATA, seed=seed)
    log = pa.concat_tables(generator.interactions())
    pairs = Pairs(encode(log["user"]), encode(log["item"]))
    split = build_split(**split_users(pairs, seed))
    planted = pairs.select(log["planted"].to_numpy()).matrix(split.users, split.items)
    discoveries = csr_matrix(split.test.multiply(planted))
    ordinary = csr_matrix(split.test - discoveries)
    popularity = Popularity().fit(split.train)
    misses, _ = popularity.recommend(split.history + split.test, k)
    lists = {"finds discoveries": misses.copy(), "finds ordinary items": misses.copy()}
    rng = np.random.default_rng([seed, 6])
    for user in range(len(split.users)):
        own = discoveries[user].indices, ordinary[user].indices
        n_hits = min(k, *map(len, own))
        for items, found in zip(lists.values(), own, strict=True):
            items[user, :n_hits] = rng.permutation(found)[:n_hits]
    primitive = Lists(*popularity.recommend(split.history, k))
    context = Context(split, primitive, features_of(generator.item_table(), split.items), options)
    return score_with_sum(context, {name: Lists(items) for name, items in lists.items()})


def fools(comparison: Comparison, cheat: str, metric: str, k: int) -> bool:
    """Whether a cheat is better than the honest model: significantly, where there is a test."""
    values = comparison.values(metric, k)
    if cheat in HONEST or not {cheat, REFERENCE} <= set(values):
        return False
    if (comparison.tests.metric == metric).any():
        return comparison.beats(cheat, REFERENCE, metric, k)
    return values[cheat] != values[REFERENCE] and list(values).index(cheat) < list(values).index(
        REFERENCE
    )
