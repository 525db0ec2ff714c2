"""What a metric can look at, and the two ways to average over a list."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
from scipy.sparse import csr_matrix

from spade_eval.core.items import Features
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import entry_of, row_numbers
from spade_eval.core.split import Split
from spade_eval.metrics.content import Content, compare_content
from spade_eval.metrics.distinct_items import distinct_items
from spade_eval.metrics.geometry import Geometry, locate
from spade_eval.metrics.lookup import hits_in
from spade_eval.metrics.neighbours import Neighbours, find_neighbours
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.swapped import Swapped, locate_swapped
from spade_eval.runtime.parallel import blocks
from spade_eval.runtime.progress import progress

PlaneSettings = SpadeOptions | Swapped
SAME_CATEGORY: Literal["category"] = "category"
# Both count list positions, users x K. A block is small enough to stay in the CPU's cache.
# The blocks of one pass share their co-occurrence counts, which take a walk over train.
BLOCK_SLOTS, PASS_SLOTS = 1 << 17, 1 << 24


class NotComputed(Exception):
    """A metric lacks an input. The message is shown in its place."""


@dataclass
class Context:
    """What all algorithms on one split are scored against."""

    split: Split
    primitive: Lists | Literal["category"] | None = None
    features: Features | None = None
    options: SpadeOptions = field(default_factory=SpadeOptions)
    shared_scale: bool = False
    distances: dict[PlaneSettings, np.ndarray] = field(default_factory=dict)
    """The test items' distances from the front, filled when first needed."""
    seed: int = 0
    """Decides which other user's plane each user gets in spade_swapped."""

    def distance(self, plane: PlaneSettings) -> np.ndarray:
        if plane not in self.distances:
            self.distances[plane] = self._measure(plane)
        return self.distances[plane]

    def has_plane(self, plane: PlaneSettings, rows: slice = slice(None)) -> np.ndarray:
        """For each user, whether SPADE is defined."""
        return np.isfinite(self.distance(plane)[self.split.test.indptr[:-1][rows]])

    def place(self, rows: np.ndarray, items: np.ndarray) -> Geometry:
        """Where some users' listed items lie; NaN for those outside the catalogue."""
        return next(self.place_all(rows, [items]))

    def place_all(self, rows: np.ndarray, lists: Sequence[np.ndarray]) -> Iterator[Geometry]:
        """In one pass over train, which places the test items too if none has yet."""
        split, is_first = self.split, self.options not in self.distances
        pairs = split.test if is_first else csr_matrix(split.test.shape, dtype=np.float32)
        for items in lists:
            known = (items >= 0) & (items < len(split.items))
            cells = np.broadcast_to(rows[:, None], items.shape)[known], items[known]
            pairs = pairs + csr_matrix((np.ones(len(cells[0]), np.float32), cells), pairs.shape)
        found = locate(split, self.options, pairs, None if is_first else rows)
        if is_first:
            tested = entry_of(pairs, row_numbers(split.test), split.test.indices)
            self.distances[self.options] = found.distance[tested]
        for items in lists:
            entries = entry_of(pairs, rows[:, None], items)
            placed = np.full((3, *items.shape), np.nan)
            for own, values in zip(placed, vars(found).values(), strict=True):
                own[entries >= 0] = values[entries[entries >= 0]]
            yield Geometry(*placed)

    def _measure(self, plane: PlaneSettings) -> np.ndarray:
        if isinstance(plane, Swapped):
            own = self.has_plane(SpadeOptions())
            return locate_swapped(self.split, plane.seed, own, slice(0, len(own))).distance
        # Distances do not depend on `aggregate`, so those for the other choice will do.
        for how in ("mean", "sum"):
            if (alike := replace(plane, aggregate=how)) in self.distances:
                return self.distances[alike]
        return locate(self.split, plane).distance


