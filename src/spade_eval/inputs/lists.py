"""A user's ranked lists, repaired and checked against a split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from spade_eval.core.ids import Coded, positions, refuse_respelt
from spade_eval.core.lists import ENOUGH_ENDS, HeadTailHits, Lists, head_tail_hits, sampled_rows
from spade_eval.core.masks import ENOUGH_TO_COMPARE
from spade_eval.core.split import Split
from spade_eval.inputs import ranking, unsupported_formats
from spade_eval.inputs.columns import name_it
from spade_eval.inputs.feedback import is_missing_id
from spade_eval.inputs.files import set_it
from spade_eval.inputs.numbers import numbers
from spade_eval.inputs.ranking import Entries
from spade_eval.inputs.table import Request, UserTable
from spade_eval.runtime.errors import InputError, counted, examples
from spade_eval.runtime.limits import reference_depth
from spade_eval.runtime.messages import Message

LIST_COLUMNS = Request(("user", "item"), ("rank", "score", "algorithm"))
PADDING_IDS = ("-1", "-1.0", "[PAD]", "<pad>", "<PAD>")
MASKED = -3.4e38
"""A score this low, such as -inf or the lowest float32, marks an item that was not to be listed."""
BY_RANK = "order and scores disagree in {}; the order decides, unless you say --read FILE rank=none"
BY_SCORE = "rows and scores disagree in {}; scores decide, unless you say --read FILE ordered=true"
# What is counted while the lists are put in order: its note, and what it is a count of.
NOTES = {
    "gaps": (Message("rank-gaps-closed", "closed gaps in the ranks of {}"), "list"),
    "rising": (Message("ranks-against-scores", BY_RANK), "list"),
    "moved": (Message("rows-against-scores", BY_SCORE), "list"),
    "tied": (
        Message("tied-scores", "tied scores in {}, ordered by a fixed hash of user and item"),
        "list",
    ),
    "tied in TREC": (Message("tied-scores", "tied scores in {}, ordered as by trec_eval"), "list"),
    "untested": (Message("list-without-test", "ignored {} with a list but no test item"), "user"),
    "padding": (
        Message("padding-dropped", "dropped {} of padding from the ends of the lists"),
        "row",
    ),
    "repeats": (Message("repeated-items-removed", "removed {} from the lists"), "repeated item"),
    "seen": (Message("history-items-removed", "removed {} from the lists"), "history item"),
    "excluded": (Message("excluded-items-removed", "removed {} from the lists"), "excluded item"),
}


def by_algorithm(table: UserTable) -> dict[str, UserTable]:
    """The rows of each algorithm in a file that holds several; otherwise nothing."""
    if "algorithm" not in table.columns or pa.types.is_nested(table.columns["algorithm"].type):
        return {}
    if pc.count_distinct(table.columns["algorithm"].cast(pa.string())).as_py() < 2:
        return {}
    names = table.ids("algorithm")
    if "rank" in table.columns and "algorithm" not in table.chosen:
        places = table.ids("user").codes + 1j * numbers(table, table.columns["rank"], "rank")
        if len(np.unique(places)) == len(places):
            raise name_it(
                f"{table.name}: {table.titles['algorithm']!r} has several values, but no user has "
                "a rank twice, so this could be one algorithm or several",
                "algorithm",
                table.titles["algorithm"],
                "Say `none` for one, or split them",
            )
    return {name: table.keep(names.codes == n) for n, name in enumerate(names.ids.to_pylist())}


def align_lists(
    table: UserTable, split: Split, k: int, padding: Sequence[str] | None = None, lift_k: int = 0
) -> Lists:
    """Order each user's rows, drop padding, repeats, history and excluded items; cut at k.

    With `lift_k`, the deep lists for a curve at that K are kept too.
    """
    ranking.refuse_second_order(table)
    entries = _entries(_of_test_users(table, split), split, padding or ())
    users, items = entries.users, entries.items
    user_rows, columns = positions(users.ids, split.users), positions(items.ids, split.items).copy()
    unknown = columns < 0
    columns[unknown] = len(split.items) + np.arange(unknown.sum())
    _refuse_other_ids(table, split, users, items, user_rows < 0, unknown)
    ranking.refuse_swapped_roles(entries)

    def blank(*shape: int) -> Lists:
        scores = None if entries.scores is None else np.full(shape, -np.inf)
        return Lists(np.full(shape, -1, np.int32), scores, items.ids.filter(pa.array(unknown)))

    def fill(lists: Lists, row_of: np.ndarray, rows: np.ndarray, found: Counter[str]) -> None:
        rows, places = _top(entries, rows, depth := lists.items.shape[1], found)
        cells = row_of[users.codes[rows]].astype(np.intp) * depth + places
        lists.items.ravel()[cells] = columns[items.codes[rows]]
        if lists.scores is not None and entries.scores is not None:
            lists.scores.ravel()[cells] = entries.scores[rows]

    def new_among(rows: np.ndarray) -> np.ndarray:
        return rows[~_is_in(split.had, user_rows[users.codes[rows]], columns[items.codes[rows]])]

    lists, deep = blank(len(split.users), k), None
    if lift_k:
        sample = split.users.take(sampled_rows(split, lift_k))
        deep, deep_rows = blank(len(sample), reference_depth(lift_k)), positions(users.ids, sample)
    found = Counter(untested=int((user_rows < 0).sum()))
    excluded = split.masks.excluded(users.ids, items.ids)
    is_padding = positions(items.ids, pa.array(padding or (), pa.string())) >= 0
    endings: Counter[int] = Counter()
    ends = HeadTailHits()
    for block in ranking.user_blocks(users):
        rows = ranking.in_order(entries, block)
        found.update(ranking.oddities(entries, rows))
        rows = rows[user_rows[users.codes[rows]] >= 0]
        if is_padding.any():
            rows = _without_padding(entries, rows, is_padding, found)
        whole, rows = rows, _without_repeats(entries, rows, found)
        if padding is None and len(rows) < len(whole) and not table.by_title:
            endings.update(_repeated_endings(entries, whole))
        if padding is None and (zero := pc.index(items.ids, "0").as_py()) >= 0:
            at = np.flatnonzero(items.codes[rows] == zero)
            owners = np.pad(users.codes[rows], 1, constant_values=-1)
            ends_list = (owners[at] == owners[at + 1]) & (owners[at + 1] != owners[at + 2])
            found.update(zeros=len(at), last_zeros=int(ends_list.sum()))
        if not split.allows_repeats:
            whole, rows = rows, new_among(rows)
            found["seen"] += len(whole) - len(rows)
        if excluded.pairs.nnz or len(excluded.items):
            barred = excluded.holds(users.codes[rows], items.codes[rows])
            found["excluded"] += int(barred.sum())
            rows = rows[~barred]
        if ends.lists < ENOUGH_ENDS:
            ends += head_tail_hits(
                split.test, user_rows[users.codes[rows]], columns[items.codes[rows]]
            )
        fill(lists, user_rows, rows, found)
        if deep:
            rows = rows[deep_rows[users.codes[rows]] >= 0]
            fill(deep, deep_rows, new_among(rows) if split.allows_repeats else rows, Counter())

    ranking.refuse_reversed_ranks(entries, found)
    may_be_mixed = table.unexplained or 4 * found["repeats"] > len(table)
    is_rescored = found["rescored"] >= max(ENOUGH_TO_COMPARE, len(users.ids) / 2)
    if is_rescored and may_be_mixed and "algorithm" not in table.chosen:
        raise set_it(
            f"{table.name}: {counted(found['rescored'], 'list')} give one item two scores. If "
            "several runs were mixed, split them, or name the column that tells them apart with "
            "--algorithm-column. To count each item once, at its highest score, say so",
            table.name,
            "algorithm",
            "none",
        )
    _refuse_undeclared_padding(entries, endings, found)
    notes = [note.counting(found[n], noun) for n, (note, noun) in NOTES.items() if found[n]]
    return replace(lists, notes=[*entries.table.account(), *notes], ends=ends, deep=deep)


def _of_test_users(table: UserTable, split: Split) -> UserTable:
    """An array has a row for each number, whether or not that is anyone's id."""
    if table.numbered_rows is None:
        return table
    numbered = pa.array(np.arange(table.numbered_rows)).cast(pa.string())
    if (outside := positions(split.users, numbered) < 0).any():
        raise InputError(
            f"{table.name} has {counted(table.numbered_rows, 'row')}, which stand for the users "
            f"from 0, but test has {split.users[int(outside.argmax())].as_py()!r}. "
            "Say whose rows they are with spade_eval.File(lists, users=ids), or save a table"
        )
    users = table.ids("user")
    if not (others := int((positions(users.ids, split.users) < 0).sum())):
        return table
    table = table.keep(users.within(split.users) >= 0)
    note = Message("array-rows-ignored", "ignored {} whose number is no test user's")
    table.notes.append(note.counting(others, "row"))
    return table


