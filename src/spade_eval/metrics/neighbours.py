"""How listed items co-occur in train with the user's history and with each other."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.metrics.distinct_items import DistinctItems
from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import map_blocks


class Neighbours(NamedTuple):
    """One value per list position. The first two are NaN for padding and empty histories."""

    best_npmi: np.ndarray
    best_cosine: np.ndarray
    cosine_to_earlier: np.ndarray
    """Summed over the items ranked above this one."""


def find_neighbours(distinct: DistinctItems, history: csr_matrix, items: np.ndarray) -> Neighbours:
    """Count each distinct item's co-occurrences once, whichever users it is listed for."""
    counts, (n_distinct, n_users) = distinct.counts, distinct.users.shape
    listed = (items >= 0) & (items < len(distinct.of_item))
    # Padding and unknown items get one further number, which co-occurs with nothing.
    ranked = np.full(items.shape, n_distinct, np.uint32)
    ranked[listed] = distinct.of_item[items[listed]]
    slots = np.ones(items.size, bool), ranked.ravel(), np.arange(items.size + 1, dtype=np.int32)
    slots_of = csr_matrix(slots, (items.size, n_distinct + 1)).T.tocsr()
    seen = rows_of(history)[0], distinct.of_item[history.indices].view(np.uint32)
    counted = distinct.users[: 0 if len(distinct.together) else None].T.tocsr()
    matrices = distinct.together, rows_of(counted), rows_of(distinct.users), seen, rows_of(slots_of)
    with np.errstate(divide="ignore"):
        logs = np.log(np.arange(n_users + 1.0))
    # A slot's three values lie together, so that writing them misses the cache once.
    found = np.zeros((*items.shape, 3))
    map_blocks(
        lambda part: _compare(*matrices, counts, logs, ranked, part.start, part.stop, found),
        n_distinct,
        max(256, n_distinct // 64),
        "co-occurrences",
    )
    found[~(listed & (np.diff(history.indptr) > 0)[:, None]), :2] = np.nan
    return Neighbours(found[..., 0], found[..., 1], found[..., 2])


@kernel
def _compare(
    table: np.ndarray,
    items_of: Rows,
    users_of: Rows,
    history: Rows,
    slots_of: Rows,
    counts: np.ndarray,
    logs: np.ndarray,
    ranked: np.ndarray,
    first: int,
    stop: int,
    found: np.ndarray,
) -> None:
    """Items here are distinct items, and a slot is one position in one user's list."""
    (item_starts, items), (seen_starts, seen) = items_of, history
    n, k = len(item_starts) - 1, ranked.shape[1]
    together = np.zeros(len(counts) + 1, np.uint32)
    log_counts, inverse_roots = np.zeros(len(together)), np.zeros(len(together))
    for item in range(len(counts)):
        if counts[item] > 0:
            log_counts[item], inverse_roots[item] = np.log(counts[item]), 1 / np.sqrt(counts[item])
    for item in range(first, stop):
        slots = slots_of[1][slots_of[0][item] : slots_of[0][item + 1]]
        if len(slots) == 0:
            continue
        its_users, increments = users_of[1][users_of[0][item] : users_of[0][item + 1]], 0
        if len(table):
            its_users, increments = its_users[:0], len(together)
            for column, known in enumerate(table[item]):
                together[column] = known
        for user in its_users:
            increments += int(
                np.int64(item_starts[user + np.uint32(1)]) - np.int64(item_starts[user])
            )
            for at in range(item_starts[user], item_starts[user + np.uint32(1)]):
                together[items[at]] += 1
        own, log_n = max(counts[item], 1.0), logs[n]
        log_rarity = log_n - log_counts[item]
        for slot in slots:
            row, place = np.int64(slot) // k, np.int64(slot) % k
            # Stored logs and roots find the closest history items. Only those are computed exactly.
            npmi, cosine, by_npmi, by_cosine = -2.0, 0.0, np.int64(-1), np.int64(-1)
            for at in range(seen_starts[row], seen_starts[row + 1]):
                other = seen[at]
                both = together[other]
                pmi, information = logs[both] + log_rarity - log_counts[other], log_n - logs[both]
                if both == n:
                    npmi, by_npmi = 2.0, np.int64(other)
                elif pmi > npmi * information:
                    npmi, by_npmi = pmi / information, np.int64(other)
                if both * inverse_roots[other] > cosine:
                    cosine, by_cosine = both * inverse_roots[other], np.int64(other)
            npmi, cosine = -1.0, 0.0
            if by_npmi >= 0:
                shared = float(together[by_npmi])
                npmi = 1.0
                if shared < n:
                    npmi = np.log(shared * n / (own * counts[by_npmi])) / np.log(n / shared)
                cosine = together[by_cosine] / np.sqrt(own * counts[by_cosine])
            total = 0.0
            for above in range(place):
                other = ranked[row, above]
                shared = float(together[other])
                total += shared / np.sqrt(own * max(counts[min(other, len(counts) - 1)], 1.0))
            found[row, place, 0], found[row, place, 1], found[row, place, 2] = npmi, cosine, total
        if 4 * increments < len(together):
            for user in its_users:
                for at in range(item_starts[user], item_starts[user + np.uint32(1)]):
                    together[items[at]] = 0
        else:
            for column in range(len(together)):
                together[column] = 0
