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
from spade_eval.analysis.planner import Candidates, describe
from spade_eval.analysis.reranking_plan import FOLDS, Outcomes, RerankingPlan, fit_plan, read_plan
from spade_eval.analysis.resampling import ENOUGH_USERS
from spade_eval.api.options import RerankOptions, require_tables
from spade_eval.core.ids import hashes_of, positions
from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists, at_places, lists_table
from spade_eval.core.pairs import entry_of
from spade_eval.core.split import Split, with_masks
from spade_eval.inputs.columns import Layout, as_layout
from spade_eval.inputs.exclusions import read_masks
from spade_eval.inputs.files import Given
from spade_eval.inputs.loading import read_served, require_existing
from spade_eval.inputs.reader import Inputs
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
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
        table = (
            [] if self.changes.empty else [plain_text(reranking_table(self.changes, self.plan.k))]
        )
        notes = [
            m["text"]
            for m in self.messages
            if m["kind"] == "note" and m["code"] not in ROUTINE_NOTES
        ]
        lines = [*(f"Note: {note}." for note in notes), *(f"- {t}" for t in self.findings)]
        return "\n\n".join([*table, "\n".join(map(paragraph, lines))])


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
    plan: a saved plan, or its path, in place of learning one. Then `test` is optional.

    The other arguments are those of `Evaluator`.
    """
    chosen = {"k": k, "max_ndcg_loss": max_ndcg_loss, "spade": spade}
    chosen = {key: value for key, value in chosen.items() if value is not None}
    asked = RerankOptions.of(threshold=threshold, drop_seen=drop_seen, threads=threads, **chosen)
    require_tables(train=train, recs=recs)
    require_existing(train, history, test, recs, exclude, catalogue, features, titles)
    if plan is None and test is None:
        raise InputError("give `test` to learn a plan from, or a `plan` that was saved earlier")
    if plan is not None and chosen:
        raise InputError(f"a saved plan has its own {' and '.join(chosen)}, so leave that out")
    saved = read_plan(plan) if isinstance(plan, str | Path) else plan
    if not isinstance(saved, RerankingPlan | None):
        raise InputError("plan must be a path, or the `plan` of an earlier result")
    asked = replace(asked, k=saved.k, spade=saved.options) if saved else asked
    if asked.spade.statistics != "train":
        raise InputError(
            "re-ranking counts on train, so that no list depends on who else is served"
        )
    with limit_threads(asked.threads):
        inputs, tested = Inputs(as_layout(layout)), None
        sources = {"train": train, "history": history, "test": test}
        masks = read_masks(inputs, exclude=exclude, catalogue=catalogue)
        if test is None:
            parts = inputs.parts(sources, asked.threshold)
        else:
            parts, plain = inputs.split(sources, asked.threshold, asked.drop_seen)
            tested = with_masks(plain, masks)
            inputs.notes += tested.notes[len(plain.notes) :]
        items = inputs.items(features, titles)
        depth = saved.depth if saved else reference_depth(asked.k)
        served, deep = read_served(inputs, recs, "recs", parts, masks, depth)
        inputs.check(("user", "item"))
        notes = [*inputs.notes, *(() if tested else served.notes), *deep.notes]
        deep = _usable(deep, saved, asked.k, notes)
        placed = Context(served, options=asked.spade).place(np.arange(len(deep.items)), deep.items)
        candidates, distance = (
            describe(deep, placed, np.diff(served.history.indptr)),
            placed.distance,
        )
        has_plane = np.isfinite(distance).any(axis=1)
        if saved:
            places = saved.places(candidates)
        else:
            assert tested is not None
            saved, places = _learnt(asked, served, tested, deep, candidates, has_plane)
        own_order = replace(saved, price=None).places(candidates)
        places[~has_plane] = own_order[~has_plane]
        if without := int((~has_plane & candidates.listed[:, 0]).sum()):
            note = Message("order-kept", "kept the order for {} with no usable history")
            notes.append(note.counting(without, "user"))
        planned, changes = replace(deep, scores=None).at(places), pd.DataFrame()
        if tested:
            lists = {"before": deep.top(asked.k), "after": planned}
            vectors = features_of(items, tested.items)
            changes = _changes(Context(tested, None, vectors, asked.spade), served, lists)
    frame = lists_table(planned, served).to_pandas()
    frame["distance"] = at_places(distance, places, np.nan)[places >= 0]
    limit = None if plan else asked.max_ndcg_loss
    found = reranking_findings(changes, saved, limit)
    messages = as_records(finding=found, note=notes)
    return Reranked(frame, saved, changes, [*map(str, found)], [*map(str, notes)], messages)


def _usable(deep: Lists, saved: RerankingPlan | None, k: int, notes: list[Message]) -> Lists:
    lengths = (deep.items >= 0).sum(axis=1)
    if lengths.max() <= k:
        raise InputError(
            f"no list has more than {k} items, so there is nothing to choose from. Give each "
            f"user's top {LEAST_DEPTH * k} or more"
        )
    if short := int((lengths < LEAST_DEPTH * k).sum()):
        text = f"{{}} shorter than {LEAST_DEPTH * k}; deeper ones gain more"
        notes.append(Message("shallow-lists", text).counting(short, "list"))
    if saved and saved.uses_scores and deep.scores is None:
        raise InputError("the plan was learnt from lists with scores, and these have none")
    deep = deep.top(int(lengths.max()))
    return replace(deep, scores=None) if saved and not saved.uses_scores else deep


def _in_test(served: Split, tested: Split, lists: Lists) -> Lists:
    """The test users' lists, over the catalogue that includes the test items."""
    columns = positions(pa.concat_arrays([served.items, lists.unknown_ids]), tested.items)
    columns = np.append(np.where(columns < 0, len(tested.items), columns), -1)
    rows = positions(tested.users, served.users)
    return Lists(np.where(rows[:, None] >= 0, columns[lists.items[rows]], -1).astype(np.int32))


def _learnt(
    asked: RerankOptions,
    served: Split,
    tested: Split,
    deep: Lists,
    candidates: Candidates,
    has_plane: np.ndarray,
) -> tuple[RerankingPlan, np.ndarray]:
    """The plan from all test users, and places for which no user's own test items were used."""
    rows, hashes = positions(tested.users, served.users), hashes_of(tested.users)
    usable = np.flatnonzero((rows >= 0) & has_plane[rows])
    usable = usable[np.argsort(hashes[usable] // FOLDS)[:MOST_USERS_TO_FIT]]
    listed = _in_test(served, tested, deep).items[usable]
    hits = entry_of(tested.test, usable[:, None], listed) >= 0
    outcomes, rows = Outcomes(hits, np.diff(tested.test.indptr)[usable]), rows[usable]
    folds = hashes[usable] % FOLDS
    if any(hits[folds != fold].any(axis=1).sum() < ENOUGH_USERS for fold in range(FOLDS)):
        raise InputError(
            f"only {counted(int(hits.any(axis=1).sum()), 'test user')} with a plane can be found a "
            "test item in their list, which is too few to learn a plan from"
        )

    def fitted(users: np.ndarray) -> RerankingPlan:
        own = candidates.of(rows[users]), outcomes.of(users)
        return fit_plan(*own, asked.k, asked.max_ndcg_loss, asked.spade)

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
