"""The inner loops of sweep.py.

A *target* is an item whose similarity is wanted, and a *source* is an item in some user's history.
A *tile* is a table of associations, with a row for each source and a column, or vector *lane*, for
each of 64 targets. A user's similarities to those targets are the sum of their history's rows.

Few of these sums are a new minimum or maximum for the user, and two cheap bounds screen out most
of the others. The sum of the rows' maxima bounds all lanes from above. Adding the rows as bytes
bounds each lane from both sides. Lanes that pass both are added in float64, so results are exact.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from spade_eval.runtime.jit import Rows, helper, kernel

TILE = 64
BYTES_IN_16_BITS = 257
# With more lanes than this to add exactly, adding all of them at once is quicker.
FEW_LANES = 6
# On some data the bound by row maxima hardly ever skips a user. So each tile has a budget for it,
# which starts at PATIENCE, falls by 1 with each failure, and rises by SAVING with each success.
PATIENCE, SAVING = 64, 2


class TrainArrays(NamedTuple):
    """Train, by distinct item. All are targets, and those in some history are sources too."""

    together: np.ndarray
    """The co-occurrence counts. If it is empty, they are counted when needed."""
    item_of_source: np.ndarray
    users_of_target: Rows
    sources_of_user: Rows
    target_counts: np.ndarray
    target_sizes: np.ndarray
    """How many identical items each target stands for."""
    source_counts: np.ndarray
    n_users: float
    alpha: float
    normalised: bool


class Extremes(NamedTuple):
    lowest: np.ndarray
    highest: np.ndarray


class TileBuffers(NamedTuple):
    """One thread's tile. A source gets a row when it first needs one, so few rows are in use."""

    exact: np.ndarray
    coarse: np.ndarray
    """The same, rounded down to bytes."""
    row_maxima: np.ndarray
    """Each row's highest value."""
    row_of: np.ndarray
    """Each source's row. Row 0 stays empty, and is that of sources without one."""
    source_at: np.ndarray


def make_buffers(n_sources: int) -> TileBuffers:
    size = n_sources + 1

    def aligned(dtype: type[np.number]) -> np.ndarray:
        # A row that starts on a cache line is fetched in fewer of them.
        cells = np.zeros((size + 1) * TILE, dtype)
        skipped = -cells.ctypes.data % 64 // cells.itemsize
        return cells[skipped : skipped + size * TILE].reshape(-1, TILE)

    return TileBuffers(
        aligned(np.float64), aligned(np.uint8), np.zeros(size), *np.zeros((2, size), np.uint32)
    )


