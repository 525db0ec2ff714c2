"""The interface of every model, and what one can ask for by naming it as an argument."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_matrix, issparse

from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists, sampled_rows
from spade_eval.core.masks import Mask
from spade_eval.core.pairs import PairValues, binary
from spade_eval.core.split import Split
from spade_eval.models.ranking import Ranking, top_k
from spade_eval.runtime.errors import InputError, unknown_name
from spade_eval.runtime.limits import reference_depth, require_k
from spade_eval.runtime.parallel import BLOCK_CELLS, limit_libraries, map_blocks, thread_count
from spade_eval.runtime.plugins import place_of

OF_PAIRS, OF_ITEMS = ("times", "counts"), ("items", "features")
NO_TIMES = "Split a log by time or by leave-last-out, or give your train and history a time column"


def arguments_for(
    method: Callable[..., Any], split: Split | None, rows: slice | None = None, given: int = 1
) -> dict[str, Any]:
    """Those after the `given` ones, for train or, with `rows`, for these users' history.

    An argument that has a default is left alone.
    """
    valid, found = OF_PAIRS if rows else (*OF_PAIRS, *OF_ITEMS), {}
    for one in list(inspect.signature(method).parameters.values())[given:]:
        if one.default is not one.empty or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            continue
        if one.name not in valid:
            raise unknown_name(f"argument of {place_of(method)}:", one.name, valid)
        try:
            found[one.name] = _value(one.name, split, rows)
        except InputError as error:
            raise InputError(f"{place_of(method)} asks for {one.name}, but {error}") from None
    return found


def _value(name: str, split: Split | None, rows: slice | None) -> Any:
    if split is None:
        raise InputError("it was called with a matrix alone. Give the model to an Evaluator")
    if name == "items":
        return split.items.to_numpy(zero_copy_only=False)
    if name == "features":
        if (features := features_of(split.described, split.items)) is None:
            raise InputError("the data have none. Give a file or table of them as `features`")
        return features.matrix
    counts = split.counts or PairValues(split.train, split.history)
    if (values := split.times if name == "times" else counts) is None:
        raise InputError(f"the split has none. {NO_TIMES}")
    # A copy, as these share their indices with the split's own matrices.
    return csr_matrix(values.history[rows] if rows else values.train, dtype=float).copy()


class Model(ABC):
    """A dataclass of hyperparameters with `learn` and `score`.

    Masking, ranking, ties, blocks and threads are handled here, alike for all models.
    `learn` may also name `items`, `features`, `times` and `counts`, and `score` the last two.

    >>> class Rarest(Model):
    ...     def learn(self, train):
    ...         self.counts = train.getnnz(axis=0)
    ...
    ...     def score(self, history):
    ...         return np.tile(-self.counts, (history.shape[0], 1))
    >>> train, history = csr_matrix([[1, 1, 1], [1, 1, 0], [1, 0, 0]]), csr_matrix([[0, 0, 1]])
    >>> items, scores = Rarest().fit(train).recommend(history, 2)
    >>> items.tolist()
    [[1, 0]]
    """

    positive_only: ClassVar[bool] = False
    """Whether a score of 0 means no evidence, so that the list ends before such items."""
    n_items: int
    _split_in_use: Split | None = None

    @abstractmethod
    def learn(self, train: csr_matrix) -> None:
        """Fit on a users x items matrix of float32 ones."""

    @abstractmethod
    def score(self, history: csr_matrix) -> np.ndarray:
        """A dense users x items array for a block of users. Called from several threads."""

    def score_rows(self, history: csr_matrix, rows: slice) -> np.ndarray:
        """Override this where a score depends on the user's row number."""
        scores = self.score(block := history[rows], **self._arguments_to_score(rows))
        scores = scores.toarray() if issparse(scores) else np.asarray(scores)  # type: ignore[attr-defined]
        if scores.shape != block.shape or scores.dtype.kind not in "biuf":
            raise InputError(
                f"{place_of(type(self))}: `score` must give numbers of shape {block.shape}, "
                f"users x items, and gave {scores.dtype} of shape {scores.shape}"
            )
        return scores

    def _arguments_to_score(self, rows: slice) -> dict[str, Any]:
        return arguments_for(self.score, self._split_in_use, rows)

    def cells_per_user(self) -> int:
        """How many numbers `score` holds for one user; it sets the size of a block."""
        return self.n_items

    def settings(self) -> dict[str, Any]:
        """The hyperparameters, as far as they are plain values, for the report."""
        names = (name for name in inspect.signature(type(self)).parameters if name != "seed")
        values = {name: getattr(self, name, None) for name in names}
        return {name: one for name, one in values.items() if isinstance(one, int | float | str)}

    def use_split(self, split: Split | None) -> None:
        """Say whose train and history come next. A model that wraps another passes this on."""
        self._split_in_use = split

    def fit(self, train: csr_matrix) -> Self:
        self.n_items = train.shape[1]
        with limit_libraries(thread_count()):  # a user's model may need BLAS's threads
            self.learn(binary(train), **arguments_for(self.learn, self._split_in_use))
        return self

    def recommend(self, history: csr_matrix, k: int, skipped: Mask | None = None) -> Ranking:
        """Each user's best k items outside their history and `skipped`, and the scores.

        A short list is padded with item -1 and score -inf.
        """
        history, mask = self.checked(history, k, skipped)
        items = np.empty((history.shape[0], k), np.int32)
        scores = np.empty((history.shape[0], k), np.float32)

        def rank(rows: slice) -> None:
            block = self.score_rows(history, rows)
            try:
                items[rows], scores[rows] = top_k(block, mask.of(rows), k, self.positive_only)
            except InputError as error:
                raise InputError(f"{place_of(type(self))}: {error}") from None

        with limit_libraries(1):
            size = BLOCK_CELLS // max(self.cells_per_user(), 1)
            map_blocks(rank, history.shape[0], size, f"ranking with {type(self).__name__}")
        return items, scores

    def checked(self, history: csr_matrix, k: int, skipped: Mask | None) -> tuple[csr_matrix, Mask]:
        """The history as ones, and all that the lists pass over."""
        require_k(k)
        if history.shape[1] != self.n_items:
            raise InputError(f"history has {history.shape[1]} items and train had {self.n_items}")
        history = binary(history)
        if skipped is None:
            return history, Mask(history)
        return history, skipped if skipped.allows_history else skipped.plus(history)

    def lists_for(self, split: Split, k: int, lift_k: int = 0) -> Lists:
        """Fit, and rank k items. With `lift_k`, add the deep lists for a curve at that K."""
        self.use_split(split)
        try:
            self.fit(split.train)
            return self._with_deep(split, k, lift_k)
        finally:
            self.use_split(None)

    def _with_deep(self, split: Split, k: int, lift_k: int) -> Lists:
        if not lift_k:
            return self._ranked(split, k)
        rows, depth = sampled_rows(split, lift_k), reference_depth(lift_k)
        if split.allows_repeats or 2 * len(rows) < len(split.users):
            deep = self._ranked(split.without_repeats().of(rows), depth)
            return replace(self._ranked(split, k), deep=deep)
        lists = self._ranked(split, max(k, depth))
        return replace(lists.top(k), deep=lists.of(rows).top(depth))

    def _ranked(self, split: Split, k: int) -> Lists:
        self.use_split(split)
        skipped = replace(split.skipped, allows_history=split.allows_repeats)
        return Lists(*self.recommend(split.history, k, skipped), is_complete=True)


