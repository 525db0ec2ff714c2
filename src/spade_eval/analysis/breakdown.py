"""Where a model's SPADE comes from: which users, which items, which hits."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from spade_eval.analysis.hits import find_new_hits, values_of
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import row_numbers
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context

FACTORS = ["spade", "hit_rate", "hit_distance", "ndcg"]
TOP_HITS = 5
PERFECT = "(perfect lists)"


def perfect_lists(split: Split, k: int, seed: int) -> Lists:
    """Each user's test items in random order: NDCG 1, with no preference for far items."""
    users = row_numbers(split.test)
    order = np.lexsort((np.random.default_rng([seed, 5]).random(len(users)), users))
    place = np.arange(len(users)) - split.test.indptr[users]
    items = np.full((len(split.users), k), -1, np.int32)
    items[users[place < k], place[place < k]] = split.test.indices[order][place < k]
    return Lists(items)


def _thirds(split: Split) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each group as flags on the test pairs."""
    yield "all", "all", np.ones(split.test.nnz, bool)
    lengths = np.diff(split.history.indptr)
    third = np.searchsorted(np.quantile(lengths, [1 / 3, 2 / 3]), lengths)
    for number, name in enumerate(("light", "medium", "heavy")):
        yield "activity", name, (third == number)[row_numbers(split.test)]
    # Tail, middle and head each hold a third of the train interactions.
    counts = np.sort(split.item_counts)
    borders = counts[np.searchsorted(counts.cumsum(), counts.sum() * np.array([1, 2]) / 3)]
    third = np.searchsorted(borders, split.item_counts)
    for number, name in enumerate(("tail", "middle", "head")):
        yield "popularity", name, (third == number)[split.test.indices]


def break_down(context: Context, lists: Mapping[str, Lists], k: int, seed: int) -> pd.DataFrame:
    """SPADE and its factors when only one group's test pairs count, over users with a plane."""
    split, has_distance = context.split, np.isfinite(context.distance(context.options))
    every = {**lists, PERFECT: perfect_lists(split.without_repeats(), k, seed)}
    hits = {name: find_new_hits(split, one, k) for name, one in every.items()}
    rows, owners = [], row_numbers(split.test)
    for by, group, members in _thirds(split):
        pairs = members & has_distance & split.is_new
        relevant = np.bincount(owners[pairs], minlength=len(split.users))
        if not (users := relevant > 0).any():
            continue
        for name, own in hits.items():
            values = values_of(context, own.select(pairs[own.entries]), k, relevant=relevant)
            means = {metric: column[users].mean() for metric, column in values.items()}
            means["hit_distance"] = means["spade"] / (means["hit_rate"] or np.nan)
            labels = {"by": by, "group": group, "algorithm": name, "n_users": int(users.sum())}
            rows.append(labels | means)
    return pd.DataFrame(rows).reindex(columns=["by", "group", "algorithm", *FACTORS, "n_users"])


def farthest_hits(
    context: Context, lists: Mapping[str, Lists], k: int, titles: Mapping[str, str]
) -> pd.DataFrame:
    split, distance = context.split, context.distance(context.options)
    rows = []
    for name, one in lists.items():
        hits = find_new_hits(split, one, k)
        hits = hits.select(np.isfinite(distance[hits.entries]))
        users, places, far = hits.users, hits.places, distance[hits.entries]
        for hit in np.argsort(-far.round(12), kind="stable")[:TOP_HITS]:
            position = one.items[users[hit], places[hit]]
            item = split.items[position].as_py()
            user, count = split.users[users[hit]].as_py(), split.item_counts[position]
            rows.append(
                (name, user, item, titles.get(item, item), places[hit] + 1, count, far[hit])
            )
    columns = ["algorithm", "user", "item", "title", "rank", "train_users", "distance"]
    return pd.DataFrame(rows, columns=columns)
