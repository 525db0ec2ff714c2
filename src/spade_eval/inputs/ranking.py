"""The order of each user's listed items, from their ranks or scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from spade_eval.core.ids import Coded
from spade_eval.core.masks import ENOUGH_TO_COMPARE
from spade_eval.inputs.column_words import speaks_of
from spade_eval.inputs.columns import set_it
from spade_eval.inputs.nested import PLACE_IN_CELL
from spade_eval.inputs.numbers import numbers
from spade_eval.inputs.table import UserTable
from spade_eval.runtime.errors import InputError, counted, examples

BLOCK_ROWS, SEVERAL_LISTS = 1 << 16, 5
# Names of further columns that could give the order.
RANKS = r"\b(re ?)?(rank(ing)?|position|pos)$"
SCORES = r"\b(re)?(scores?|pred(iction)?|prob(a|ability)?|logit|similarity|rerank(er)?)$"
LATER, EARLIER = r"\b(re ?rank\w*|final|new|adjusted|mmr)\b", r"\b(orig\w*|old|prev\w*|base|raw)\b"


@dataclass(frozen=True)
class Entries:
    """The rows of one algorithm's lists, without padding."""

    table: UserTable
    users: Coded
    items: Coded
    ranks: np.ndarray | None
    scores: np.ndarray | None

    @cached_property
    def id_hashes(self) -> tuple[np.ndarray, np.ndarray]:
        return _checksums(self.users.ids) << np.uint64(32), _checksums(self.items.ids)

    @property
    def is_trec(self) -> bool:
        return any(note.values.get("format") == "trec" for note in self.table.notes)

    def lists_among(self, rows: np.ndarray) -> int:
        """How many users the given rows belong to."""
        return len(np.unique(self.users.codes[rows]))


def _checksums(ids: pa.Array) -> np.ndarray:
    return np.array([crc32(own) for own in ids.cast(pa.binary()).to_pylist()], np.uint64)


def refuse_second_order(table: UserTable) -> None:
    """Beside ranks, another score is a rival only if its name says that it came later."""
    role = "rank" if "rank" in table.titles else "score"
    if {role, "rank"} & {*table.chosen} or table.titles.get(role) not in table.header:
        return
    for title in (own for own in table.unexplained if not speaks_of(EARLIER, own)):
        is_rank, own = speaks_of(RANKS, title), table.titles[role]
        if is_rank or (speaks_of(SCORES, title) and (role == "score" or speaks_of(LATER, title))):
            raise set_it(
                f"{table.name}: {own!r} and {title!r} could each give the order. For {own!r}, the "
                f"setting is `{role}={own}`. Choose {title!r}",
                table.name,
                "rank" if is_rank else "score",
                title,
                **({"rank": "none"} if role == "rank" and not is_rank else {}),
            )


def ranks_of(table: UserTable) -> np.ndarray | None:
    if "rank" not in table.columns:
        if "score" not in table.columns:
            if not table.has_header and table.ignored and len(table.ids("user").ids) == len(table):
                raise set_it(
                    f"{table.name} has one row for each user, and no rank or score. Give its "
                    "number with --rank-column or --score-column or, if each line is a user and "
                    "their items, say so (and name any separator other than a space or a tab)",
                    table.name,
                    "format",
                    "adjacency",
                )
            raise set_it(
                f"{table.name}: no rank or score column among {examples(table.header, 12)}. Name "
                "it with --rank-column or --score-column or, if each user's rows are best first, "
                "say so",
                table.name,
                "ordered",
                "true",
            )
        return None
    column = table.columns["rank"]
    if pa.types.is_signed_integer(column.type) and not column.null_count:
        return column.to_numpy()
    ranks = numbers(table, column, "rank")
    if (odd := ranks != np.floor(ranks)).any():
        row = int(odd.argmax())
        raise _scores_as_ranks(table, f"{table.locate(row)}: the rank {ranks[row]:g} is not whole")
    return ranks


def _scores_as_ranks(table: UserTable, evidence: str) -> InputError:
    problem = f"{table.name}, {evidence}. If these are scores, name them as such instead,"
    return set_it(problem, table.name, "score", table.titles["rank"])


def refuse_swapped_roles(entries: Entries) -> None:
    """Lists are saved best first, so values that all run the other way have the wrong role."""
    table, ranks, scores = entries.table, entries.ranks, entries.scores
    values = scores if ranks is None else ranks
    is_chosen = "rank" in table.chosen if scores is None else ranks is None and not table.has_header
    if values is None or not is_chosen:
        return
    same_user = entries.users.codes[1:] == entries.users.codes[:-1]
    falls = (same_user & (values[1:] < values[:-1])).any()
    rises = (same_user & (values[1:] > values[:-1])).any()
    if ranks is not None and falls and not rises:
        lowest = ranks[np.append(~same_user, True)]
        if len(lowest) == len(entries.users.ids) and np.isin(lowest, (0, 1)).mean() < 0.5:
            raise _scores_as_ranks(table, "the ranks fall down each list, and do not end at 1")
    from_first_place = ranks is None and rises and not falls and values.min() in (0, 1)
    if from_first_place and (np.diff(values)[same_user] == 1).all():
        problem = "the scores count up by 1 down each list. If these are ranks, name them instead"
        raise set_it(f"{table.name}: {problem}", table.name, "rank", table.titles["score"])


