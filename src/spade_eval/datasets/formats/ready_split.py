"""A user's own split: train, test and, unless it is their train rows, the test users' history."""

from dataclasses import replace

from spade_eval.core.masks import Masks
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import Split
from spade_eval.core.times import times_in
from spade_eval.datasets.formats.log import items
from spade_eval.datasets.formats.source import Source
from spade_eval.datasets.protocols import PARTS, Parts, with_history
from spade_eval.inputs.exclusions import read_masks
from spade_eval.inputs.reader import Inputs, layout_from

__all__ = ["items", "read_own_split"]


def read_own_split(source: Source) -> tuple[Parts, Split, Pairs | None, Masks]:
    """The three parts, the split that they make, any validation pairs, and what lists skip."""
    settings, threshold = source.settings, source.settings.get("threshold")
    inputs = Inputs(layout_from(settings), source.notes, warnings=source.warnings)
    files = {part: settings.get(part) or None for part in PARTS}
    parts, split = inputs.split(
        files, threshold, settings.get("drop_seen", False), settings.get("repeats", False)
    )
    if "history" not in parts:
        parts = with_history(parts["train"], parts["test"])
    given = settings.get("validation")
    # First, since the validation rows that the threshold drops are not those of train.
    masks = read_masks(inputs, split, validation=given or None)
    validation = inputs.pairs(given, "validation", threshold).distinct() if given else None
    distinct = {name: pairs.distinct() for name, pairs in parts.items()}
    if split.times:
        for name in ("train", "history"):
            log = parts["train" if parts[name].times is None else name]
            distinct[name] = replace(distinct[name], times=times_in(log, distinct[name]))
    return distinct, split, validation, masks
