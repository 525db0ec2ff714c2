"""Scoring anyone's recommendations, with the code that the workflow uses."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from spade_eval.analysis.breakdown import break_down, farthest_hits
from spade_eval.analysis.summary import Summary, across_seeds
from spade_eval.analysis.uncertainty import compare
from spade_eval.core.items import features_of, titles_of
from spade_eval.core.lists import Lists
from spade_eval.errors import InputError, counted, unknown_name
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.loading import Loaded, is_path, load, paths_among, read_lists
from spade_eval.inputs.reader import Inputs
from spade_eval.inputs.table import Source
from spade_eval.limits import require_k
from spade_eval.metrics.base import SAME_CATEGORY, Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import DEFAULT_METRICS, select_metrics
from spade_eval.models.build import build_model
from spade_eval.models.registry import MODELS
from spade_eval.parallel import limit_threads, progress
from spade_eval.provenance import checksums, loaded_versions
from spade_eval.result import Result

SEED = 0


def evaluate(
    *,
    train: Source,
    test: Source,
    recs: Mapping[str, Source],
    history: Source | None = None,
    k: int = 30,
    table_k: int | None = None,
    metrics: Sequence[str] | None = None,
    features: Source | None = None,
    titles: Source | None = None,
    primitive: str | Source | None = None,
    spade: SpadeOptions | Mapping[str, Any] | None = None,
    shared_scale: bool = False,
    layout: Layout | None = None,
    threads: int | None = None,
) -> Result:
    """Score ranked lists at every cutoff from 1 to k. Each table is a data frame or a path.

    train, history, test: user and item columns. Without `history`, a test user's history is
        their rows in train.
    recs: a name for each algorithm, and its lists: user, item, and rank or score.
    table_k: the cutoff of the printed table and the report; 10, or k if that is smaller.
    metrics: names from `spade-eval metrics`; by default all but spade_fitted.
    features: item and labels, or item and an embedding. titles: item and title.
    primitive: what counts as expected: a name in `recs`, a built-in model, "category", or lists.
        By default the built-in popularity model, whatever `recs` holds.
    spade: SPADE's options, such as {"alpha": 2}; the defaults are its definition.
    shared_scale: the scores of `recs` and of the primitive lists are on one scale already, so
        serendipity_gain does not divide them by each list's top score.
    layout: column names, encoding and the like, where the usual ones do not hold.
    threads: all cores by default.

    Raises InputError for input that would give a wrong or meaningless number.
    """
    require_k(k)
    k = int(k)
    table_k = min(10, k) if table_k is None else table_k
    if not 1 <= table_k <= k:
        raise InputError(f"the table's K must be from 1 to {k}, not {table_k}")
    names = metrics.split(",") if isinstance(metrics, str) else metrics
    chosen = select_metrics(names or DEFAULT_METRICS)
    options = spade if isinstance(spade, SpadeOptions) else SpadeOptions(**spade or {})
    inputs = Inputs(layout or Layout())
    with limit_threads(threads):
        loaded = load(inputs, train, history, test, recs, k, features, titles, len(chosen))
        baseline, baseline_name = _primitive(primitive, inputs, loaded, k, shared_scale)
        inputs.check()
        split, lists = loaded.split, loaded.lists
        context = Context(
            split, baseline, features_of(loaded.items, split.items), options, shared_scale
        )
        scores = {
            name: score_lists(context, lists[name], chosen) for name in progress(lists, "scoring")
        }
        details = {}
        if "spade" in chosen:
            details["breakdown"], details["top_hits"] = across_seeds(
                [break_down(context, lists, table_k, SEED)],
                [farthest_hits(context, lists, table_k, titles_of(loaded.items))],
            )
        comparison = compare({name: [one] for name, one in scores.items()}, [SEED])
    notes = [*loaded.notes, *(f"{name}: {note}" for name in scores for note in scores[name].notes)]
    if isinstance(baseline, Lists) and not any(baseline is own for own in lists.values()):
        notes += [f"primitive model: {note}" for note in baseline.notes]
    settings = {"SPADE options": str(options), "Primitive model": baseline_name}
    if shared_scale:
        settings["Scores"] = "taken as they are"
    files = paths_among(train, history, test, *recs.values(), features, titles, primitive)
    summary = Summary(
        "scores",
        counted(len(split.users), "test user"),
        table_k,
        comparison,
        settings,
        notes,
        inputs=checksums(files),
        versions=loaded_versions(),
        **details,
    )
    return Result(summary, scores)


def _primitive(
    primitive: str | Source, inputs: Inputs, loaded: Loaded, k: int, shared_scale: bool
) -> tuple[Lists | Literal["category"], str]:
    if isinstance(primitive, str) and primitive in loaded.lists:
        return loaded.lists[primitive], f"the given lists of {primitive}"
    if isinstance(primitive := "popularity" if primitive is None else primitive, str):
        if (name := primitive.lower()) == SAME_CATEGORY:
            return SAME_CATEGORY, name
        if name in MODELS:
            if shared_scale:
                raise InputError(
                    f"{name}'s scores are on a scale of their own; give primitive lists"
                )
            return build_model(SEED, MODELS[name]).lists_for(loaded.split, k), name
        if not paths_among(primitive)[0].exists():
            valid = {*loaded.lists, *MODELS, SAME_CATEGORY}
            raise unknown_name("primitive model or file", primitive, valid)
    name = str(primitive) if is_path(primitive) else "the given lists"
    return read_lists(inputs, primitive, "the primitive model", loaded.split, k), name