def _sum_of_rows(_: Any, tile: Any, rows: Any, n: Any, total: Any) -> Any:
    """`total[:] = tile[rows[:n]].sum(axis=0)`, in order, for contiguous arrays TILE wide.

    Written as vector instructions, it keeps the sum in registers, which Numba's own loops do not.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cells, numbers, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]).data
            for i in (0, 1, 3)
        )
        row_type, sum_type = (
            ir.VectorType(context.get_data_type(array.dtype), TILE) for array in (tile, total)
        )
        running = cgutils.alloca_once_value(builder, ir.Constant(sum_type, None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            number = builder.zext(builder.load(builder.gep(numbers, [loop.index])), loop.index.type)
            start = builder.gep(cells, [builder.mul(number, number.type(TILE))])
            row = builder.load(builder.bitcast(start, row_type.as_pointer()), align=1)
            if tile.dtype == types.float64:
                builder.store(builder.fadd(builder.load(running), row), running)
            else:
                widened = builder.zext(row, sum_type)
                builder.store(builder.add(builder.load(running), widened), running)
        builder.store(builder.load(running), builder.bitcast(out, sum_type.as_pointer()), align=1)

    return types.void(tile, rows, types.int64, total), generate


_add_rows: Any = intrinsic(_sum_of_rows)


@kernel
def visit_tiles(
    train: TrainArrays,
    history: Rows,
    owners: Rows,
    probes: Rows,
    screen: bool,
    tile_starts: np.ndarray,
    buffers: TileBuffers,
    extremes: Extremes,
    probed: np.ndarray,
    plane: np.ndarray,
    moments: np.ndarray,
) -> np.ndarray:
    """Update the outputs for some tiles, and return records as rows of (user, target, value)."""
    (starts, sources), (probe_starts, probe_users), (lows, highs) = history, probes, extremes
    n_users, n_sources = len(starts) - 1, len(train.source_counts)
    tile, coarse, row_maxima, row_of, source_at = buffers
    scratch = np.zeros(n_sources, np.int32)
    rows = np.empty(_longest(starts), np.uint32)
    y, rough = np.zeros(TILE), np.zeros(TILE, np.int32)
    short = np.zeros(TILE, np.uint16)
    sizes, weighted = np.zeros(TILE), np.zeros(TILE)
    records = [0.0 for _ in range(0)]
    for first in tile_starts:
        width, used = min(TILE, len(train.target_counts) - first), np.int64(1)
        for lane in range(width):
            used = _fill_lane(train, first + lane, lane, scratch, buffers, used)
            sizes[lane] = train.target_sizes[first + lane]
            weighted[lane] = sizes[lane] * train.target_counts[first + lane]
        scale = 255 / max(row_maxima[:used].max(), 1e-9)
        if screen:
            _round_down(tile[:used].ravel(), scale, coarse[:used].ravel())
        # Per user, one bit per lane: which targets are no candidates, and which are probed.
        owned = _lane_bits(owners, first, width, n_users)
        asked = _lane_bits(probes, first, width, n_users)
        next_probe = probe_starts[first : first + width].astype(np.int64)
        patience, is_sparse = PATIENCE * (not (len(plane) or len(moments))), 2 * used < n_sources
        for user in range(n_users):
            n, lowest, highest = 0, lows[user], highs[user]
            # No similarity is below 0, so a lowest of 0 is final.
            if patience and lowest == 0 and not asked[user]:
                bound = 0.0
                for at in range(starts[user], starts[user + 1]):
                    bound += row_maxima[row_of[sources[at]]]
                patience += SAVING if bound <= highest else -1
                if bound <= highest:
                    continue
            if is_sparse or not screen:
                for at in range(starts[user], starts[user + 1]):
                    rows[np.uint32(n)] = row = row_of[sources[at]]
                    n += row > 0
            else:
                begin, n = starts[user], int(np.int64(starts[user + 1]) - np.int64(starts[user]))
                for at in range(np.uint32(n)):
                    rows[at] = row_of[sources[begin + at]]
            wanted, n_wanted = -1, TILE
            if screen and n < 1 << 22:
                if n <= BYTES_IN_16_BITS:
                    _add_rows(coarse, rows, n, short)
                    for lane in range(TILE):
                        rough[lane] = short[lane]
                else:
                    _add_rows(coarse, rows, n, rough)
                # Each row lost less than 1 by rounding down. The other 1 covers float error.
                low = np.int32(min(lowest * scale + 1, 2e9) if lowest > 0 else -1.0)
                high = np.int32(min(max(highest * scale - n - 1, 0.0), 2e9))
                n_open = np.int32(0)
                for lane in range(TILE):
                    n_open = np.int32(n_open + ((rough[lane] <= low) | (rough[lane] >= high)))
                if n_open == 0 and asked[user] == 0:
                    continue
                wanted = 0
                for lane in range(TILE):
                    wanted |= int((rough[lane] <= low) | (rough[lane] >= high)) << lane
                wanted = wanted & ~owned[user] | asked[user]
                if wanted == 0:
                    continue
                n_wanted = 0
                for lane in range(TILE):
                    n_wanted += (wanted >> lane) & 1
            if n_wanted <= FEW_LANES:
                for lane in range(width):
                    if (wanted >> lane) & 1:
                        total = 0.0
                        for at in range(n):
                            total += tile[rows[at], lane]
                        y[lane] = total
            else:
                _add_rows(tile, rows, n, y)
            outside = 0
            for lane in range(TILE):
                outside += (y[lane] < lowest) | (y[lane] > highest)
            if outside:
                candidates = wanted & ~owned[user]
                for lane in range(width):
                    if (candidates >> lane) & 1:
                        lowest = min(lowest, y[lane])
                        if y[lane] > highest:
                            highest = y[lane]
                            records.append(float(user))
                            records.append(float(first + lane))
                            records.append(highest)
                lows[user], highs[user] = lowest, highest
            if asked[user]:
                for lane in range(width):
                    if (asked[user] >> lane) & 1:
                        probe, end = next_probe[lane], probe_starts[first + lane + 1]
                        while probe < end and probe_users[probe] == user:
                            probed[probe] = y[lane]
                            probe += 1
                        next_probe[lane] = probe
            if len(plane):
                for lane in range(width):
                    plane[user, first + lane] = y[lane]
            if len(moments):
                total = squares = products = 0.0
                for lane in range(width):
                    total += sizes[lane] * y[lane]
                    squares += sizes[lane] * y[lane] ** 2
                    products += weighted[lane] * y[lane]
                moments[user, 0] += total
                moments[user, 1] += squares
                moments[user, 2] += products
        for row in range(1, used):
            row_of[source_at[row]] = 0
        tile[:used], row_maxima[:used] = 0.0, 0.0
    return np.array(records).reshape((-1, 3))


@helper
def _longest(starts: np.ndarray) -> int:
    longest = 0
    for row in range(len(starts) - 1):
        longest = max(longest, int(np.int64(starts[row + 1]) - np.int64(starts[row])))
    return longest


@helper
def _round_down(exact: np.ndarray, scale: float, coarse: np.ndarray) -> None:
    for cell in range(len(exact)):
        coarse[cell] = np.int32(exact[cell] * scale)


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
    train: TrainArrays,
    target: int,
    lane: int,
    scratch: np.ndarray,
    buffers: TileBuffers,
    used: np.int64,
) -> np.int64:
    """Write the target's positive association with each source into a lane.

    `used` is the number of rows in use, which is also returned.
    """
    tile, _, row_maxima, row_of, source_at = buffers
    user_starts, users = train.users_of_target
    source_starts, sources = train.sources_of_user
    its_users = users[user_starts[target] : user_starts[target + 1]]
    increments = np.int64(0)
    if len(train.together):
        known, its_users, increments = train.together[target], its_users[:0], np.int64(len(scratch))
        for position, item in enumerate(train.item_of_source):
            scratch[position] = known[item]
    for user in its_users:
        begin, end = source_starts[user], source_starts[user + np.uint32(1)]
        increments += np.int64(end) - np.int64(begin)
        for at in range(begin, end):
            scratch[sources[at]] += 1
    n, n_target, source_counts = train.n_users, train.target_counts[target], train.source_counts
    alpha, normalised = train.alpha, train.normalised
    # Find the non-zero counts by the shorter way: walk the users again, or scan the sources.
    cooccurring, n_cooccurring = np.empty(min(int(increments), len(scratch)) + 1, np.uint32), 0
    if 2 * increments < len(scratch):
        for user in its_users:
            for at in range(source_starts[user], source_starts[user + np.uint32(1)]):
                cooccurring[n_cooccurring] = sources[at]
                n_cooccurring += 1
    else:
        for position in range(len(scratch)):
            cooccurring[n_cooccurring] = position
            n_cooccurring += scratch[position] > 0
    value = last_together = last_product = 0.0
    for source in cooccurring[:n_cooccurring]:
        together, product = float(scratch[source]), n_target * source_counts[source]
        scratch[source] = 0
        if together * n <= product and not (normalised and together == n):
            continue
        # Sources run in order of popularity, so the logarithm often repeats.
        if together != last_together or product != last_product:
            if not normalised:
                value = np.log2((together + alpha) * n / (product + alpha * n))
            elif together < n:
                value = np.log2(together * n / product) / np.log2(n / together)
            else:
                value = 1.0
            last_together, last_product = together, product
        if row_of[source] == 0:
            row_of[source], source_at[used] = used, source
            used += 1
        row = row_of[source]
        tile[row, lane], row_maxima[row] = value, max(row_maxima[row], value)
    return used
