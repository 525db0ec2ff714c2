"""The one path from a split and its lists to a summary, for `evaluate` and the workflow alike."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.analysis.breakdown import TOP_HITS, break_down, farthest_hits
from spade_eval.analysis.checks import run_checks
from spade_eval.analysis.curve import curve_values, require_depth
from spade_eval.analysis.explain import example_user, explain_user
from spade_eval.analysis.hits import Values, expected_at_random, find_hits, values_of
from spade_eval.analysis.hyperparameters import hyperparameter_table
from spade_eval.analysis.leaks import find_leaks
from spade_eval.analysis.lift import curve_table, has_curve, lift_table
from spade_eval.analysis.plane import Plane
from spade_eval.analysis.resampling import BASELINES, CURVE, MODELS, Totals, add_up, resample
from spade_eval.analysis.segments import segment_table
from spade_eval.analysis.summary import About, Summary
from spade_eval.analysis.uncertainty import compare
from spade_eval.core.items import titles_of
from spade_eval.core.lists import Lists
from spade_eval.errors import counted
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.scores import Scores
from spade_eval.models.popularity import Popularity


@dataclass(frozen=True)
class Inspection:
    """What all the lists of one split show together, at the table's K."""

    breakdown: pd.DataFrame = field(default_factory=pd.DataFrame)
    top_hits: pd.DataFrame = field(default_factory=pd.DataFrame)
    plane: Plane | None = None
    notes: list[str] = field(default_factory=list)
    totals: Totals | None = None
    """Of the models, the baselines and the reference curve, over all test users."""
    groups: dict[str, Totals] = field(default_factory=dict)
    leaks: dict[str, str] = field(default_factory=dict)
    given: list[str] = field(default_factory=list)
    """The lists that came from outside, which the checks look at."""
    data_warning: str | None = None


@dataclass(frozen=True)
class Trial:
    """All that is known about one split."""

    seed: int
    scores: Mapping[str, Scores]
    inspection: Inspection | None
    notes: Sequence[str]
    """On reading the split, the items and the primitive lists."""
    sizes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)


def inspect_split(
    context: Context,
    lists: Mapping[str, Lists],
    k: int,
    seed: int,
    items: pa.Table | None,
    *,
    metrics: Collection[str] = ("spade",),
    reference: Lists | None = None,
    groups: Mapping[str, np.ndarray] | None = None,
    checks: bool = True,
    fitted: Collection[str] = (),
) -> Inspection:
    """Look at the lists, which may be deeper than k, side by side.

    metrics: those that are scored. Without spade among them, no plane is made.
    reference: lists of depth 10 k or more, for the lift.
    groups: flags over the test users, by the group's name.
    fitted: the lists of our own models, which cannot hold a leak or wrong ids.
    """
    split, spade = context.split, "spade" in metrics
    reference = reference if spade else None
    shallow = [] if reference is None else require_depth(context, reference, k)
    found = _where_spade_comes_from(context, lists, k, seed, items) if spade else Inspection()
    if reference is None and not groups and not checks:
        return found
    members = {name: np.flatnonzero(flags) for name, flags in (groups or {}).items() if flags.any()}
    shown = [m for m in metrics if m == "spade" or (m == "serendipity" and members)]
    has_plane = context.has_plane(context.options) if spade else np.zeros(len(split.users))
    measured = measure_lists(context, lists, k, shown, reference, checks)
    everyone = np.arange(len(split.users))
    whole, *parts = add_up(split.users, has_plane, measured, [everyone, *members.values()])
    given = {name: one for name, one in lists.items() if checks and name not in fitted}
    return replace(
        found,
        notes=found.notes + shallow,
        totals=whole,
        groups=dict(zip(members, parts, strict=True)),
        leaks=find_leaks(split, given),
        given=list(given),
        data_warning=split.warning if checks else None,
    )


def cut_to(context: Context, k: int) -> Context:
    """The context for lists of length k."""
    primitive = context.primitive
    return replace(context, primitive=primitive.top(k)) if isinstance(primitive, Lists) else context


def measure_lists(
    context: Context,
    lists: Mapping[str, Lists],
    k: int,
    metrics: Collection[str],
    reference: Lists | None,
    checks: bool,
) -> Iterator[tuple[str, str, Values]]:
    """The kind, name and users' values of the models, the baselines and the curve's lists."""
    split, spade = context.split, "spade" in metrics
    for name, one in lists.items():
        yield MODELS, name, values_of(context, find_hits(split, one, k), k, spade)
        if "serendipity" in metrics:
            scored = score_lists(cut_to(context, k), one.top(k), ["serendipity"]).per_user
            yield MODELS, name, {metric: values[:, -1] for metric, values in scored.items()}
    if checks:
        hits = find_hits(split, Popularity().lists_for(split, k), k)
        yield BASELINES, "popularity", values_of(context, hits, k, spade)
        yield BASELINES, "random", expected_at_random(context, k, spade)
    if reference is not None:
        yield from ((CURVE, name, values) for name, values in curve_values(context, reference, k))


def _where_spade_comes_from(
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
    """Join the seeds of one data set."""
    runs = {name: [trial.scores[name] for trial in trials] for name in trials[0].scores}
    comparison = compare(runs, [trial.seed for trial in trials])
    sizes = pd.DataFrame(
        [{"seed": t.seed, "step": step, **size} for t in trials for step, size in t.sizes.items()]
    )
    summary = Summary(
        about,
        comparison,
        _notes(trials),
        sizes,
        hyperparameters=hyperparameter_table(about.hyperparameters, about.tuning, len(trials)),
    )
    inspections = [trial.inspection for trial in trials if trial.inspection]
    summary = replace(summary, data_warnings=[w for i in inspections if (w := i.data_warning)][:1])
    if explained := [one for one in inspections if len(one.breakdown.columns)]:
        summary = _with_breakdown(summary, explained)
    if totals := [one.totals for one in inspections if one.totals]:
        samples = resample(totals)
        summary = replace(summary, segments=segment_table([one.groups for one in inspections]))
        if has_curve(samples):
            summary = replace(summary, lift=lift_table(totals, samples), curve=curve_table(samples))
        if BASELINES in samples["ndcg"]:
            leaks = {name: sign for one in inspections for name, sign in one.leaks.items()}
            given = {name: runs[name][0].notes for name in inspections[0].given}
            summary = replace(summary, checks=run_checks(about, totals, samples, leaks, given))
    return summary


def _with_breakdown(summary: Summary, inspections: Sequence[Inspection]) -> Summary:
    groups = pd.concat(i.breakdown for i in inspections).groupby(
        ["by", "group", "algorithm"], sort=False
    )
    hits = pd.concat(i.top_hits for i in inspections)
    hits = hits.sort_values("distance", ascending=False, kind="stable")
    hits = hits.drop_duplicates(["algorithm", "user", "item"]).groupby("algorithm").head(TOP_HITS)
    return replace(
        summary,
        breakdown=groups.mean().reset_index(),
        top_hits=hits.reset_index(drop=True),
        plane=inspections[0].plane,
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