def _entries(table: UserTable, split: Split, padding: Sequence[str]) -> Entries:
    items, scores = table.ids("item"), None
    is_padding = positions(items.ids, pa.array([*PADDING_IDS, *padding])) >= 0
    is_padding |= is_missing_id(items.ids, "item")
    is_padding &= positions(items.ids, split.items) < 0
    if is_padding.any():
        real = ~is_padding[items.codes]
        note = Message("padding-dropped", "dropped {} of padding")
        table, items = table.keep(real, note), items.select(real)
    if "score" in table.columns:
        scores = numbers(table, table.columns["score"], "score", minus_infinity=True)
        if not (real := scores > MASKED).all():
            text = "dropped {} with a score of -inf or the lowest float"
            table = table.keep(real, Message("masked-scores-dropped", text))
            items, scores = items.select(real), scores[real]
    if not len(table):
        raise InputError(f"{table.name} holds nothing but padding and masked items")
    return Entries(table, table.ids("user"), items, ranking.ranks_of(table), scores)


def _without_padding(
    entries: Entries, rows: np.ndarray, is_padding: np.ndarray, found: Counter[str]
) -> np.ndarray:
    """An id that is also an item's is padding only where no other item follows it."""
    users, real = entries.users.codes[rows], ~is_padding[entries.items.codes[rows]]
    last_real = np.full(len(entries.users.ids), -1)
    np.maximum.at(last_real, users[real], np.flatnonzero(real))
    kept = np.arange(len(rows)) <= last_real[users]
    found["padding"] += int((~kept).sum())
    return rows[kept]


