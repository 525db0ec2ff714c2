"""Re-ranking a user's own deep lists for SPADE, at a stated cost in NDCG."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.analysis.change import changes
from spade_eval.analysis.per_user import at_cutoff
from spade_eval.analysis.planner import Candidates
from spade_eval.analysis.reranking_plan import (
    FOLDS,
    HELD_OPTIONS,
    Outcomes,
    RerankingPlan,
    candidates_for,
    fit_plan,
    read_plan,
)
from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.api.options import RerankOptions, require_tables
from spade_eval.core.ids import hashes_of, positions
from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists, at_places, lists_table
from spade_eval.core.pairs import Pairs, entry_of
from spade_eval.core.settings import ABSENT
from spade_eval.core.split import Split, with_masks
from spade_eval.inputs.columns import Layout, as_layout
from spade_eval.inputs.exclusions import read_masks
from spade_eval.inputs.files import Given, as_file
from spade_eval.inputs.loading import require_existing
from spade_eval.inputs.reader import Inputs
from spade_eval.inputs.served import read_served
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.geometry import Geometry
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import METRICS
from spade_eval.models.popularity import Popularity
from spade_eval.records.atomic import PathLike
from spade_eval.report.markup import paragraph, plain_text
from spade_eval.report.reranking import reranking_findings, reranking_table
from spade_eval.runtime.errors import InputError, counted
from spade_eval.runtime.limits import LEAST_DEPTH, reference_depth
from spade_eval.runtime.messages import ROUTINE_NOTES, Message, as_records
from spade_eval.runtime.parallel import limit_threads

MOST_USERS_TO_FIT = 10_000
# serendipity_gain reads scores, and a planned list has none.
SERENDIPITIES = [n for n, m in METRICS.items() if m.family == "serendipity" and "gain" not in n]


@dataclass(frozen=True, repr=False)
class Reranked:
    lists: pd.DataFrame
    """user, item, rank and distance, for every user who had a list."""
    plan: RerankingPlan
    """For later lists; `plan.save(path)` keeps it."""
    changes: pd.DataFrame
    """metric, before, after, and the change as a share with its interval; empty without test."""
    findings: list[str]
    notes: list[str]
    messages: list[dict[str, Any]]
    """The findings and notes, each with its kind, code, text and values."""

    def __repr__(self) -> str:
        tables = [] if self.changes.empty else [reranking_table(self.changes, self.plan.k)]
        notable = (m for m in self.messages if m["code"] not in ROUTINE_NOTES)
        notes = [m["text"] for m in notable if m["kind"] == "note"]
        lines = [*(f"Note: {note}." for note in notes), *(f"- {t}" for t in self.findings)]
        return "\n\n".join([*map(plain_text, tables), "\n".join(map(paragraph, lines))])


def rerank(
    *,
    train: Given,
    recs: Given,
    test: Given | None = None,
    history: Given | None = None,
    exclude: Given | None = None,
    catalogue: Given | None = None,
    max_ndcg_loss: float | str | None = None,
    plan: RerankingPlan | PathLike | None = None,
    k: int | None = None,
    threshold: float | None = None,
    repeats: bool = False,
    drop_seen: bool = False,
    features: Given | None = None,
    titles: Given | None = None,
    spade: SpadeOptions | Mapping[str, Any] | None = None,
    layout: Layout | Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> Reranked:
    """Choose each user's top k (10 by default) from their deep list, for the most SPADE.

    recs: one model's lists, best 10 to 30 times as deep as k. Scores help.
    test: what the plan is learnt from, and its gain and cost are measured on. A test user's own
        list is planned from the other users alone.
    max_ndcg_loss: the share of NDCG that may be given up; 0.02 by default.
    plan: a saved plan, or its path, in place of learning one. Then `test` is optional, and the
        plan brings the settings that it was learnt with, such as `threshold`.
    repeats: a list's history items stay in their places, and the new items are chosen around them.

    The other arguments are those of `Evaluator`.
    """
    chosen = {"k": k, "max_ndcg_loss": max_ndcg_loss, "spade": spade}
    chosen = {key: value for key, value in chosen.items() if value is not None}
    reading = {"threshold": threshold, "repeats": repeats, "drop_seen": drop_seen}
    asked = RerankOptions.of(threads=threads, **reading, **chosen)
    require_tables(train=train, recs=recs)
    require_existing(train, history, test, recs, exclude, catalogue, features, titles)
    if plan is None and test is None:
        raise InputError("give `test` to learn a plan from, or a `plan` that was saved earlier")
    if plan is not None and chosen:
        raise InputError(f"a saved plan has its own {' and '.join(chosen)}, so leave that out")
    saved = read_plan(plan) if isinstance(plan, str | Path) else plan
    if not isinstance(saved, RerankingPlan | None):
        raise InputError("plan must be a path, or the `plan` of an earlier result")
    layout = as_layout(layout)
    if saved:
        asked, layout = _as_learnt(saved, asked, layout, train)
    if asked.spade.statistics != "train":
        raise InputError(
            "re-ranking counts on train, so that no list depends on who else is served"
        )
    with limit_threads(asked.threads):
        inputs, tested = Inputs(layout), None
        sources = {"train": train, "history": history, "test": test}
        masks = read_masks(inputs, exclude=exclude, catalogue=catalogue)
        if test is None:
            parts = _parts_for_plan(inputs, sources, asked.threshold)
        else:
            parts, plain = inputs.split(sources, asked.threshold, asked.drop_seen, asked.repeats)
            tested = with_masks(plain, masks)
            inputs.notes += tested.notes[len(plain.notes) :]
        items = inputs.items(features, titles)
        depth = saved.depth if saved else reference_depth(asked.k)
        served, deep = read_served(inputs, recs, parts, masks, depth, asked.repeats)
        inputs.check(("user", "item"))
        notes = [*inputs.notes, *(() if tested else served.notes), *deep.notes]
        deep = _usable(deep, saved, asked.k, notes)
        placed, lengths = _placed(served, deep, asked.spade), np.diff(served.history.indptr)
        is_repeat = entry_of(served.history, np.arange(len(lengths))[:, None], deep.items) >= 0
        placed.distance[is_repeat] = np.nan
        candidates = candidates_for(deep, placed, lengths, asked.k, saved)
        if saved:
            places = saved.places(candidates)
        else:
            assert tested is not None
            settings = {key: getattr(asked, key) for key in HELD_OPTIONS}
            settings["positive"] = as_file(train).layout(layout).positive
            saved, places = _learnt(asked, settings, served, tested, deep, candidates)
        notes += _kept_notes(saved, candidates, (deep.items >= 0) & ~is_repeat)
        planned, changes = replace(deep, scores=None).at(places), pd.DataFrame()
        if tested:
            lists = {"before": deep.top(asked.k), "after": planned}
            vectors = features_of(items, tested.items)
            changes = _changes(Context(tested, None, vectors, asked.spade), served, lists)
    frame = lists_table(planned, served).to_pandas()
    frame["distance"] = at_places(placed.distance, places, np.nan)[planned.items >= 0]
    limit = asked.max_ndcg_loss if saved.settings else None
    found = reranking_findings(changes, saved, limit)
    messages = as_records(finding=found, note=notes)
    return Reranked(frame, saved, changes, [*map(str, found)], [*map(str, notes)], messages)


def _as_learnt(
    plan: RerankingPlan, asked: RerankOptions, layout: Layout, train: Given
) -> tuple[RerankOptions, Layout]:
    """Other settings would give other histories and planes than those that the plan knows."""
    asked = replace(asked, k=plan.k, spade=plan.options)
    if asked.repeats and not (plan.settings and plan.settings["repeats"]):
        raise InputError("the plan was learnt without `repeats`; learn a new plan")
    if plan.settings is None:
        return asked, layout
    held, own = dict(plan.settings), as_file(train).layout(layout)
    learnt = replace(layout, positive=held.pop("positive"))
    for key, given, kept in (
        ("threshold", asked.threshold, held["threshold"]),
        ("positive", own.positive and {*own.positive}, learnt.positive and {*learnt.positive}),
    ):
        if given not in (None, kept):
            said = f"with {key} {kept}" if kept is not None else f"without `{key}`"
            raise InputError(f"the plan was learnt {said}; leave that out, or learn a new plan")
    # To say that there is no such column is to say that the rows have been filtered already.
    if own.columns.get("rating") == ABSENT:
        held["threshold"] = asked.threshold
    held["drop_seen"] = asked.drop_seen or held["drop_seen"]
    return replace(asked, **held), layout if own.columns.get("relevance") == ABSENT else learnt


def _parts_for_plan(
    inputs: Inputs, sources: Mapping[str, Given], threshold: float | None
) -> dict[str, Pairs]:
    try:
        return inputs.parts(sources, threshold)
    except InputError as error:
        flag = "--relevance-column" if threshold is None else "--rating-column"
        if " is set, but " not in str(error):
            raise
        advice = f"A plan brings this setting. If your files hold only positives, say {flag} none"
        raise InputError(f"{error}. {advice}") from None


def _placed(served: Split, deep: Lists, options: SpadeOptions) -> Geometry:
    """On planes without the items that only a history holds, as those depend on who is served."""
    kept = served.item_counts > 0
    if served.masks.catalogue is not None:
        kept |= positions(served.items, served.masks.catalogue) >= 0
    parts = {name: getattr(served, name)[:, kept] for name in ("train", "history", "test")}
    split = replace(served, items=served.items.filter(pa.array(kept)), **parts)
    columns = np.pad(np.cumsum(kept) * kept, (0, len(deep.unknown_ids) + 1)) - 1
    return Context(split, options=options).place(np.arange(len(deep.items)), columns[deep.items])


def _kept_notes(plan: RerankingPlan, candidates: Candidates, is_new: np.ndarray) -> list[Message]:
    has_plane = candidates.listed.any(axis=1)
    fixed = (is_new & ~plan.within_bounds(candidates).listed)[has_plane]
    users = Message("order-kept", "kept the order for {} with no usable history")
    text = "did not move {}: unseen in train, or unlike the hits that the plan was learnt from"
    counts = (
        (users, (is_new.any(axis=1) & ~has_plane).sum(), "user"),
        (Message("items-not-moved", text), fixed.sum(), "listed item"),
    )
    return [note.counting(int(count), noun) for note, count, noun in counts if count]


def _usable(deep: Lists, saved: RerankingPlan | None, k: int, notes: list[Message]) -> Lists:
    lengths = (deep.items >= 0).sum(axis=1)
    if not saved and lengths.max() <= k:
        raise InputError(
            f"no list has more than {k} items, so there is nothing to choose from. Give each "
            f"user's top {LEAST_DEPTH * k} or more"
        )
    if short := int((lengths < LEAST_DEPTH * k).sum()):
        text = f"{{}} shorter than {LEAST_DEPTH * k}; deeper ones gain more"
        notes.append(Message("shallow-lists", text).counting(short, "list"))
    if saved and saved.uses_scores and deep.scores is None:
        raise InputError("the plan was learnt from lists with scores, and these have none")
    deep = deep.top(max(int(lengths.max()), k))
    return replace(deep, scores=None) if saved and not saved.uses_scores else deep


def _in_test(served: Split, tested: Split, lists: Lists) -> Lists:
    """The test users' lists, over the catalogue that includes the test items."""
    columns = positions(pa.concat_arrays([served.items, lists.unknown_ids]), tested.items)
    columns = np.append(np.where(columns < 0, len(tested.items), columns), -1)
    rows = positions(tested.users, served.users)
    return Lists(np.where(rows[:, None] >= 0, columns[lists.items[rows]], -1).astype(np.int32))


