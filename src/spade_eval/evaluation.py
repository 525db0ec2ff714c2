"""Scoring anyone's recommendations, with the code that the workflow uses."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from spade_eval import arguments
from spade_eval.analysis.assessment import Trial, inspect_split, summarise
from spade_eval.analysis.summary import About
from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists
from spade_eval.errors import InputError, counted, unknown_name
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.files import Given as Source
from spade_eval.inputs.loading import Loaded, is_path, load, paths_among
from spade_eval.limits import MAX_K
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
MAX_THREADS = 4_096
PRIMITIVE = "primitive model"


def evaluate(
    *,
    train: Source,
    test: Source,
    recs: Mapping[str, Source],
    history: Source | None = None,
    threshold: float | None = None,
    drop_seen: bool = False,
    k: int = 30,
    table_k: int | None = None,
    metrics: Sequence[str] | None = None,
    features: Source | None = None,
    titles: Source | None = None,
    primitive: str | Source | None = None,
    spade: SpadeOptions | Mapping[str, Any] | None = None,
    shared_scale: bool = False,
    layout: Layout | Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> Result:
    """Score ranked lists at every cutoff from 1 to k. Each table is a data frame or a path.

    train, history, test: user and item columns. Without `history`, a test user's history is
        their rows in train.
    recs: a name for each algorithm, and its lists: user, item, and rank or score.
    threshold: the lowest rating that counts, where the split still carries ratings.
    drop_seen: drop and count test pairs that the user already had, which are otherwise an error.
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
    k = arguments.whole("K", k, MAX_K)
    table_k = min(10, k) if table_k is None else arguments.whole("the table's K", table_k, k)
    threads = None if threads is None else arguments.whole("threads", threads, MAX_THREADS)
    threshold = None if threshold is None else arguments.finite("threshold", threshold)
    arguments.require_flags(drop_seen=drop_seen, shared_scale=shared_scale)
    arguments.require_tables(recs, train=train, test=test)
    options, layout = arguments.spade_options(spade), arguments.layout_of(layout)
    chosen = select_metrics(
        DEFAULT_METRICS if metrics is None else arguments.names_in("metrics", metrics)
    )
    is_named = primitive is None or (
        isinstance(primitive, str)
        and (primitive in (*recs, *MODELS, SAME_CATEGORY) or not paths_among(primitive)[0].exists())
    )
    with limit_threads(threads):
        loaded = load(
            train=train,
            history=history,
            test=test,
            recs=recs,
            k=k,
            features=features,
            titles=titles,
            layout=layout,
            threshold=threshold,
            drop_seen=drop_seen,
            others={} if is_named else {PRIMITIVE: (primitive, k)},
        )
        split, lists = loaded.split, loaded.lists
        baseline, baseline_name = _primitive(primitive, loaded, k, shared_scale)
        context = Context(
            split, baseline, features_of(loaded.items, split.items), options, shared_scale
        )
        scores = {
            name: score_lists(context, lists[name], chosen) for name in progress(lists, "scoring")
        }
        inspection = (
            inspect_split(context, lists, table_k, SEED, loaded.items)
            if "spade" in chosen
            else None
        )
        repairs = [f"{name}: {note}" for name, own in loaded.others.items() for note in own.notes]
        about = About(
            "scores",
            counted(len(split.users), "test user"),
            table_k,
            options,
            baseline_name,
            shared_scale,
            checksums(loaded.paths),
            loaded_versions(),
        )
        summary = summarise(about, [Trial(SEED, scores, inspection, [*loaded.notes, *repairs])])
    return Result(summary, scores, [path.resolve() for path in loaded.paths])


def _primitive(
    primitive: str | Source, loaded: Loaded, k: int, shared_scale: bool
) -> tuple[Lists | Literal["category"], str]:
    if PRIMITIVE in loaded.others:
        return loaded.others[PRIMITIVE], str(primitive) if is_path(primitive) else "the given lists"
    if primitive in loaded.lists:
        return loaded.lists[primitive], f"the given lists of {primitive}"
    if (name := (primitive or "popularity").lower()) == SAME_CATEGORY:
        return SAME_CATEGORY, name
    if name not in MODELS:
        valid = {*loaded.lists, *MODELS, SAME_CATEGORY}
        raise unknown_name("primitive model or file", primitive, valid)
    if shared_scale:
        raise InputError(f"{name}'s scores are on a scale of their own; give primitive lists")
    return build_model(SEED, MODELS[name]).lists_for(loaded.split, k), name
