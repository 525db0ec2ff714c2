"""A few users to look at: typical ones, and those for whom a candidate gains and loses most."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from spade_eval.analysis.example_records import Entry, Example, Examples, Extreme, UserList
from spade_eval.analysis.gate import Terms
from spade_eval.analysis.hits import Values, find_hits, values_of
from spade_eval.core.items import titles_of
from spade_eval.core.lists import Lists
from spade_eval.metrics.base import Context

TYPICAL_USERS = 2
MAX_TITLES = 200
"""Of a longer history, a record keeps so many."""
LEAST_ACCURACY = 0.5
"""Without a gate, the candidate should have this share of the baseline's NDCG."""


def choose_examples(
    context: Context,
    lists: Mapping[str, Lists],
    k: int,
    items: pa.Table | None,
    spade: bool = True,
    gate: Terms | None = None,
) -> Examples:
    """Gains and losses are those of the gate's candidates or, without a gate, of one pair."""
    values = _values(context, lists, k, spade and bool(context.has_plane(context.options).any()))
    baseline, candidates = (gate.baseline, gate.candidates) if gate else _pair(values)
    changes: dict[int, list[Extreme]] = {}
    for row, change in _extremes(values, baseline, candidates):
        changes.setdefault(row, []).append(change)
    order = _by_typicality(values, np.diff(context.split.history.indptr))
    typical = [row for row in order[: TYPICAL_USERS + len(changes)].tolist() if row not in changes]
    titles = titles_of(items)
    users = [
        replace(_example(context, lists, k, titles, values, row), changes=changes.get(row, []))
        for row in (*typical[:TYPICAL_USERS], *changes)
    ]
    return Examples(context.seed, users, baseline, list(candidates))


def example_of(
    context: Context,
    lists: Mapping[str, Lists],
    k: int,
    items: pa.Table | None,
    row: int,
    distances: np.ndarray,
) -> Example:
    """One user alone, given the distances of their test items, which are NaN without a plane."""
    rows = np.array([row])
    alone = replace(context, split=context.split.of(rows), distances={context.options: distances})
    own = {name: one.of(rows) for name, one in lists.items()}
    return _example(alone, own, k, titles_of(items), _values(alone, own, k, True), 0)


def _values(context: Context, lists: Mapping[str, Lists], k: int, spade: bool) -> dict[str, Values]:
    hits = {name: find_hits(context.split, one, k) for name, one in lists.items()}
    return {name: values_of(context, own, k, spade) for name, own in hits.items()}


def _pair(values: Mapping[str, Values]) -> tuple[str, list[str]]:
    """The most accurate lists, and of the others that come near them, those of highest SPADE."""
    ndcg = {name: own["ndcg"].mean() for name, own in values.items()}
    baseline = max(ndcg, key=ndcg.__getitem__)
    others = [name for name in values if (values[name]["ndcg"] != values[baseline]["ndcg"]).any()]
    near = [name for name in others if ndcg[name] >= LEAST_ACCURACY * ndcg[baseline]]
    metric = "spade" if near and "spade" in values[baseline] else "ndcg"
    return baseline, sorted(near or others, key=lambda name: -np.nanmean(values[name][metric]))[:1]


def _extremes(
    values: Mapping[str, Values], baseline: str, candidates: Sequence[str]
) -> Iterator[tuple[int, Extreme]]:
    """The greatest loss and gain in each metric over all candidates. A user may come twice."""
    for metric in ("ndcg", "spade") if candidates else ():
        if metric in values[baseline]:
            own = np.array([values[name][metric] for name in candidates])
            # Rounded, so that the order of a sum never decides between users.
            differences = np.nan_to_num(own - values[baseline][metric]).round(12)
            for sign in (-1, 1):
                which, row = divmod(int((sign * differences).argmax()), own.shape[1])
                if sign * (difference := float(differences[which, row])) > 0:
                    yield row, Extreme(candidates[which], metric, difference)


def _by_typicality(values: Mapping[str, Values], lengths: np.ndarray) -> np.ndarray:
    """The users by how far their values and the length of their history are from the means."""

    def deviation(column: np.ndarray) -> np.ndarray:
        return (column - np.nanmean(column)) ** 2 / (np.nanvar(column) or 1)

    columns = [
        own[metric] for own in values.values() for metric in ("ndcg", "spade") if metric in own
    ]
    far = sum(map(deviation, columns)) / len(columns) + deviation(np.log1p(lengths)) / 2
    return np.argsort(far.round(9), kind="stable")  # those without a plane come last


def _example(
    context: Context,
    lists: Mapping[str, Lists],
    k: int,
    titles: Mapping[str, str],
    values: Mapping[str, Values],
    row: int,
) -> Example:
    split = context.split
    history, held_out = split.history[row].indices, split.test[row].indices
    spade = {name: own["spade"][row] for name, own in values.items() if "spade" in own}
    entries, distance = slice(split.test.indptr[row], split.test.indptr[row + 1]), {}
    had = set(split.had[row].indices.tolist())
    if spade and np.isfinite(list(spade.values())).all():
        own = context.distance(context.options)[entries]
        distance = dict(zip(held_out.tolist(), own.tolist(), strict=True))

    def title(position: int, unknown: Sequence[pa.Scalar] = ()) -> str:
        beyond = position - len(split.items)
        item = (split.items[position] if beyond < 0 else unknown[beyond]).as_py()
        return titles.get(item, item)

    shown = [
        UserList(
            name,
            [
                Entry(
                    title(item, one.unknown_ids),
                    item in held_out,
                    None if item in had else distance.get(item),
                    item in had,
                )
                for item in one.items[row, :k].tolist()
                if item >= 0
            ],
            float(values[name]["ndcg"][row]),
            float(spade[name]) if distance else None,
        )
        for name, one in lists.items()
    ]
    # The hits come first, so that no cut hides one.
    listed = np.concatenate([one.items[row, :k] for one in lists.values()])
    held_out = held_out[np.argsort(~np.isin(held_out, listed), kind="stable")]
    seen, chosen = ([title(i) for i in part[:MAX_TITLES].tolist()] for part in (history, held_out))
    return Example(split.users[row].as_py(), seen, len(history), chosen, len(held_out), shown)
