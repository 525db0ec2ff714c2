"""The gate's lists on one split, scored once more with a repair of ours undone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from spade_eval.analysis.gate import Overlap, Terms, overlaps_of
from spade_eval.analysis.hits import Values
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import entry_of, row_numbers
from spade_eval.core.repairs import NEGLIGIBLE_SHARE, REPEATS, without_repairs
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import Choice, score_lists
from spade_eval.metrics.geometry import locate


@dataclass(frozen=True)
class AsServed:
    candidates: list[str]
    """Those whose verdict the repair may have decided."""
    users: pa.Array
    values: dict[str, Values]
    overlaps: dict[str, Overlap]


def score_as_served(
    context: Context, lists: Mapping[str, Lists], terms: Terms, metrics: Choice, k: int
) -> dict[str, AsServed]:
    """By repair, where it matters for some candidate."""
    found, names = {}, [terms.baseline, *terms.candidates]
    wanted = [metric for metric in metrics if metric in (*terms.metrics, "ndcg", "spade")]
    chosen: Choice = {m: metrics[m] for m in wanted} if isinstance(metrics, Mapping) else wanted
    for repair, split in without_repairs(context.split).items():
        served = {
            n: _for_all(lists[n].as_served.get(repair, lists[n]), split).top(k) for n in names
        }
        if repair == REPEATS:
            holding = {name for name in names if _holds_history(split, served[name])}
            affected = [name for name in terms.candidates if holding & {name, terms.baseline}]
        elif repair in lists[terms.baseline].as_served:  # a model of ours lists no excluded item
            share = {name: _excluded_share(context.split, served[name]) for name in names}
            affected = [n for n in names if share[n] - share[terms.baseline] > NEGLIGIBLE_SHARE]
        else:
            continue
        if not affected:
            continue
        own = context if repair != REPEATS else _on_repeats(context, split)
        if isinstance(own.primitive, Lists):
            own = replace(own, primitive=_for_all(own.primitive, split))
        scores = {name: score_lists(own, one, chosen) for name, one in served.items()}
        values = {
            name: {metric: one.values(metric)[:, -1].copy() for metric in one.per_user}
            for name, one in scores.items()
        }
        found[repair] = AsServed(
            affected, split.users, values, overlaps_of(terms, served, split, k)
        )
    return found


def _on_repeats(context: Context, split: Split) -> Context:
    """The planes are as they were, so only the users who come back need theirs."""
    options, test = context.options, context.split.test
    if options.statistics != "train" or options not in context.distances:
        return replace(context, split=split, distances={})
    users = row_numbers(before := split.test[: test.shape[0]])
    # A repeat's distance tells only whether its user has a plane, so any of theirs will do.
    entries = np.maximum(entry_of(test, users, before.indices), test.indptr[users])
    more = locate(split, options, rows=slice(test.shape[0], None)).distance
    distances = np.append(context.distances[options][entries], more)
    return replace(context, split=split, distances={options: distances})


def _for_all(lists: Lists, split: Split) -> Lists:
    """With no list for the users who come back with the repeats, unless they have one."""
    more = (0, len(split.users) - len(lists.items)), (0, 0)
    scores = None if lists.scores is None else np.pad(lists.scores, more, constant_values=-np.inf)
    return replace(lists, items=np.pad(lists.items, more, constant_values=-1), scores=scores)


def _holds_history(split: Split, lists: Lists) -> bool:
    users = np.arange(len(split.users))[:, None]
    return bool((entry_of(split.had, users, lists.items) >= 0).any())


def _excluded_share(split: Split, lists: Lists) -> float:
    excluded = split.masks.excluded(split.users, pa.concat_arrays([split.items, lists.unknown_ids]))
    return float(excluded.holds(np.arange(len(split.users))[:, None], lists.items).mean())
