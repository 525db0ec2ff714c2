"""A user's ranked lists, repaired and checked against a split."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spade_eval.core.ids import Coded, positions
from spade_eval.core.lists import Lists, entry_of
from spade_eval.core.split import Split
from spade_eval.errors import InputError, counted, examples
from spade_eval.inputs.numbers import numbers
from spade_eval.inputs.table import Request, Table

LIST_COLUMNS = Request(("user", "item"), ("rank", "score"))


def align_lists(table: Table, split: Split, k: int) -> Lists:
    """Order each user's rows, drop repeats and history items, and cut at k."""
    users, items = table.ids("user"), table.ids("item")
    scores = numbers(table, table.columns["score"], "score") if "score" in table.columns else None
    order, notes = _ranking(table, users, items, scores)
    catalogue_position = positions(items.ids, split.items).copy()
    unknown = catalogue_position < 0
    catalogue_position[unknown] = len(split.items) + np.arange(unknown.sum())
    rows, columns = users.within(split.users), catalogue_position[items.codes]
    _refuse_other_ids(table.name, split, users, items, unknown)

    if ignored := int((positions(users.ids, split.users) < 0).sum()):
        notes.append(f"ignored {counted(ignored, 'user')} with a list but no test item")
    order = order[rows[order] >= 0]
    pair = rows[order].astype(np.int64) * len(items.ids) + items.codes[order]
    first = np.sort(np.unique(pair, return_index=True)[1])
    if repeats := len(order) - len(first):
        notes.append(f"removed {counted(repeats, 'repeated item')} from the lists")
    order = order[first]
    seen = entry_of(split.history, rows[order], columns[order]) >= 0
    if seen.any():
        notes.append(f"removed {counted(int(seen.sum()), 'history item')} from the lists")
    order = order[~seen]
    place = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    order, place = order[place < k], place[place < k]

    def grid(values: np.ndarray, padding: float) -> np.ndarray:
        filled = np.full((len(split.users), k), padding, values.dtype)
        filled[rows[order], place] = values[order]
        return filled

    ranked = grid(columns, -1)
    listed_scores = None if scores is None else grid(scores, -np.inf)
    return Lists(ranked, listed_scores, items.ids.filter(unknown), [*table.notes, *notes])


def _ranking(
    table: Table, users: Coded, items: Coded, scores: np.ndarray | None
) -> tuple[np.ndarray, list[str]]:
    """Row numbers by user and then by rank, or by falling score with ties to the first item."""
    keys = {"user": users.codes}
    if "rank" in table.columns:
        keys["rank"] = numbers(table, table.columns["rank"], "rank")
    if scores is not None:
        keys["score"] = -scores
    if len(keys) == 1:
        raise InputError(
            f"{table.name}: no rank or score column among {examples(table.header, 12)}. "
            "Add one, or name it with --rank-column or --score-column"
        )
    keys["item"] = items.codes
    order = np.asarray(pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]), int)
    if "rank" not in keys:
        return order, []
    earlier, later = order[:-1], order[1:]
    same_user = users.codes[earlier] == users.codes[later]
    clash = same_user & (keys["rank"][earlier] == keys["rank"][later])
    clash &= items.codes[earlier] != items.codes[later]
    if clash.any():
        row = max(earlier[clash][0], later[clash][0])
        user, rank = users.ids[users.codes[row]].as_py(), keys["rank"][row]
        raise table.error(row, f"user {user!r} has two different items at rank {rank:g}")
    ranks = keys["rank"]
    starts = order[np.diff(users.codes[order], prepend=-1) > 0]
    oddities = {
        "closed gaps in the ranks of {}": np.concatenate(
            [starts[ranks[starts] > 1], later[same_user & (ranks[later] > ranks[earlier] + 1)]]
        )
    }
    if scores is not None:
        rising = later[same_user & (scores[later] > scores[earlier])]
        oddities["ranks and scores disagree in {}; the ranks decide"] = rising
    return order, [
        note.format(counted(len(np.unique(users.codes[rows])), "list"))
        for note, rows in oddities.items()
        if len(rows)
    ]


def _refuse_other_ids(
    name: str, split: Split, users: Coded, items: Coded, unknown: np.ndarray
) -> None:
    strangers = positions(users.ids, split.known_users) < 0
    untested = positions(users.ids, split.users) < 0
    if strangers.sum() * 2 > len(strangers) or (len(untested) and untested.all()):
        odd = users.ids.filter(strangers if strangers.any() else untested)
        raise InputError(
            f"{name}: {len(odd):,} of its {len(users.ids):,} users are not test users. It has "
            f"{examples(odd[:4].to_pylist())}; test has {examples(split.users[:4].to_pylist())}. "
            "Were the lists made for another split or seed, or do they hold internal indices?"
        )
    if (outside := int(unknown[items.codes].sum())) * 2 > len(items.codes):
        raise InputError(
            f"{name}: {outside:,} of its {len(items.codes):,} items are not in the catalogue. It "
            f"has {examples(items.ids.filter(unknown)[:4].to_pylist())}; the catalogue has "
            f"{examples(split.items[:4].to_pylist())}. Do the lists hold internal indices?"
        )
