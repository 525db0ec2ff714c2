"""One split with its planes and its reference curve, on which any number of lists are measured.

This is the part of `Evaluator` that needs no reader and no report, so that jobs can use it too.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.analysis.as_served import AsServed, score_as_served
from spade_eval.analysis.breakdown import break_down, farthest_hits
from spade_eval.analysis.curve import Curve, draw_curves, envelope, is_deep_enough, notes_on
from spade_eval.analysis.example_records import Examples, UserPlane
from spade_eval.analysis.examples import choose_examples
from spade_eval.analysis.explain import example_user, explain_user
from spade_eval.analysis.exposure import Exposure, exposure_of
from spade_eval.analysis.gate import Overlap, Terms, overlaps_of
from spade_eval.analysis.hits import Values, expected_at_random, find_hits, lift_values, values_of
from spade_eval.analysis.leaks import find_leaks, is_split_at_random
from spade_eval.analysis.lift import lift_of
from spade_eval.analysis.list_checks import check_lists, list_shapes
from spade_eval.analysis.matched import Methods, further_settings, with_serendipities
from spade_eval.analysis.model_lift import model_lift_of
from spade_eval.analysis.summary import LIFT, MODEL_LIFT
from spade_eval.analysis.unseen import SeenOnly, seen_only
from spade_eval.core.items import titles_of
from spade_eval.core.lists import Lists
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import Choice, gather_scores, score_lists, score_shard
from spade_eval.metrics.scores import Scores
from spade_eval.models.popularity import Popularity
from spade_eval.models.recent_popularity import RecentPopularity
from spade_eval.models.reference import Reference
from spade_eval.models.retune_on_test import strengthened
from spade_eval.runtime.limits import MAX_LIFT_K
from spade_eval.runtime.messages import Message
from spade_eval.runtime.progress import step


@dataclass(frozen=True)
class Diagnostics:
    """What all the lists of one split show together, at the table's K."""

    breakdown: pd.DataFrame = field(default_factory=pd.DataFrame)
    top_hits: pd.DataFrame = field(default_factory=pd.DataFrame)
    plane: UserPlane | None = None
    examples: Examples | None = None
    notes: list[Message] = field(default_factory=list)
    curve: Curve | None = None
    """The reference's."""
    model_curves: dict[str, Curve] = field(default_factory=dict)
    """By algorithm, where its lists are deep enough."""
    new_items: dict[str, Values] = field(default_factory=dict)
    """With repeats, what the lift sets against the curve."""
    seen_only: SeenOnly = field(default_factory=SeenOnly)
    no_lift: str = ""
    """Why there is no curve, though the lift was not turned off."""
    baselines: dict[str, Values] = field(default_factory=dict)
    """For the checks: Popularity, the mean of all random lists, and any recent bestsellers."""
    models: dict[str, Values] = field(default_factory=dict)
    """The lists' NDCG, if the checks or the groups need it and it is not among the metrics."""
    groups: list[tuple[str, np.ndarray]] = field(default_factory=list)
    """Each group's name and rows."""
    unserved: list[tuple[str, float]] = field(default_factory=list)
    """Each algorithm's share of users without a list."""
    list_warnings: dict[str, Message] = field(default_factory=dict)
    """By algorithm, the evidence that its lists are broken."""
    list_shapes: dict[str, dict[str, float]] = field(default_factory=dict)
    is_random_split: bool = False
    given: list[str] = field(default_factory=list)
    """The lists that came from outside, which the checks look at."""
    data_warning: Message | None = None
    gate: Terms | None = None
    overlaps: dict[str, Overlap] = field(default_factory=dict)
    """For each of the gate's candidates."""
    as_served: dict[str, AsServed] = field(default_factory=dict)
    """By repair, where one may have decided a verdict of the gate."""
    exposure: Exposure | None = None
    further_settings: list[str] = field(default_factory=list)
    """The lists that are only points of a method's curve. Of all this, they get just `doubts`."""