def _learnt(
    asked: RerankOptions,
    settings: dict[str, Any],
    served: Split,
    tested: Split,
    deep: Lists,
    candidates: Candidates,
) -> tuple[RerankingPlan, np.ndarray]:
    """The plan from all test users, and places for which no user's own test items were used."""
    rows, hashes = positions(tested.users, served.users), hashes_of(tested.users)
    usable = np.flatnonzero((rows >= 0) & candidates.listed[rows].any(axis=1))
    usable = usable[np.argsort(hashes[usable] // FOLDS)[:MOST_USERS_TO_FIT]]
    listed = _in_test(served, tested, deep).items[usable]
    hits = entry_of(tested.test, usable[:, None], listed) >= 0
    outcomes, rows = Outcomes(hits, np.diff(tested.test.indptr)[usable]), rows[usable]
    folds, hits = hashes[usable] % FOLDS, hits & candidates.listed[rows]
    if any(hits[folds != fold].any(axis=1).sum() < ENOUGH_USERS for fold in range(FOLDS)):
        raise InputError(
            f"only {counted(int(hits.any(axis=1).sum()), 'test user')} with a plane can be found a "
            "test item in their list, which is too few to learn a plan from"
        )

    def fitted(users: np.ndarray) -> RerankingPlan:
        own = candidates.of(rows[users]), outcomes.of(users)
        return fit_plan(*own, asked.k, deep.items.shape[1], asked.spade, settings)

    whole = fitted(folds >= 0)
    places = whole.places(candidates)
    for fold in range(FOLDS) if whole.price is not None else ():
        if len(own := rows[folds == fold]):
            places[own] = fitted(folds != fold).places(candidates.of(own))
    return whole, places


def _changes(context: Context, served: Split, lists: Mapping[str, Lists]) -> pd.DataFrame:
    split, metrics = context.split, ["spade", "ndcg", "hit_rate", *SERENDIPITIES]
    k = lists["after"].items.shape[1]
    context.primitive = Popularity().lists_for(split, k)
    runs = {
        name: [score_lists(context, _in_test(served, split, own), metrics)]
        for name, own in lists.items()
    }
    found = changes(at_cutoff(runs, k, metrics), ["after"], "before", metrics)
    rows = [{"metric": metric} | change.row() for (_, metric), change in found.items()]
    table = pd.DataFrame(rows).rename(columns={"baseline_value": "before", "value": "after"})
    return table[["metric", "before", "after", "change", "ci_low", "ci_high", "n_users"]]
