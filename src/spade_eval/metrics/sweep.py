"""One exact pass over the catalogue that finds every user's similarities and front.

Items are visited from most to least popular, a few at a time (a tile). Each co-occurrence is
counted once and then dropped, so no item x item or user x item matrix is ever held. A point can
be on a user's front only if its similarity beats all that came before it: a record.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.pairs import column_counts
from spade_eval.jit import Rows, helper, kernel, rows_of
from spade_eval.metrics.options import SpadeOptions
from spade_eval.parallel import blocks, progress, thread_count

TILE = 64
ROUNDS = 16


class Arranged(NamedTuple):
    """Train, arranged for the kernel. Only items in some history matter as sources."""

    users_of_target: Rows
    sources_of_user: Rows
    target_counts: np.ndarray
    source_counts: np.ndarray
    n_users: float
    alpha: float
    normalised: bool


class Extremes(NamedTuple):
    lowest: np.ndarray
    highest: np.ndarray


@dataclass(frozen=True)
class Sweep:
    """Similarities here are raw sums, not yet scaled."""

    lowest: np.ndarray
    highest: np.ndarray
    record_users: np.ndarray
    record_items: np.ndarray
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
    n_users, n_items = history.shape
    item_counts = column_counts(counted)
    order = np.argsort(-item_counts, kind="stable")
    # Sources are numbered by popularity too, which keeps the busy rows of a tile together.
    sources = order[column_counts(history)[order] > 0]
    train = Arranged(
        rows_of(counted.T.tocsr()[order]),
        rows_of(counted[:, sources]),
        item_counts[order].astype(np.float64),
        item_counts[sources].astype(np.float64),
        float(counted.shape[0]),
        float(options.alpha),
        options.similarity == "npmi",
    )
    numbered = csr_matrix((np.arange(probes.nnz), probes.indices, probes.indptr), probes.shape)
    probes_of = numbered.T.tocsr()[order]
    threads = thread_count()
    probed = np.zeros(probes.nnz)
    plane = np.zeros((n_users, n_items) if dense else (0, 0))
    sums = np.zeros((threads, n_users if moments else 0, 3))
    lowest, highest = np.full(n_users, np.inf), np.full(n_users, -np.inf)
    inputs = (
        train,
        rows_of(history[:, sources].sorted_indices()),
        rows_of(history.T.tocsr()[order]),
        rows_of(probes_of),
    )

    def visit(tiles: np.ndarray, thread: int) -> tuple[Extremes, np.ndarray]:
        own = Extremes(lowest.copy(), highest.copy())
        return own, _visit(*inputs, tiles[thread::threads].copy(), own, probed, plane, sums[thread])

    starts = np.arange(0, n_items, TILE)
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
    ordered = np.argsort(users * n_items + places)
    in_probe_order = np.empty_like(probed)
    in_probe_order[probes_of.data] = probed
    return Sweep(
        lowest,
        highest,
        users[ordered].astype(np.int64),
        order[places[ordered].astype(np.int64)],
        values[ordered],
        in_probe_order,
        plane.take(np.argsort(order), axis=1) if dense else plane,
        sums.sum(axis=0),
    )


@kernel
def _visit(
    train: Arranged,
    history: Rows,
    owners: Rows,
    probes: Rows,
    tile_starts: np.ndarray,
    extremes: Extremes,
    probed: np.ndarray,
    plane: np.ndarray,
    moments: np.ndarray,
) -> np.ndarray:
    """Update the outputs for some tiles, and return records as rows of (user, place, value)."""
    starts, sources = history
    n_users, n_sources = len(starts) - 1, len(train.source_counts)
    tile, filled = np.zeros((n_sources, TILE)), np.zeros(n_sources, np.bool_)
    scratch = np.zeros(n_sources, np.int32)
    y = np.zeros(TILE)
    records = [0.0 for _ in range(0)]
    for first in tile_starts:
        width = min(TILE, len(train.target_counts) - first)
        for lane in range(width):
            _fill_lane(train, first + lane, lane, scratch, tile, filled)
        # Per user, one bit per lane: which items are in their history, and which are probed.
        owned, asked = (
            _lane_bits(owners, first, width, n_users),
            _lane_bits(probes, first, width, n_users),
        )
        next_probe = probes[0][first : first + width].astype(np.int64)
        for user in range(n_users):
            for lane in range(TILE):
                y[lane] = 0.0
            for at in range(starts[user], starts[user + 1]):
                source = sources[at]
                if filled[source]:
                    for lane in range(TILE):
                        y[lane] += tile[source, lane]
            lowest, highest = extremes.lowest[user], extremes.highest[user]
            outside = 0
            for lane in range(TILE):
                outside += (y[lane] < lowest) | (y[lane] > highest)
            if outside:
                for lane in range(width):
                    if not (owned[user] >> lane) & 1:
                        lowest = min(lowest, y[lane])
                        if y[lane] > highest:
                            highest = y[lane]
                            records.append(float(user))
                            records.append(float(first + lane))
                            records.append(highest)
                extremes.lowest[user], extremes.highest[user] = lowest, highest
            if asked[user]:
                for lane in range(width):
                    if (asked[user] >> lane) & 1:
                        probed[next_probe[lane]] = y[lane]
                        next_probe[lane] += 1
            if len(plane):
                for lane in range(width):
                    plane[user, first + lane] = y[lane]
            if len(moments):
                total = squares = products = 0.0
                for lane in range(width):
                    total += y[lane]
                    squares += y[lane] ** 2
                    products += y[lane] * train.target_counts[first + lane]
                moments[user, 0] += total
                moments[user, 1] += squares
                moments[user, 2] += products
        for source in range(n_sources):
            if filled[source]:
                filled[source] = False
                for lane in range(TILE):
                    tile[source, lane] = 0.0
    return np.array(records).reshape((-1, 3))


@helper
def _lane_bits(users_of: Rows, first: int, width: int, n_users: int) -> np.ndarray:
    starts, users = users_of
    bits = np.zeros(n_users, np.int64)
    for lane in range(width):
        for at in range(starts[first + lane], starts[first + lane + 1]):
            bits[users[at]] |= 1 << lane
    return bits


@helper
def _fill_lane(
    train: Arranged,
    target: int,
    lane: int,
    scratch: np.ndarray,
    tile: np.ndarray,
    filled: np.ndarray,
) -> None:
    """Write the target item's positive association with each source into one lane."""
    user_starts, users = train.users_of_target
    source_starts, sources = train.sources_of_user
    its_users = users[user_starts[target] : user_starts[target + 1]]
    increments = np.int64(0)
    for user in its_users:
        begin, end = source_starts[user], source_starts[user + np.uint32(1)]
        increments += np.int64(end) - np.int64(begin)
        for at in range(begin, end):
            scratch[sources[at]] += 1
    n, n_target, source_counts = train.n_users, train.target_counts[target], train.source_counts
    alpha, normalised = train.alpha, train.normalised

    def emit(source: int) -> None:
        together = float(scratch[source])
        scratch[source] = 0
        product = n_target * source_counts[source]
        if normalised and together == n:
            tile[source, lane], filled[source] = 1.0, True
        elif together * n > product:
            if normalised:
                tile[source, lane] = np.log2(together * n / product) / np.log2(n / together)
            else:
                tile[source, lane] = np.log2((together + alpha) * n / (product + alpha * n))
            filled[source] = True

    # Find the non-zero counts by the shorter way: walk the users again, or scan the sources.
    if 2 * increments < len(scratch):
        for user in its_users:
            for at in range(source_starts[user], source_starts[user + np.uint32(1)]):
                emit(sources[at])
    else:
        for source in range(np.uint32(len(scratch))):
            emit(source)
