"""From a stored log to its k-core, and from that to one seed's split, counting at each step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spade_eval.core.pairs import Pairs, reaching
from spade_eval.core.split import repeats_note
from spade_eval.core.store import read_pairs, read_table
from spade_eval.core.times import after_first, dated, first_times, later_counts
from spade_eval.datasets.filters import draw_users, k_core
from spade_eval.datasets.protocols import (
    CANDIDATES,
    PARTS,
    Parts,
    latest_items,
    leave_last_out,
    split_by_time,
    split_users,
)
from spade_eval.datasets.windows import (
    Moment,
    cutoff_time,
    date_text,
    end_time,
    log_end,
    partly_covered,
)
from spade_eval.records.atomic import PathLike
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.messages import Message

Sizes = dict[str, dict[str, int]]
WHOLE = "all"


@dataclass(frozen=True)
class Core:
    parts: Parts
    """PARTS where no seed changes them, CANDIDATES for leave-last-out, and otherwise WHOLE."""
    sizes: Sizes
    notes: list[Message]
    warnings: list[Message] = field(default_factory=list)
    window: tuple[float, float] | None = None
    """Of a split by time: the cutoff, and the end of the window or else of the log."""


def _column(log: PathLike, name: str, needed_for: str) -> Any:
    if name not in pq.read_schema(log).names:
        raise InputError(f"this data set has no {name} column, which {needed_for} needs")
    return read_table(log, [name])[name]


def _liked(log: PathLike, threshold: float | None) -> np.ndarray | slice:
    """The rows that count. Without a threshold that is a slice, which copies nothing."""
    if threshold is None:
        return slice(None)
    return reaching(_column(log, "rating", "`threshold`").to_numpy(), threshold, "the log")


def read_parts(path: PathLike) -> Parts:
    pairs = read_pairs(path)
    if "part" not in pq.read_schema(path).names:
        return {WHOLE: pairs}
    part = read_table(path, ["part"])["part"]
    names = CANDIDATES if part[0].as_py() in CANDIDATES else PARTS
    return {name: pairs.select(np.asarray(pc.equal(part, name))) for name in names}


def prepare(
    log: PathLike,
    threshold: float | None = None,
    core: int = 5,
    by_time: bool = False,
    cutoff: Moment | None = None,
    train_share: float = 0.8,
    last_out: bool = False,
    repeats: bool = False,
    horizon: float | str | None = None,
    until: Moment | None = None,
) -> Core:
    """By time, test ends `horizon` after the cutoff, or at `until`, or else with the log."""
    pairs = read_pairs(log)
    sizes, notes = {"raw": pairs.distinct().size()}, []
    if doubled := len(pairs) - sizes["raw"]["interactions"]:
        notes.append(repeats_note(doubled))
    if isinstance(liked := _liked(log, threshold), np.ndarray):
        pairs = pairs.select(liked)
    distinct = pairs.distinct()
    sizes["threshold"] = distinct.size()
    if last_out:
        kept = k_core(distinct, core)
        parts = latest_items(kept, pairs, _column(log, "time", "leave-last-out").to_numpy()[liked])
        if tied := int((np.bincount(parts["latest"].users.codes) > 1).sum()):
            note = Message("tied-latest-items", "{} with several latest items; the seed draws one")
            notes.append(note.counting(tied, "user"))
        if single := len(kept.users.ids) - len(parts["latest"].users.ids):
            note = Message("single-item-users", "{} with one item kept in train, and not tested")
            notes.append(note.counting(single, "user"))
        return Core(parts, sizes | {f"{core}-core": kept.size()}, notes)
    if not by_time:
        del pairs
        kept = k_core(distinct, core)
        return Core({WHOLE: kept}, sizes | {f"{core}-core": kept.size()}, notes)
    times = _column(log, "time", "a split by time").to_numpy()[liked]
    moment = cutoff_time(times, cutoff, train_share)
    end, last = np.inf, log_end(times)
    if horizon or until is not None:
        end = end_time(moment, horizon) if horizon else cutoff_time(times, until, train_share)
    warnings = partly_covered(moment, end, last) if end < np.inf else []
    if times.min() < moment and (is_late := times >= end).any():
        pairs, times = pairs.select(~is_late), times[~is_late]
        if times.max() < moment:
            raise InputError(
                f"the window from {date_text(moment)} to {date_text(end)} is empty: the log has no "
                "row in it. Change `cutoff`, or give a longer `horizon`"
            )
    parts = split_by_time(pairs, times, moment, core, repeats)
    later = pairs.select(times >= moment).distinct()
    why = (
        "whose user or earlier row is not in train"
        if repeats
        else "that are not new or not a train user's"
    )
    text = f"split at {date_text(moment)}; left out {{}} {why}"
    note = Message("split-by-time", text, cutoff=moment)
    notes.append(note.counting(len(later) - len(parts["test"]), "later pair"))
    sizes[f"{core}-core"] = parts["train"].size()
    return Core(parts, sizes, notes, warnings, (moment, min(end, last)))


def timed_positives(log: PathLike, threshold: float | None) -> tuple[Pairs, np.ndarray]:
    pairs, liked = read_pairs(log), _liked(log, threshold)
    times = read_table(log, ["time"])["time"].to_numpy()[liked]
    return pairs.select(liked) if isinstance(liked, np.ndarray) else pairs, times


def with_log_times(
    parts: Parts, log: Pairs, times: np.ndarray, protocol: Mapping[str, Any], by_order: bool
) -> Parts:
    """Date train and history by the log's rows before the test. `protocol` is that of `prepare`.

    Of a log that has only an order, each user's items are numbered from 1.
    """
    log, test = replace(log, times=times.astype(float)), parts["test"]
    if protocol.get("last_out"):
        is_late = after_first(log, replace(test, times=first_times(log, test)))
    else:
        is_late = times >= cutoff_time(times, protocol["cutoff"], protocol["train_share"])
    train = dated(parts["train"], log.select(~is_late))
    if by_order and train.times is not None:
        train = replace(train, times=later_counts(train.users.codes, -train.times) + 1.0)
    return parts | {"train": train, "history": dated(parts["history"], train)}


def split_for_seed(
    core: Parts,
    seed: int,
    max_users: int | None = None,
    sample_share: float = 1.0,
    train_share: float = 0.8,
    history_share: float = 0.8,
) -> tuple[Parts, Sizes]:
    """`sample_share` keeps only that share of the users who would otherwise be drawn."""
    drawn = draw_users(core, max_users, sample_share, seed)
    sizes: Sizes = {}
    if WHOLE in drawn:
        whole: Pairs = drawn[WHOLE]
        sizes["user draw"] = whole.size()
        drawn = split_users(whole, seed, train_share, history_share)
    elif "latest" in drawn:
        drawn = leave_last_out(drawn["earlier"], drawn["latest"], seed)
    return drawn, sizes | {name: drawn[name].size() for name in PARTS}
