"""How listed items co-occur in train with the user's history and with each other."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.metrics.kinds import Kinds
from spade_eval.runtime.jit import Rows, kernel, rows_of
from spade_eval.runtime.parallel import map_blocks


class Neighbours(NamedTuple):
    """One value per list position. The first two are NaN for padding and empty histories."""

    best_npmi: np.ndarray
    best_cosine: np.ndarray
    cosine_to_earlier: np.ndarray
    """Summed over the items ranked above this one."""


def find_neighbours(kinds: Kinds, history: csr_matrix, items: np.ndarray) -> Neighbours:
    """Count each listed kind's co-occurrences once, whichever users it is listed for."""
    counts, (n_kinds, n_users) = kinds.counts, kinds.users.shape
    listed = (items >= 0) & (items < len(kinds.of_item))
    # What is no catalogue item gets a last kind, which co-occurs with nothing.
    ranked = np.full(items.shape, n_kinds, np.uint32)
    ranked[listed] = kinds.of_item[items[listed]]
    slots = np.ones(items.size, bool), ranked.ravel(), np.arange(items.size + 1, dtype=np.int32)
    slots_of = csr_matrix(slots, (items.size, n_kinds + 1)).T.tocsr()
    seen = rows_of(history)[0], kinds.of_item[history.indices].view(np.uint32)
    counted = kinds.users[: 0 if len(kinds.together) else None].T.tocsr()
    matrices = kinds.together, rows_of(counted), rows_of(kinds.users), seen, rows_of(slots_of)
    with np.errstate(divide="ignore"):
        logs = np.log(np.arange(n_users + 1.0))
    # A slot's three values lie together, so that writing them misses the cache once.
    found = np.zeros((*items.shape, 3))
    map_blocks(
        lambda part: _compare(*matrices, counts, logs, ranked, part.start, part.stop, found),
        n_kinds,
        max(256, n_kinds // 64),
        "co-occurrences",
    )
    found[~(listed & (np.diff(history.indptr) > 0)[:, None]), :2] = np.nan
    return Neighbours(found[..., 0], found[..., 1], found[..., 2])


@kernel
def _compare(
    table: np.ndarray,
    kinds_of: Rows,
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
    (kind_starts, kinds), (seen_starts, seen) = kinds_of, history
    n, k = len(kind_starts) - 1, ranked.shape[1]
    together = np.zeros(len(counts) + 1, np.uint32)
    log_counts, inverse_roots = np.zeros(len(together)), np.zeros(len(together))
    for kind in range(len(counts)):
        if counts[kind] > 0:
            log_counts[kind], inverse_roots[kind] = np.log(counts[kind]), 1 / np.sqrt(counts[kind])
    for kind in range(first, stop):
        slots = slots_of[1][slots_of[0][kind] : slots_of[0][kind + 1]]
        if len(slots) == 0:
            continue
        its_users, increments = users_of[1][users_of[0][kind] : users_of[0][kind + 1]], 0
        if len(table):
            its_users, increments = its_users[:0], len(together)
            for column, known in enumerate(table[kind]):
                together[column] = known
        for user in its_users:
            increments += int(
                np.int64(kind_starts[user + np.uint32(1)]) - np.int64(kind_starts[user])
            )
            for at in range(kind_starts[user], kind_starts[user + np.uint32(1)]):
                together[kinds[at]] += 1
        own, log_n = max(counts[kind], 1.0), logs[n]
        log_rarity = log_n - log_counts[kind]
        for slot in slots:
            row, place = np.int64(slot) // k, np.int64(slot) % k
            # Tables pick the closest history items, and the formulas are applied to those alone.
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
                for at in range(kind_starts[user], kind_starts[user + np.uint32(1)]):
                    together[kinds[at]] = 0
        else:
            for other_kind in range(len(together)):
                together[other_kind] = 0