def user_blocks(users: Coded) -> Iterator[np.ndarray]:
    """The row numbers with each user's together, in blocks that keep the work within the cache."""
    n_rows, order = len(users.codes), None
    starts = np.append(0, np.flatnonzero(users.codes[1:] != users.codes[:-1]) + 1)
    if len(starts) > len(users.ids):
        # Building a sparse matrix is a counting sort.
        cells = users.codes, np.arange(n_rows, dtype=np.int32)
        grouped = csr_matrix((np.ones(n_rows, bool), cells))
        order, starts = grouped.indices, grouped.indptr[:-1]
    edges = starts[np.diff(starts // BLOCK_ROWS, prepend=-1) > 0]
    for start, end in pairwise([*edges, n_rows]):
        yield np.arange(start, end) if order is None else order[start:end].astype(np.intp)


def in_order(entries: Entries, rows: np.ndarray) -> np.ndarray:
    """One of the `user_blocks`, with each user's rows best first."""
    if entries.ranks is not None:
        key = entries.ranks[rows]
    else:
        assert entries.scores is not None
        key = -entries.scores[rows]
    users = entries.users.codes[rows]
    same_user = users[1:] == users[:-1]
    if (same_user & (key[1:] < key[:-1])).any():
        order = np.argsort(key)
        # A block has few enough users for 16 bits, and those NumPy sorts by radix.
        owners = np.append(0, np.cumsum(~same_user)).astype(np.uint16)
        order = order[np.argsort(owners[order], kind="stable")]
        rows, key = rows[order], key[order]
    tied = same_user & (key[1:] == key[:-1])
    if not tied.any():
        return rows
    if entries.ranks is None:
        return _with_ties_drawn(entries, rows, tied)
    if entries.scores is not None:
        # Of an item's rows at one rank, the one with the highest score stands.
        rows = rows[np.lexsort((-entries.scores[rows], np.cumsum(np.append(True, ~tied))))]
    clash = tied & (np.diff(entries.items.codes[rows]) != 0)
    if clash.any():
        at = int(clash.argmax())
        raise entries.table.error(
            rows[at : at + 2].max(),
            f"user {entries.users.ids[users[at]].as_py()!r} has two different items at rank "
            f"{key[at]:g}. If the file holds several algorithms, name the column that tells them "
            "apart with --algorithm-column; to rank by score, say --rank-column none",
        )
    return rows


def _with_ties_drawn(entries: Entries, rows: np.ndarray, tied: np.ndarray) -> np.ndarray:
    """Ids often follow age or popularity, so a tie goes by a hash of the two ids."""
    follows = np.append(False, tied)
    places = np.flatnonzero(follows | np.append(tied, False))
    own = rows[places]
    items = entries.items.codes[own]
    of_users, of_items = entries.id_hashes
    hashes = of_users[entries.users.codes[own]] | of_items[items]
    # The mixing step of SplitMix64 (Steele, Lea and Flood 2014).
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
    if entries.is_trec:  # trec_eval puts the greatest id first.
        hashes = -items
    rows[places] = own[np.lexsort((items, hashes, np.cumsum(~follows[places])))]
    return rows


def _are_sorted_by_id(items: Coded, rows: np.ndarray, together: np.ndarray) -> bool:
    """As text or as numbers, which is how a group-by leaves them. That order is no ranking."""
    if together.mean() < 0.75:  # lists of under four items are often so by chance
        return False
    steps = np.diff(codes := items.codes[rows])[together]
    longer = np.diff(np.asarray(pc.binary_length(items.ids.take(codes))))[together]
    return bool((steps > 0).all() or (np.where(longer, longer, steps) > 0).all())


def oddities(entries: Entries, rows: np.ndarray) -> dict[str, int]:
    """Among rows in order, how many lists have gaps in their ranks, or scores that rise or fall."""
    users, table = entries.users.codes[rows], entries.table
    same_user = users[1:] == users[:-1]
    if entries.ranks is None:
        # The order of rows can mean something only in a table that has each user's together.
        is_plain = table.titles["item"] in (table.header if table.ignored is not None else ())
        if not is_plain or np.ptp(rows) >= len(rows) or {"rank", "score"} & {*table.chosen}:
            return {}
        assert entries.scores is not None
        own = np.arange(rows.min(), rows.max() + 1)
        together = np.diff(entries.users.codes[own]) == 0
        rises = (np.diff(entries.scores[own]) > 0) & together & (together.sum() == same_user.sum())
        if not rises.any() or _are_sorted_by_id(entries.items, own, together):
            return {}
        return {"moved": entries.lists_among(own[1:][rises])}
    ranks = entries.ranks[rows]
    gaps = np.append(ranks[:1] > 1, ranks[1:] > np.where(same_user, ranks[:-1], 0) + 1)
    found = {"gaps": entries.lists_among(rows[gaps])}
    if entries.scores is not None:
        steps = np.diff(entries.scores[rows])
        found["rising"] = entries.lists_among(rows[1:][same_user & (steps > 0)])
        found["falling"] = int((same_user & (steps < 0)).any())
        if table.titles["rank"] == PLACE_IN_CELL:
            starts, scores = np.flatnonzero(np.append(True, ~same_user)), entries.scores[rows]
            found["unsorted"] = int((np.maximum.reduceat(scores, starts) > scores[starts]).sum())
    return found


def refuse_reversed_ranks(entries: Entries, found: dict[str, int]) -> None:
    if found["rising"] >= ENOUGH_TO_COMPARE and not found["falling"]:
        problem = f"{counted(found['rising'], 'list')} the lowest score comes first, and in none"
    elif found["unsorted"] >= max(SEVERAL_LISTS, len(entries.users.ids) / 2):
        problem = f"{counted(found['unsorted'], 'list')} the first score is not"
    else:
        return
    raise set_it(
        f"{entries.table.name}: in {problem} the highest. If the lists are best first, the setting "
        "is `score=none`. To go by the highest score, drop their order",
        entries.table.name,
        "rank",
        "none",
    )
