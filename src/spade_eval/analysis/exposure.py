"""What a gate's candidates change in what the test users are shown, whatever they then choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.analysis.gate import Terms
from spade_eval.core.ids import positions, union
from spade_eval.core.items import titles_of
from spade_eval.core.lists import Lists
from spade_eval.core.split import Split
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists

DIFFERS = "top_k_differs"
EXPOSURE_METRICS = ("coverage", "long_tail_coverage", "long_tail_share", "average_popularity")
_PAIR, _VALUES = ["algorithm", "baseline"], ["value", "baseline_value"]


@dataclass(frozen=True)
class Exposure:
    """On one split, at the table's K."""

    metrics: pd.DataFrame
    items: pd.DataFrame
    """For each candidate, the share of its lists and of the baseline's that hold an item."""

    def pairs(self, candidate: str) -> dict[str, list[float]]:
        """By metric, the candidate's value and the baseline's."""
        own = self.metrics[self.metrics.algorithm == candidate]
        return dict(zip(own.metric, own[_VALUES].to_numpy().tolist(), strict=True))


def exposure_of(
    context: Context, lists: Mapping[str, Lists], terms: Terms, k: int, items: pa.Table | None
) -> Exposure:
    top = {name: lists[name].top(k) for name in (terms.baseline, *terms.candidates)}
    values = {name: score_lists(context, one, EXPOSURE_METRICS).at(k) for name, one in top.items()}
    rows, by_item, titles = [], [], titles_of(items)
    for name in terms.candidates:
        differs, shown = _compared(context.split, top[name], top[terms.baseline])
        ours, theirs = values[name] | {DIFFERS: differs}, values[terms.baseline]
        rows += [
            (name, terms.baseline, metric, ours.get(metric, np.nan), theirs.get(metric, np.nan))
            for metric in (DIFFERS, *EXPOSURE_METRICS)
        ]
        named = [titles.get(item, item) for item in shown["item"]]
        by_item.append(shown.assign(algorithm=name, baseline=terms.baseline, title=named))
    return Exposure(pd.DataFrame(rows, columns=[*_PAIR, "metric", *_VALUES]), pd.concat(by_item))


def _compared(split: Split, ours: Lists, theirs: Lists) -> tuple[float, pd.DataFrame]:
    """The share of the places whose item the other list lacks, and a row for each listed item."""
    # Items outside the catalogue are numbered file by file, so they get one numbering here.
    unknown, n_items = union(ours.unknown_ids, theirs.unknown_ids), len(split.items)
    ids = pa.concat_arrays([split.items, unknown])
    both = [
        np.r_[:n_items, n_items + positions(one.unknown_ids, unknown), -1][one.items]
        for one in (ours, theirs)
    ]
    merged = np.sort(np.hstack(both), axis=1)
    kept = ((merged[:, 1:] == merged[:, :-1]) & (merged[:, 1:] >= 0)).sum()
    places = np.maximum(*((one >= 0).sum(axis=1) for one in both)).sum()
    counts = np.column_stack([np.bincount(one[one >= 0], minlength=len(ids)) for one in both])
    shown = np.flatnonzero(counts.any(axis=1))
    table = pd.DataFrame(counts[shown] / len(split.users), columns=_VALUES)
    table["item"] = ids.take(shown).to_pylist()
    table["train_users"] = np.pad(split.item_counts, (0, len(unknown)))[shown]
    return (places - kept) / max(places, 1), table


def mean_exposure(by_seed: Sequence[Exposure]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By metric and by item. A metric's change is relative, and an item's is a difference."""
    metrics = pd.concat(one.metrics for one in by_seed)
    metrics = metrics.groupby([*_PAIR, "metric"], sort=False).mean().reset_index()
    metrics["change"] = metrics.value / metrics.baseline_value.replace(0, np.nan) - 1
    groups = pd.concat(one.items for one in by_seed).groupby([*_PAIR, "item", "title"])
    # An item has no row in a seed that never lists it, where its exposure is 0.
    items = groups[["train_users"]].mean().join(groups[_VALUES].sum() / len(by_seed))
    # Rounded, so that the order of a sum never decides between items.
    items["change"] = (items.value - items.baseline_value).round(12)
    items = items.sort_values(["algorithm", "change", "item"], ascending=[True, False, True])
    return metrics, items.reset_index()