@dataclass
class SplitScorer:
    context: Context
    k: int
    """The cutoff of the tables."""
    reference: Callable[[], Reference] | None = None
    """Called when the curve is first needed. Without it, there is no lift."""
    items: pa.Table | None = None
    groups: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Flags over the test users, by the group's name."""
    is_known_random: bool = False
    """Whether we drew the test pairs at random ourselves."""
    _curve: Curve | None = field(default=None, init=False)
    _plain_curve: Curve | None = field(default=None, init=False)
    """Of the reference's own lists, without the rest of an envelope."""

    @cached_property
    def _references(self) -> tuple[Reference, Reference] | None:
        """As it was given or tuned, and as it draws the curve."""
        if self.reference is None or self.k > MAX_LIFT_K:
            return None
        return (tuned := self.reference()), strengthened(tuned, self.context.split, self.k)

    def fit_reference(self) -> None:
        """Do so now, and not when the curve is first needed."""
        _ = self._references

    @property
    def curve(self) -> Curve | None:
        """The reference's."""
        self.model_curves({})
        return self._curve

    def model_curves(self, lists: Mapping[str, Lists]) -> dict[str, Curve]:
        """The curves of the lists that are deep enough. The first call draws the reference's."""
        if not self._references:
            return {}
        tuned, reference = self._references
        models = self._deep_enough(lists, reference.rows)
        others = [one for one in models if not _are_equal(one.lists, reference.lists)]
        further = [Reference(n, reference.rows, own) for n, own in reference.time_aware.items()]
        drawn = []
        if wanted := others + [reference, *further] * (self._curve is None):
            with step("drawing the curves"):
                drawn = list(draw_curves(self.context, wanted, self.k))
        if self._plain_curve is None:
            self._plain_curve, *rest = drawn[len(others) :]
            needs_times = reference.is_default and self._lacks_times()
            is_retuned = reference.settings != tuned.settings
            whole = envelope(self._plain_curve, rest)
            self._curve = replace(whole, needs_times=needs_times, is_retuned=is_retuned)
        own = {curve.name: curve for curve in drawn[: len(others)]}
        return {one.name: own.get(one.name, self._plain_curve) for one in models}

    def _lacks_times(self) -> bool:
        """Whether the split has no times, though it may have been made by time or order."""
        split = self.context.split
        if split.times or self.is_known_random:
            return False
        return not is_split_at_random(split)

    def _deep_enough(self, lists: Mapping[str, Lists], rows: np.ndarray) -> list[Reference]:
        split, k = self.context.split, self.k
        given = (Reference(name, rows, own.deep) for name, own in lists.items() if own.deep)
        return [one for one in given if one.lists.is_complete or is_deep_enough(split, one, k)]

    def _curve_notes(self, lists: Mapping[str, Lists]) -> list[Message]:
        if not self._references:
            return []
        tuned, best = self._references
        cut = [one for one in self._deep_enough(lists, best.rows) if not one.lists.is_complete]
        notes = notes_on(self.context.split, best, cut, self.k)
        if best.settings != tuned.settings:
            used, chosen = best.settings["l2"], tuned.settings["l2"]
            text = (
                f"for the reference curve alone, l2 {used:g} takes the place of the {chosen:g} "
                "that the few validation users chose, as it is more accurate on the test users"
            )
            notes.append(Message("reference-retuned", text, l2=used, validation_l2=chosen))
        return notes

    def scores(self, lists: Lists, metrics: Choice, shards: Sequence[Scores] = ()) -> Scores:
        """Every user's values, at each cutoff up to the depth of the lists.

        shards: all the `shard_scores`, which are then joined and not worked out again.
        """
        if shards:
            return gather_scores(self.context, lists, metrics, shards)
        return score_lists(self.context, lists, metrics)

    def shard_scores(self, lists: Lists, metrics: Choice, shard: int, shards: int) -> Scores:
        """Those of one share of the users, counted from 0."""
        return score_shard(self.context, lists, metrics, shard, shards)

    def varied(self, **changes: Any) -> "SplitScorer":
        """With other options or another primitive model in its context."""
        return replace(self, context=replace(self.context, **changes))

    def values(self, lists: Lists, metrics: Choice) -> dict[str, float]:
        """Plain numbers at the table's K, with the lifts if SPADE is among them."""
        own = self.model_curves({"": lists}) if "spade" in metrics else {}
        curve = self.curve if "spade" in metrics else None
        scores = self.scores(lists.top(self.k), metrics)
        values = scores.at(self.k)
        if curve:
            found = lift_values(self.context, lists, self.k)
            values[LIFT] = lift_of(curve, found["ndcg"], found["spade"])
            values |= {MODEL_LIFT: model_lift_of(own[""], curve)} if own else {}
        return values

    def diagnose(
        self,
        lists: Mapping[str, Lists],
        metrics: Collection[str],
        checks: bool = True,
        fitted: Collection[str] = (),
        gate: Terms | None = None,
        methods: Methods | None = None,
    ) -> Diagnostics:
        """Look at the lists, which may be deeper than k, side by side.

        metrics: those that are scored. Without spade among them, no plane is made.
        fitted: the lists of our own models, which cannot hold a leak or wrong ids.
        """
        split, spade = self.context.split, "spade" in metrics
        given = {name: one for name, one in lists.items() if checks and name not in fitted}
        further = further_settings(methods or {}, [gate.baseline, *gate.candidates] if gate else [])
        every, lists = lists, {name: one for name, one in lists.items() if name not in further}
        models = self.model_curves(lists) if spade else {}
        if len(models) > 1:
            models = dict(with_serendipities(self.context, models, metrics))
        curve, k = self.curve if spade else None, self.k
        unscored = lists if "ndcg" not in metrics and (checks or self.groups) else {}
        found = self._where_spade_comes_from(lists) if spade else Diagnostics()
        exposure, overlaps = None, {}
        if gate:
            exposure = exposure_of(self.context, lists, gate, k, self.items)
            for name, own in overlaps_of(gate, lists, split, k).items():
                overlaps[name] = replace(own, exposure=exposure.pairs(name))
        is_too_deep = spade and self.reference and not curve
        return replace(
            found,
            notes=found.notes + (self._curve_notes(lists) if curve else []),
            examples=choose_examples(self.context, lists, k, self.items, spade, gate),
            curve=curve and replace(curve, lists={}),
            model_curves={name: replace(own, lists={}) for name, own in models.items()},
            new_items={
                name: lift_values(self.context, one, k)
                for name, one in every.items()
                if curve and split.allows_repeats
            },
            seen_only=self._seen_only(lists) if curve else SeenOnly(),
            no_lift=f"it is defined up to K = {MAX_LIFT_K}" if is_too_deep else "",
            baselines=self._baselines(spade) if checks else {},
            models={
                name: values_of(self.context, find_hits(split, one, k), k, spade=False)
                for name, one in unscored.items()
            },
            groups=[(name, np.flatnonzero(own)) for name, own in self.groups.items() if own.any()],
            unserved=[(name, float((one.items[:, 0] < 0).mean())) for name, one in lists.items()],
            list_warnings=check_lists(self.context, given) | find_leaks(split, given),
            list_shapes=list_shapes(split, given, k),
            is_random_split=bool(given and curve) and is_split_at_random(split),
            given=[name for name in given if name in lists],
            further_settings=sorted(further),
            exposure=exposure,
            as_served=score_as_served(self.context, lists, gate, metrics, k) if gate else {},
            data_warning=split.warning if checks else None,
            gate=gate,
            overlaps=overlaps,
        )

    def _seen_only(self, lists: Mapping[str, Lists]) -> SeenOnly:
        assert self._references
        models = self._deep_enough(lists, self._references[1].rows)
        return seen_only(self.context, lists, models, self.k)

    def _baselines(self, spade: bool) -> dict[str, Values]:
        context, k = self.context, self.k

        def measured(model: Popularity) -> Values:
            hits = find_hits(context.split, model.lists_for(context.split, k), k)
            return values_of(context, hits, k, spade)

        found = {"popularity": measured(Popularity())}
        found["random"] = expected_at_random(context, k, spade)
        if (times := context.split.times) and not times.is_order:
            found["recent_popularity"] = measured(RecentPopularity())
        return found

    def _where_spade_comes_from(self, lists: Mapping[str, Lists]) -> Diagnostics:
        context, k, items = self.context, self.k, self.items
        has_plane, plane, notes = context.has_plane(context.options), None, []
        if has_plane.any():
            name, first = next(iter(lists.items()))
            user = example_user(context, first.top(k))
            plane = explain_user(context.split, user, {name: first.top(k)}, context.options, items)
        if without := int((~has_plane).sum()):
            text = (
                "{} with no usable history, such as new customers: left out of SPADE, and kept in "
                "the accuracy metrics"
            )
            notes.append(Message("no-usable-history", text).counting(without, "test user"))
        hits = farthest_hits(context, lists, k, titles_of(items)).assign(seed=context.seed)
        return Diagnostics(break_down(context, lists, k, context.seed), hits, plane, notes=notes)


def _are_equal(own: Lists, other: Lists) -> bool:
    if own.scores is None or other.scores is None:
        return own.scores is other.scores and np.array_equal(own.items, other.items)
    return np.array_equal(own.items, other.items) and np.array_equal(own.scores, other.scores)
