"""A dense users x items array of scores, turned into the ranked lists that the readers take."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from spade_eval.core.ids import as_text, positions
from spade_eval.core.pairs import pairs_of
from spade_eval.core.split import Split
from spade_eval.inputs.files import File, Given, as_file
from spade_eval.runtime.errors import InputError, examples
from spade_eval.runtime.parallel import BLOCK_CELLS, blocks

SPARE = 1.1
"""How much wider than the catalogue an array may be, for padding and for filtered items."""
SAMPLED_PAIRS, TOP_SHARE = 1_000, 0.1


def as_ranked(source: Given, name: str, split: Split, k: int) -> Given:
    """Each test user's top k by score. Any other source is returned as it is."""
    file = as_file(source)
    scores = file.source
    if hasattr(scores, "detach") and scores.is_floating_point():
        scores = scores.detach().float().numpy()
    if not (isinstance(scores, np.ndarray) and scores.ndim == 2 and scores.dtype.kind == "f"):
        return source
    users = _ids(file.users, len(scores), name, "users")
    items = _ids(file.items, scores.shape[1], name, "items")
    if problem := _misfit(file, users, items, split) or _transposed(scores, users, items, split):
        raise InputError(
            f"{name} is an array of floats, and so of scores for {len(users):,} users and "
            f"{len(items):,} items, but {problem}. It must be users x items. Say which ids its "
            "rows and columns stand for, with spade_eval.File(scores, users=..., items=...). An "
            "array of ranked items holds them as whole numbers"
        )
    # A fixed shuffle of the columns, so that a tie favours no id.
    order = np.random.default_rng(0).permutation(len(items))
    rows, items = np.flatnonzero(positions(users, split.users) >= 0), items.take(order)
    users = users.take(rows)
    history = pairs_of(split.had, split.users, split.items).matrix(users, items)
    mask = split.masks.excluded(users, items)
    if split.allows_repeats:  # the lifts still need k items beside the history
        k += int(history.getnnz(axis=1).max(initial=0))
    else:
        mask = mask.plus(history)
    k = min(k, len(items))
    top, best = np.empty((len(rows), k), np.int32), np.empty((len(rows), k))
    # Unlike a built-in model's, these scores keep their full precision.
    for part in blocks(len(rows), BLOCK_CELLS // len(items)):
        costs = -scores[rows[part]].take(order, axis=1)
        costs[mask.pairs[part].nonzero()] = costs[:, mask.items] = np.inf
        if np.isnan(costs).any():
            raise InputError(f"{name} holds NaN scores")
        chosen = np.sort(np.argpartition(costs, k - 1)[:, :k])
        chosen_costs = np.take_along_axis(costs, chosen, 1)
        ranks = np.argsort(chosen_costs, kind="stable")
        top[part], best[part] = (
            np.take_along_axis(own, ranks, 1) for own in (chosen, -chosen_costs)
        )
    return replace(file, source=(top, best), users=users.to_pylist(), items=items.to_pylist())


def _ids(given: Any, size: int, name: str, kind: str) -> pa.Array:
    ids = as_text(pa.array(np.arange(size) if given is None else np.asarray(given)))
    if len(ids) != size or len(ids.unique()) != size:
        raise InputError(f"{name} has scores for {size:,} {kind}, so `{kind}` needs as many ids")
    return ids


def _misfit(file: File, users: pa.Array, items: pa.Array, split: Split) -> str | None:
    """Where numbers stand for ids, the shape must fit. Named ids may be a part of the split's."""
    trained = split.items.filter(pa.array(split.item_counts > 0))
    for kind, own, known in (("users", users, split.users), ("items", items, trained)):
        absent = known.filter(pa.array(positions(known, own) < 0))
        if len(absent) > (0 if getattr(file, kind) is None else len(known) / 2):
            return f"it has none for the {kind} {examples(absent[:4].to_pylist())}"
    last = int(positions(split.items, items).max())
    if file.items is None and len(items) > SPARE * (last + 1) + 2:
        return f"the catalogue ends at item {last}"
    return None


def _transposed(scores: np.ndarray, users: pa.Array, items: pa.Array, split: Split) -> str | None:
    """The shape of a nearly square array cannot tell, so look where the test pairs score high."""
    if max(scores.shape) > SPARE * min(scores.shape) + 2:
        return None
    side, pairs = min(scores.shape), pairs_of(split.test, split.users, split.items)
    cells = np.column_stack([pairs.users.within(users), pairs.items.within(items)])
    cells = cells[((cells >= 0) & (cells < side)).all(axis=1)]
    cells, square = cells[:: len(cells) // SAMPLED_PAIRS + 1], scores[:side, :side]
    given, turned = (
        sum((own[row] < own[row, column]).mean() > 1 - TOP_SHARE for row, column in cells)
        for own in (square, square.T)
    )
    given = max(given, TOP_SHARE * len(cells))
    if turned > 2 * given and turned - given > 4 * np.sqrt(turned + given):
        return "it finds far more test items when it is transposed"
    return None
