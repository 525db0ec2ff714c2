"""The formulas of docs/metrics.md, word for word and slowly, on Python sets."""

from itertools import combinations
from math import dist, hypot, log2, sqrt
from statistics import fmean

import numpy as np

from spade_eval import SpadeOptions


class Counts:
    def __init__(self, by_user):
        self.profiles = [set(items) for items in by_user.values()]
        self.n = len(self.profiles)

    def of(self, *items):
        return sum(set(items) <= profile for profile in self.profiles)

    def ppmi(self, i, j, alpha):
        if not self.of(i, j):
            return 0
        return max(0, log2((self.of(i, j) + alpha) / (self.of(i) * self.of(j) / self.n + alpha)))

    def npmi(self, i, j):
        both = self.of(i, j)
        if both in (0, self.n):
            return 1 if both else -1
        return log2(both * self.n / (self.of(i) * self.of(j))) / -log2(both / self.n)

    def cosine(self, i, j):
        return self.of(i, j) and self.of(i, j) / sqrt(self.of(i) * self.of(j))


def catalogue_of(*parts):
    return sorted({item for part in parts for items in part.values() for item in items})


def long_tail(counts, catalogue):
    """The head holds an item if it and all that are as popular fit into 20% of the train items."""
    seen = [counts.of(item) for item in catalogue if counts.of(item)]
    return {i for i in catalogue if 5 * sum(n >= counts.of(i) for n in seen) > len(seen)}


def plane(counts, catalogue, history, options):
    """Each candidate's point, the front, and each candidate's distance."""

    def association(i, j):
        if options.similarity == "npmi":
            return max(0, counts.npmi(i, j))
        return counts.ppmi(i, j, options.alpha)

    raw = {
        i: round(sum(association(i, j) for j in history), 11) for i in catalogue if i not in history
    }
    low, high, top = min(raw.values()), max(raw.values()), max(map(counts.of, catalogue))
    points = {
        i: (counts.of(i) / (top or 1), (y - low) / ((high - low) or 1)) for i, y in raw.items()
    }
    every = set(points.values())
    front = {p for p in every if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in every)}

    def stretched(point):
        return point[0] * sqrt(2 * (1 - options.weight)), point[1] * sqrt(2 * options.weight)

    distances = {i: min(dist(stretched(p), stretched(q)) for q in front) for i, p in points.items()}
    return points, front, distances


def swapped_spade(counts, catalogue, history, hits, order):
    """`spade_swapped` by user, given each user's hits and the random order of all of them."""

    def similarity(item, own):
        return round(sum(counts.ppmi(item, j, 1) for j in own if j != item), 11)

    def span(own):
        values = [similarity(item, own) for item in catalogue if item not in own]
        return min(values), max(values)

    circle = [user for user in order if len(set(span(history[user]))) == 2]
    values, top = dict.fromkeys(order, np.nan), max(map(counts.of, catalogue))
    for user, lender in zip(circle, circle[1:] + circle[:1], strict=True):
        if user != lender:
            low, high = span(history[lender])
            _, front, _ = plane(counts, catalogue, history[lender], SpadeOptions())
            points = [
                (counts.of(i) / top, (similarity(i, history[lender]) - low) / (high - low))
                for i in hits[user]
            ]
            values[user] = fmean([min(dist(p, q) for q in front) for p in points] or [0])
    return values


def _mean(values):
    values = [value for value in values if value is not None]
    return fmean(values) if values else np.nan


def _cosine(a, b):
    return min(max(np.dot(a, b) / hypot(*a) / hypot(*b), 0), 1) if any(a) and any(b) else None


def user_metrics(counts, catalogue, history, test, scored, k, features, options):
    """`scored` maps the listed items, in order, to their scores."""
    top = list(scored)[:k]
    hits = [item for item in top if item in test]
    popular = sorted((i for i in catalogue if i not in history), key=lambda i: (-counts.of(i), i))
    primitive = popular[:k]
    points, _, distances = plane(counts, catalogue, history, options)
    has_plane = any(y for _, y in points.values())
    ranks = [top.index(item) + 1 for item in hits]

    def weight(items, item):
        return k - items.index(item) if item in items else 0

    def gain(item):
        best, most = max(scored.values()), counts.of(popular[0])
        ours = min(max(scored[item] / best, 0), 1) if best > 0 else 0
        return max(ours - (counts.of(item) / most if item in primitive and most else 0), 0)

    described = [features[j] for j in history if any(features.get(j, ()))]

    def content(item):
        known = described and any(features.get(item, ()))
        return 1 - max(_cosine(features[item], other) for other in described) if known else None

    def profile(item):
        cosine = _cosine(features.get(item, ()), np.mean(described, axis=0)) if described else None
        return 0 if cosine is None else 1 - cosine

    most, tail = max(map(counts.of, catalogue)), long_tail(counts, catalogue)
    return {
        "spade": fmean([distances[item] for item in hits] or [0]) if has_plane else np.nan,
        "hit_distance": _mean(distances[item] for item in hits if has_plane),
        "ndcg": sum(1 / log2(r + 1) for r in ranks)
        / sum(1 / log2(r + 2) for r in range(min(k, len(test)))),
        "hit_rate": float(bool(hits)),
        "precision": len(hits) / k,
        "recall": len(hits) / len(test),
        "mrr": 1 / ranks[0] if hits else 0,
        "map": sum(n / r for n, r in enumerate(ranks, 1)) / min(k, len(test)),
        "primitivity": sum(max(weight(top, i) - weight(primitive, i), 0) for i in top) / k,
        "unexpectedness": len(set(top) - set(primitive)) / k,
        "serendipity": len(set(hits) - set(primitive)) / k,
        "serendipity_gain": sum(map(gain, hits)) / k,
        "serendipity_content": sum(content(item) or 0 for item in hits) / k,
        "serendipity_cosine": sum(
            1 - max(counts.cosine(i, j) for j in history) for i in hits if history
        )
        / k,
        "serendipity_profile": sum(map(profile, hits)) / k,
        "novelty": _mean(-log2(max(counts.of(i), 1) / most) for i in top),
        "self_information": _mean(-log2(max(counts.of(i), 1) / counts.n) for i in top),
        "cooccurrence": _mean(
            min((1 - counts.npmi(i, j)) / 2 for j in history) for i in top if history
        ),
        "content_distance": _mean(map(content, top)),
        "diversity": _mean(1 - counts.cosine(i, j) for i, j in combinations(top, 2)),
        "content_diversity": 1
        - _mean(_cosine(features.get(i, ()), features.get(j, ())) for i, j in combinations(top, 2)),
        "average_popularity": _mean(map(counts.of, top)),
        "long_tail_share": len(tail & set(top)) / k,
        "recall_long_tail": _mean(item in top for item in tail & set(test)),
    }
