"""The one path from a split and its lists to a summary, for `evaluate` and the workflow alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from spade_eval.analysis.breakdown import TOP_HITS, break_down, farthest_hits
from spade_eval.analysis.explain import example_user, explain_user
from spade_eval.analysis.plane import Plane
from spade_eval.analysis.summary import About, Summary
from spade_eval.analysis.uncertainty import compare
from spade_eval.core.items import titles_of
from spade_eval.core.lists import Lists
from spade_eval.errors import counted
from spade_eval.metrics.base import Context
from spade_eval.metrics.scores import Scores


@dataclass(frozen=True)
class Inspection:
    """What all the lists of one split show together, at the table's K."""

    breakdown: pd.DataFrame
    top_hits: pd.DataFrame
    plane: Plane | None
    notes: list[str]


@dataclass(frozen=True)
class Trial:
    """All that is known about one split."""

    seed: int
    scores: Mapping[str, Scores]
    inspection: Inspection | None
    """None where SPADE was not asked for."""
    notes: Sequence[str]
    """On reading the split, the items and the primitive lists."""
    sizes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)


def inspect_split(
    context: Context, lists: Mapping[str, Lists], k: int, seed: int, items: pa.Table | None
) -> Inspection:
    has_plane, plane, notes = context.has_plane(context.options), None, []
    if has_plane.any():
        name, first = next(iter(lists.items()))
        user = example_user(context, first.top(k))
        plane = explain_user(context.split, user, {name: first.top(k)}, context.options, items)
    if without := int((~has_plane).sum()):
        notes.append(
            f"{counted(without, 'test user')} without a plane, as all candidates are equally "
            "similar to their history: left out of SPADE, and kept in the accuracy metrics"
        )
    hits = farthest_hits(context, lists, k, titles_of(items))
    return Inspection(break_down(context, lists, k, seed), hits, plane, notes)


def summarise(about: About, trials: Sequence[Trial]) -> Summary:
    runs = {name: [trial.scores[name] for trial in trials] for name in trials[0].scores}
    comparison = compare(runs, [trial.seed for trial in trials])
    sizes = pd.DataFrame(
        [{"seed": t.seed, "step": step, **size} for t in trials for step, size in t.sizes.items()]
    )
    inspections = [trial.inspection for trial in trials if trial.inspection]
    if not inspections:
        return Summary(about, comparison, _notes(trials), sizes)
    groups = pd.concat(i.breakdown for i in inspections).groupby(
        ["by", "group", "algorithm"], sort=False
    )
    hits = pd.concat(i.top_hits for i in inspections)
    hits = hits.sort_values("distance", ascending=False, kind="stable")
    hits = hits.drop_duplicates(["algorithm", "user", "item"]).groupby("algorithm").head(TOP_HITS)
    return Summary(
        about,
        comparison,
        _notes(trials),
        sizes,
        groups.mean().reset_index(),
        hits.reset_index(drop=True),
        inspections[0].plane,
    )


def _notes(trials: Sequence[Trial]) -> list[str]:
    """Each note once, with its seeds unless it holds for all of them."""
    seeds_of: dict[str, list[str]] = {}
    for trial in trials:
        on_planes = trial.inspection.notes if trial.inspection else []
        on_lists = (f"{name}: {note}" for name, own in trial.scores.items() for note in own.notes)
        for note in dict.fromkeys([*trial.notes, *on_planes, *on_lists]):
            seeds_of.setdefault(note, []).append(str(trial.seed))
    return [
        note if len(seeds) == len(trials) else f"{note} (seed {', '.join(seeds)})"
        for note, seeds in seeds_of.items()
    ]