def _repeated_endings(entries: Entries, rows: np.ndarray) -> list[int]:
    """The last item of each list that ends in one item twice."""
    users, items = entries.users.codes[rows], entries.items.codes[rows]
    ends = np.flatnonzero(np.diff(users, append=-1)[1:]) + 1
    return items[ends[(users[ends - 1] == users[ends]) & (items[ends - 1] == items[ends])]].tolist()


def _refuse_undeclared_padding(
    entries: Entries, endings: Counter[int], found: Counter[str]
) -> None:
    signs = []
    for code, lists in endings.most_common(1):
        item = entries.items.ids[code].as_py()
        if (lists > 1 or item == "0") and 2 * lists > endings.total():
            signs.append((item, f"repeats at the end of {counted(lists, 'list')}"))
    if (lists := found["last_zeros"]) >= max(ranking.SEVERAL_LISTS, 0.9 * found["zeros"]):
        signs.append(("0", f"ends {counted(lists, 'list')} and is seldom elsewhere"))
    for item, sign in signs:
        raise InputError(
            f"{entries.table.name}: the item {item!r} {sign}, like padding. If it is padding, say "
            f"so with --padding {item}, or with `padding: {item}` in a config or a Layout. If it "
            "is not, say `none` there"
        )


def _without_repeats(entries: Entries, rows: np.ndarray, found: Counter[str]) -> np.ndarray:
    pairs = entries.users.codes[rows].astype(np.int64) * len(entries.items.ids)
    pairs += entries.items.codes[rows]
    if np.diff(np.sort(pairs)).all():
        return rows
    _, first, same = np.unique(pairs, return_index=True, return_inverse=True)
    found["repeats"] += len(rows) - len(first)
    if entries.ranks is None and entries.scores is not None:
        scores = entries.scores[rows]
        found["rescored"] += entries.lists_among(rows[scores != scores[first[same]]])
    return rows[np.sort(first)]


