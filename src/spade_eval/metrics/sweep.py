"""One exact pass over the catalogue that finds every user's similarities and Pareto front.

Distinct items are visited from most to least popular, a few at a time; tiles.py has those loops.
Unless the catalogue is small, each co-occurrence is counted and then dropped, so no large matrix is
ever held. An item can be on a user's front only if it is more similar than every item visited
before it. Such a running maximum is called a *record* here.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import row_numbers
from spade_eval.metrics.distinct_items import NO_TABLE, DistinctItems, distinct_items
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.tiles import TILE, Extremes, TrainArrays, make_buffers, visit_tiles
from spade_eval.runtime.jit import rows_of
from spade_eval.runtime.parallel import blocks, thread_count
from spade_eval.runtime.progress import progress

ROUNDS = 16
# Rounding a tile to bytes pays once the average source is in this many histories.
USES_TO_SCREEN = 6


@dataclass(frozen=True)
class Sweep:
    """Similarities here are raw sums, not yet scaled."""

    lowest: np.ndarray
    highest: np.ndarray
    record_users: np.ndarray
    record_items: np.ndarray
    """Each is the record's item, or an identical one."""
    record_values: np.ndarray
    """A superset of the fronts, ordered by user and then by falling popularity."""
    probed: np.ndarray
    """The similarity at each stored entry of `probes`."""
    dense: np.ndarray
    moments: np.ndarray
    """Per user, the sums of y, y^2 and n_i y over the whole catalogue."""


def sweep(
    counted: csr_matrix,
    history: csr_matrix,
    probes: csr_matrix,
    options: SpadeOptions,
    *,
    dense: bool = False,
    moments: bool = False,
) -> Sweep:
    """`probes` holds the pairs whose similarity is wanted, and `dense` asks for all of them.

    A user's results are the same to the last bit, whoever else is in `history`.
    """
    distinct = distinct_items(counted)
    n_users, (n_distinct, n_counted) = history.shape[0], distinct.users.shape
    counts, sizes = distinct.counts, np.bincount(distinct.of_item).astype(np.float64)
    sources, sources_of = _sources(distinct, history)
    # For a few histories, counting with their items alone is quicker than making the table.
    table = distinct.together if 4 * len(sources) > n_distinct else NO_TABLE
    train = TrainArrays(
        table,
        sources.astype(np.uint32),
        rows_of(distinct.users),
        rows_of(distinct.users[sources[: 0 if len(table) else None]].T.tocsr()),
        counts,
        sizes,
        counts[sources],
        float(n_counted),
        float(options.alpha),
        options.similarity == "npmi",
    )
    numbered = np.arange(probes.nnz), distinct.of_item[probes.indices], probes.indptr
    probes_of = csr_matrix(numbered, (n_users, n_distinct)).T.tocsr()
    threads = thread_count()
    probed = np.zeros(probes.nnz)
    plane = np.zeros((n_users, n_distinct) if dense else (0, 0))
    sums = np.zeros((threads, n_users if moments else 0, 3))
    lowest, highest = np.full(n_users, np.inf), np.full(n_users, -np.inf)
    screen = not (dense or moments) and history.nnz >= USES_TO_SCREEN * len(sources)
    buffers = [make_buffers(len(sources)) for _ in range(threads)]
    owners = _owners(distinct, history, sizes)
    inputs = train, rows_of(sources_of), rows_of(owners), rows_of(probes_of), screen

    def visit(tiles: np.ndarray, thread: int) -> tuple[Extremes, np.ndarray]:
        own, share = Extremes(lowest.copy(), highest.copy()), tiles[thread::threads].copy()
        return own, visit_tiles(*inputs, share, buffers[thread], own, probed, plane, sums[thread])

    starts = np.arange(0, n_distinct, TILE)
    found = [np.empty((0, 3))]
    with ThreadPoolExecutor(threads) as pool:
        for part in progress(
            blocks(len(starts), max(len(starts) // ROUNDS, 8 * threads)), "SPADE planes"
        ):
            for own, records in list(pool.map(partial(visit, starts[part]), range(threads))):
                np.minimum(lowest, own.lowest, out=lowest)
                np.maximum(highest, own.highest, out=highest)
                found.append(records)
    users, places, values = np.concatenate(found).T
    found.clear()
    ordered = np.argsort(users * n_distinct + places)
    in_probe_order = np.empty_like(probed)
    in_probe_order[probes_of.data] = probed
    return Sweep(
        lowest,
        highest,
        users[ordered].astype(np.int64),
        distinct.first_item[places[ordered].astype(np.int64)],
        values[ordered],
        in_probe_order,
        plane.take(distinct.of_item, axis=1) if dense else plane,
        sums.sum(axis=0),
    )


def _sources(distinct: DistinctItems, history: csr_matrix) -> tuple[np.ndarray, csr_matrix]:
    """The distinct items in some history, and each history as positions among them.

    A history runs from its most popular item down, which fixes the order of every sum.
    """
    ranked = history[:, distinct.order].sorted_indices()
    own = distinct.of_item[distinct.order][ranked.indices]
    used = np.bincount(own, minlength=len(distinct.first_item)) > 0
    positions = (np.cumsum(used, dtype=np.int32) - 1)[own]
    return np.flatnonzero(used), csr_matrix((ranked.data, positions, ranked.indptr), history.shape)


def _owners(distinct: DistinctItems, history: csr_matrix, sizes: np.ndarray) -> csr_matrix:
    """Distinct items x users: who has all of the identical items, so that none is a candidate."""
    cells = distinct.of_item[history.indices], row_numbers(history)
    held = csr_matrix((np.ones(history.nnz, np.int32), cells), (len(sizes), history.shape[0]))
    held.data *= held.data == np.repeat(sizes, np.diff(held.indptr))
    held.eliminate_zeros()
    return held