class Ranker(Model):
    """A model that gives ranked lists in place of scores."""

    positive_only = True
    _depth = 300  # for re-ranking, which asks for scores

    @abstractmethod
    def rank(self, history: csr_matrix, k: int) -> Iterable[Sequence[int]]:
        """For each row of `history`, about k column numbers, best first. -1 is padding.

        History items and repeats are removed, so give more than k where you leave those in.
        """

    def _arguments_to_score(self, rows: slice) -> dict[str, Any]:
        return arguments_for(self.rank, self._split_in_use, rows, given=2)

    def score(self, history: csr_matrix, **asked: Any) -> np.ndarray:
        scores = np.zeros(history.shape)
        lists = [np.asarray(one).ravel() for one in self.rank(history, self._depth, **asked)]
        if len(lists) != len(scores) or not all(map(self._is_valid, lists)):
            raise InputError(
                f"{place_of(type(self))}: `rank` must give a list for each of {len(scores)} users, "
                f"of whole numbers below {self.n_items}"
            )
        for row, items in zip(scores, lists, strict=True):
            listed = items[items >= 0].astype(int)
            np.maximum.at(row, listed, np.arange(1, len(listed) + 1) ** -0.5)
        return scores

    def _is_valid(self, items: np.ndarray) -> bool:
        return not len(items) or (items.dtype.kind in "iu" and items.max() < self.n_items)

    def recommend(self, history: csr_matrix, k: int, skipped: Mask | None = None) -> Ranking:
        # `rank` knows nothing of the skipped items, so it must leave room for them.
        spare = len(skipped.items) + skipped.pairs.getnnz(axis=1).max(initial=0) if skipped else 0
        self._depth = max(k, min(k + int(spare), self.n_items))
        return super().recommend(history, k, skipped)

    def _ranked(self, split: Split, k: int) -> Lists:
        return Lists(super()._ranked(split, k).items)


def require_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < np.inf:
            raise InputError(f"{name} must be a number above 0, not {value}")