def _is_in(matrix: csr_matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if not len(rows):
        return np.zeros(0, bool)
    inside = columns < matrix.shape[1]
    return inside & (np.asarray(matrix[rows, columns * inside]).ravel() != 0)


def _top(
    entries: Entries, rows: np.ndarray, k: int, found: Counter[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The first k rows of each user, and their places from 0."""
    starts = np.flatnonzero(np.diff(entries.users.codes[rows], prepend=np.int32(-1)) != 0)
    places = np.arange(len(rows)) - np.repeat(starts, np.diff(starts, append=len(rows)))
    if entries.ranks is None and entries.scores is not None:
        tied = (np.diff(entries.scores[rows]) == 0) & (places[1:] > 0) & (places[1:] <= k)
        found["tied in TREC" if entries.is_trec else "tied"] += entries.lists_among(rows[1:][tied])
    return (rows, places) if (kept := places < k).all() else (rows[kept], places[kept])


def _refuse_other_ids(
    table: UserTable,
    split: Split,
    users: Coded,
    items: Coded,
    untested: np.ndarray,
    unknown: np.ndarray,
) -> None:
    name, new = table.name, items.ids.filter(pa.array(unknown))
    strangers = positions(users.ids, split.known_users) < 0
    refuse_respelt("user", name, users.ids, "the split", split.known_users)
    refuse_respelt("item", name, items.ids, "the split", split.items)
    if strangers.sum() * 2 > len(strangers) or untested.all():
        odd = users.ids.filter(pa.array(strangers if strangers.any() else untested))
        raise InputError(
            f"{name}: {len(odd):,} of its {len(users.ids):,} users are not test users. It has "
            f"{examples(odd[:4].to_pylist())}; test has {examples(split.users[:4].to_pylist())}. "
            "Were the lists made for another split or seed, or do they hold internal indices?"
        )
    # A few users who are served without a test may well have new items alone.
    is_small_batch = not split.test.nnz and len(users.ids) < ENOUGH_TO_COMPARE
    if table.by_title or not unknown.any() or is_small_batch:
        return
    if (outside := int(unknown[items.codes].sum())) * 2 > len(items.codes):
        stems = pc.replace_substring_regex(new, r"^\[|:[-+.\deE]+([,\]].*)?$", "")
        if ":" in new[0].as_py() and (positions(stems, split.items) >= 0).mean() > 0.5:
            raise unsupported_formats.scored_items(name)
        problem = (
            f"{name}: {outside:,} of its {len(items.codes):,} items are not in the catalogue. It "
            f"has {examples(new[:4].to_pylist())}; the catalogue has "
            f"{examples(split.items[:4].to_pylist())}. "
        )
        if split.masks.catalogue is None:
            problem += (
                "If these are new items, give all that could be recommended with --catalogue FILE "
                "(`catalogue` in a config or in Python). "
            )
        if pc.any(pc.match_substring_regex(new, r"\pL")).as_py():
            raise set_it(f"{problem}If these are titles, say so", name, "by_title", "true")
        raise InputError(f"{problem}Do the lists hold internal indices?")
