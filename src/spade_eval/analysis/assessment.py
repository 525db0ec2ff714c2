"""From each seed's scores and diagnostics to one summary, for `evaluate` and the workflow alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import pandas as pd

from spade_eval.analysis.breakdown import TOP_HITS
from spade_eval.analysis.checks import Evidence, run_checks
from spade_eval.analysis.curve import AXES, Curve
from spade_eval.analysis.doubts import gate_with_doubts
from spade_eval.analysis.exposure import mean_exposure
from spade_eval.analysis.hyperparameters import hyperparameter_frame, settings_text
from spade_eval.analysis.lift import curve_table, lift_table
from spade_eval.analysis.matched import (
    MATCHED,
    matched_models,
    matched_table,
    method_curves,
)
from spade_eval.analysis.model_lift import by_model, curves_table, model_lift_table
from spade_eval.analysis.per_user import at_cutoff, joined
from spade_eval.analysis.scorer import Diagnostics
from spade_eval.analysis.segments import MAIN_METRICS, segment_table
from spade_eval.analysis.summary import About, Summary
from spade_eval.analysis.uncertainty import compare
from spade_eval.analysis.unseen import without_unseen_leads
from spade_eval.metrics.scores import Scores
from spade_eval.models.registry import RERANKED
from spade_eval.runtime.messages import Message
from spade_eval.runtime.parallel import limit_libraries


@dataclass(frozen=True)
class SeedResult:
    """All that is known about one split."""

    seed: int
    scores: Mapping[str, Scores]
    diagnostics: Diagnostics
    notes: Sequence[Message]
    """On reading the split, the items and the primitive lists."""
    warnings: Sequence[Message] = ()
    sizes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)


def summarise(about: About, results: Sequence[SeedResult]) -> Summary:
    """Join the seeds of one data set."""
    every = {name: [result.scores[name] for result in results] for name in results[0].scores}
    with limit_libraries(1):  # the products are small, and idle threads would spin between them
        comparison = compare(
            every,
            [t.seed for t in results],
            results[0].diagnostics.further_settings,
            about.n_windows,
        )
    runs = {name: every[name] for name in comparison.algorithms}
    sizes = pd.DataFrame(
        [{"seed": r.seed, "step": step, **size} for r in results for step, size in r.sizes.items()]
    )
    diagnostics, first = [result.diagnostics for result in results], results[0].diagnostics
    curves = [one.curve for one in diagnostics if one.curve]
    models = by_model([one.model_curves for one in diagnostics])
    per_user, groups = at_cutoff(runs, about.k, MAIN_METRICS), [dict(d.groups) for d in diagnostics]
    if first.models:
        per_user = joined(per_user.panel.by_seed, [one.models for one in diagnostics])
    new_items = None
    if first.new_items:
        shown = [{name: one.new_items[name] for name in runs} for one in diagnostics]
        per_user = replace(per_user, new_items=(new_items := joined(per_user.panel.by_seed, shown)))
    unserved = [dict(one.unserved) for one in diagnostics]
    on_data = [text for one in diagnostics if (text := one.data_warning)]
    summary = Summary(
        replace(_with_reference(about, curves, list(runs)), no_lift=first.no_lift),
        comparison,
        _notes(results, about),
        sizes,
        lift=lift_table(per_user, curves),
        curve=curve_table(curves),
        model_lift=model_lift_table(per_user.panel, curves, models),
        model_curves=curves_table(models),
        examples=first.examples,
        segments=segment_table(per_user, curves, groups, models),
        data_warnings=[*on_data[:1], *results[0].warnings],
        unserved={name: fmean(own[name] for own in unserved) for name in unserved[0]},
        hyperparameters=hyperparameter_frame(about.hyperparameters, about.tuning, len(results)),
    )
    seen_only = [one.seen_only for one in diagnostics]
    summary = without_unseen_leads(summary, per_user.for_lift, curves, models, seen_only)
    if explained := [one for one in diagnostics if len(one.breakdown.columns)]:
        summary = _with_breakdown(summary, explained)
    baselines = joined(per_user.panel.by_seed, [one.baselines for one in diagnostics])
    if not summary.lift.empty:
        rows = [curve.rows for curve in curves]
        # With repeats, the checks' baselines list those too, and so are not on the curve's axes.
        drawn = [new_items] if new_items else [per_user, baselines]
        points = [own.of(rows).estimates(AXES) for own in drawn if own.values]
        table = pd.concat(own.assign(is_check=bool(i)) for i, own in enumerate(points))
        summary = replace(summary, lift_points=table)
    if first.baselines:
        checks = run_checks(Evidence(about, comparison, per_user, baselines), diagnostics)
        summary = replace(summary, checks=checks)
    settings = {name: every[name] for own in about.methods.values() for name in own}
    matched = [matched_models(per_user.panel, models, summary.checks.suspects)]
    if settings:
        values = at_cutoff(settings, about.k, ["ndcg", *MATCHED])
        matched.insert(0, matched_table(values, about.methods, summary.checks.suspects))
        if new_items:
            values = joined(values.panel.by_seed, [one.new_items for one in diagnostics])
        summary = replace(summary, method_curves=method_curves(values, about.methods, curves))
    if matched := [table for table in matched if len(table)]:
        summary = replace(summary, matched=pd.concat(matched, ignore_index=True))
    if exposures := [one.exposure for one in diagnostics if one.exposure]:
        overall, by_item = mean_exposure(exposures)
        summary = replace(summary, exposure=overall, item_exposure=by_item)
    if terms := first.gate:
        # The lift is worked out from the two axes of the curve.
        gated = replace(at_cutoff(runs, about.k, [*terms.metrics, *AXES]), new_items=new_items)
        summary = replace(summary, gate=gate_with_doubts(summary, terms, gated, diagnostics))
    return summary


def _with_reference(about: About, curves: Sequence[Curve], rows: Sequence[str]) -> About:
    names = list(dict.fromkeys(curve.name for curve in curves))
    name = names[0] if len(names) == 1 else " or ".join(map(about.name_of, names))
    settings = settings_text([curve.settings for curve in curves])
    time_aware = curves[0].time_aware if curves else ()
    about = replace(about, is_retuned=name in rows and any(curve.is_retuned for curve in curves))
    return replace(about, reference=name, reference_settings=settings, time_aware=time_aware)


def _with_breakdown(summary: Summary, diagnostics: Sequence[Diagnostics]) -> Summary:
    groups = pd.concat(d.breakdown for d in diagnostics).groupby(
        ["by", "group", "algorithm"], sort=False
    )
    hits = pd.concat(d.top_hits for d in diagnostics)
    hits = hits.sort_values("distance", ascending=False, kind="stable")
    hits = hits.drop_duplicates(["algorithm", "user", "item"]).groupby("algorithm").head(TOP_HITS)
    return replace(
        summary,
        breakdown=groups.mean().reset_index(),
        top_hits=hits.reset_index(drop=True),
        plane=diagnostics[0].plane,
    )


def _notes(results: Sequence[SeedResult], about: About) -> list[Message]:
    """Each note once, with its seeds unless it holds for all of them."""
    seeds_of: dict[Message, list[int]] = {}
    for result in results:
        on_scoring = result.diagnostics.notes
        on_lists = _notes_on_lists(result.scores, about)
        for note in dict.fromkeys([*result.notes, *on_scoring, *on_lists]):
            seeds_of.setdefault(note, []).append(result.seed)
    return [
        note
        if len(seeds) == len(results)
        else note.reworded(f"{note} (seed {', '.join(map(str, seeds))})", seeds=seeds)
        for note, seeds in seeds_of.items()
    ]


def _notes_on_lists(scores: Mapping[str, Scores], about: About) -> Iterator[Message]:
    """Not those that only repeat a note on the first lists of a method."""
    first = {name: own[0] for own in about.methods.values() for name in own[1:]}
    derived = {name for own in RERANKED.values() for name in own if about.reranked}
    for name in (name for name in scores if name not in derived):
        known = scores[first[name]].notes if name in first and first[name] not in first else ()
        yield from (one.prefixed(algorithm=name) for one in scores[name].notes if one not in known)