@dataclass
class Scoring:
    """One algorithm's lists. Arrays are users x K, and column r is the item at rank r + 1.

    A blockwise metric sees some of the users at a time: the `rows` of `split`, which stays whole.
    """

    context: Context
    lists: Lists
    first: int = 0
    outer: "Scoring | None" = None
    """The larger set of users that this block is part of. It holds the costly look-ups."""

    @property
    def split(self) -> Split:
        return self.context.split

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + len(self.lists.items))

    def blocks(self) -> Iterator["Scoring"]:
        """The same users, a few at a time."""
        n_users, k = self.lists.items.shape
        for many in progress(blocks(n_users, PASS_SLOTS // k), "metrics"):
            outer = Scoring(self.context, self.lists.of(many), self.first + many.start)
            for few in blocks(many.stop - many.start, BLOCK_SLOTS // k):
                yield Scoring(self.context, outer.lists.of(few), outer.first + few.start, outer)

    def _rows_in(self, outer: "Scoring") -> slice:
        return slice(self.first - outer.first, self.rows.stop - outer.first)

    @cached_property
    def ranks(self) -> np.ndarray:
        """1..K, which are also the cutoffs."""
        return np.arange(1, self.lists.items.shape[1] + 1)

    @cached_property
    def listed(self) -> np.ndarray:
        """Where a list holds a catalogue item. Any other item is a miss that earns nothing."""
        return (self.lists.items >= 0) & (self.lists.items < len(self.split.items))

    @cached_property
    def test_entry(self) -> np.ndarray:
        """For a hit, its index among the test matrix's entries; otherwise -1."""
        users, places, entries = hits_in(self.split.test[self.rows], self.lists.items)
        found = np.full(self.lists.items.shape, -1)
        found[users, places] = entries + self.split.test.indptr[self.first]
        return found

    @cached_property
    def hits(self) -> np.ndarray:
        return self.test_entry >= 0

    @cached_property
    def n_hits(self) -> np.ndarray:
        """How many hits each top K holds."""
        return self.hits.cumsum(axis=1, dtype=np.int32)

    @cached_property
    def new_hits(self) -> np.ndarray:
        """The hits that are no repeats. Without `repeats`, that is all of them."""
        if not self.split.allows_repeats:
            return self.hits
        return self.hits & self.split.is_new[self.test_entry]

    @cached_property
    def n_relevant(self) -> np.ndarray:
        """Each user's number of test items, as a column."""
        return np.diff(self.split.test.indptr[self.first : self.rows.stop + 1])[:, None]

    @cached_property
    def item_counts(self) -> np.ndarray:
        """n_i of each listed item, and NaN elsewhere."""
        return np.append(self.split.item_counts, np.nan)[
            np.where(self.listed, self.lists.items, -1)
        ]

    @cached_property
    def neighbours(self) -> Neighbours:
        if outer := self.outer:
            return Neighbours(*(values[self._rows_in(outer)] for values in outer.neighbours))
        history = self.split.history[self.rows]
        return find_neighbours(distinct_items(self.split.train), history, self.lists.items)

    @cached_property
    def content(self) -> Content:
        if self.context.features is None:
            raise NotComputed("there are no item features")
        if outer := self.outer:
            return Content(*(values[self._rows_in(outer)] for values in outer.content))
        history = self.split.history[self.rows]
        return compare_content(self.context.features.matrix, history, self.lists.items)

    @property
    def primitive(self) -> Lists:
        if not isinstance(self.context.primitive, Lists):
            raise NotComputed(
                "it needs a ranked primitive model, and the category baseline is a set"
            )
        return self.context.primitive.of(self.rows).top(len(self.ranks))

    @cached_property
    def primitive_rank(self) -> np.ndarray:
        """Each listed item's rank in the primitive model's list, or K + 1."""
        theirs, n_items = self.primitive.items, len(self.split.items)
        users, places = np.nonzero((theirs >= 0) & (theirs < n_items))
        ranks = csr_matrix(
            (places + 1, (users, theirs[users, places])), shape=(len(theirs), n_items)
        )
        entry = entry_of(ranks, np.arange(len(theirs))[:, None], self.lists.items)
        return np.append(ranks.data, len(self.ranks) + 1)[entry]


def per_k(values: np.ndarray) -> np.ndarray:
    """For each K, the sum over the top K divided by K. NaN adds 0.

    >>> per_k(np.array([[1, np.nan, 2]])).tolist()
    [[1.0, 0.5, 1.0]]
    """
    return np.nancumsum(values, axis=1) / np.arange(1, values.shape[1] + 1)


def mean_over_list(values: np.ndarray) -> np.ndarray:
    """For each K, the mean of the top K's values that are not NaN; NaN if there is none.

    >>> mean_over_list(np.array([[np.nan, 1, 2]])).tolist()
    [[nan, 1.0, 1.5]]
    """
    with np.errstate(invalid="ignore"):
        return np.nancumsum(values, axis=1) / np.cumsum(~np.isnan(values), axis=1)


@dataclass(frozen=True)
class Metric:
    """`compute` gives users x K values (NaN leaves a user out), or K values for the whole run."""

    name: str
    compute: Callable[[Scoring], np.ndarray]
    title: str
    family: str
    summary: str
    range: str
    source: str
    higher_is_better: bool
    blockwise: bool = False
    needs_primitive: bool = True


def metric(
    title: str,
    family: str,
    range: str,
    source: str = "",
    higher_is_better: bool = True,
    *,
    blockwise: bool = False,
    needs_primitive: bool = True,
) -> Callable[[Callable[[Scoring], np.ndarray]], Metric]:
    """Make a function a metric of the same name. Its docstring's first line describes it.

    `source` credits the formula, in `spade-eval metrics`. Two promises make large runs cheaper:
    `blockwise=True`, that a user's values depend on no other user's list, so that users can be
    scored a few at a time; and `needs_primitive=False`, that the primitive lists are never read.

    This is 1/K x the number of listed items that only one train user has:

    >>> @metric("Rare share", family="surprise", range="0 to 1")
    ... def rare_share(scoring):
    ...     "Share of the top K that one train user has."
    ...     return per_k(scoring.item_counts == 1)
    >>> rare_share.name, rare_share.summary
    ('rare_share', 'Share of the top K that one train user has.')
    """

    def describe(compute: Callable[[Scoring], np.ndarray]) -> Metric:
        summary = (compute.__doc__ or "").strip().split("\n")[0]
        about = title, family, summary, range, source, higher_is_better
        # The metric takes the function's name, so this is where pickle finds the function.
        compute.__qualname__ += ".compute"
        return Metric(compute.__name__, compute, *about, blockwise, needs_primitive)

    return describe


# For the built-in metrics that read no primitive list: per user, and for the whole run.
user_metric = partial(metric, blockwise=True, needs_primitive=False)
run_metric = partial(metric, needs_primitive=False)
