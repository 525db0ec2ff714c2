"""Scoring anyone's recommendations, with the code that the workflow uses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from spade_eval import arguments
from spade_eval.analysis.assessment import Trial, inspect_split, summarise
from spade_eval.analysis.gate import GATED, gate_table
from spade_eval.analysis.summary import About, display_name
from spade_eval.core.items import features_of
from spade_eval.errors import InputError, counted, unknown_name
from spade_eval.inputs.columns import Layout, as_layout
from spade_eval.inputs.files import Given
from spade_eval.inputs.loading import load
from spade_eval.limits import DEPTH, MAX_K, reference_depth
from spade_eval.metrics.base import Context, Metric
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import DEFAULT_METRICS, select_metrics
from spade_eval.models.registry import MODELS
from spade_eval.parallel import limit_threads, progress
from spade_eval.provenance import checksums, loaded_versions
from spade_eval.result import Result
from spade_eval.yardsticks import PRIMITIVE, REFERENCE, SEED, Yardsticks, is_name

MAX_THREADS = 4_096


def evaluate(
    *,
    train: Given,
    test: Given,
    recs: Mapping[str, Given],
    history: Given | None = None,
    exclude: Given | None = None,
    threshold: float | None = None,
    drop_seen: bool = False,
    k: int = 30,
    table_k: int | None = None,
    metrics: Sequence[str | Metric] | None = None,
    features: Given | None = None,
    titles: Given | None = None,
    primitive: str | Given | None = None,
    spade: SpadeOptions | Mapping[str, Any] | None = None,
    shared_scale: bool = False,
    layout: Layout | Mapping[str, Any] | None = None,
    threads: int | None = None,
    reference: str | Given | None = None,
    baselines: Sequence[str] | None = None,
    groups: Given | None = None,
    gate: str | None = None,
    tolerance: Mapping[str, float] | None = None,
    lift: bool = True,
    checks: bool = True,
) -> Result:
    """Score ranked lists at every cutoff from 1 to k. Each table is a data frame or a path.

    train, history, test: user and item columns. Without `history`, a test user's history is
        their rows in train.
    recs: a name for each algorithm, and its lists: user, item, and rank or score.
    exclude: pairs, or items for every user, that are taken out of all lists and of test.
    threshold: the lowest rating that counts, where the split still carries ratings.
    drop_seen: drop and count test pairs that the user already had, which are otherwise an error.
    table_k: the cutoff of the printed table and the report; 10, or k if that is smaller.
    metrics: names from `spade-eval metrics`; by default all but spade_fitted and spade_swapped.
        "all" stands for those. Your own metric is given as an object, or as "module:name".
    features: item and labels, or item and an embedding. titles: item and title.
    primitive: what counts as expected: a name in `recs`, a built-in model, "category", or lists.
        By default the built-in popularity model, whatever `recs` holds.
    spade: SPADE's options, such as {"alpha": 2}; the defaults are its definition.
    shared_scale: the scores of `recs` and of the primitive lists are on one scale already, so
        serendipity_gain does not divide them by each list's top score.
    layout: column names, encoding and the like, where the usual ones do not hold.
    threads: all cores by default.
    reference: what draws the curve for the lift: a built-in model, a name in `recs`, or lists,
        10 times as deep as `table_k`. By default EASE, unless the data are large.
    baselines: built-in models to add as rows, such as ["ease", "popularity"].
    groups: user and group columns, for the main metrics by segment or week.
    gate: the lists that all others must not be significantly worse than; see `Result.passed`.
    tolerance: the loss that the gate allows, as a share by metric, such as {"ndcg": 0.02}.
    lift, checks: False leaves out the lift, or the search for signs of a broken experiment.

    Raises InputError for input that would give a wrong or meaningless number.

    >>> import pandas as pd
    >>> train = pd.DataFrame({"user": list("uuvvww"), "item": list("abbcad")})
    >>> test = pd.DataFrame({"user": ["u"], "item": ["c"]})
    >>> mine = pd.DataFrame({"user": ["u", "u"], "item": ["d", "c"], "rank": [1, 2]})
    >>> evaluate(train=train, test=test, recs={"mine": mine}, k=2).value("mine", "mrr")
    0.5
    """
    k = arguments.whole("K", k, MAX_K)
    table_k = min(10, k) if table_k is None else arguments.whole("the table's K", table_k, k)
    threads = None if threads is None else arguments.whole("threads", threads, MAX_THREADS)
    threshold = None if threshold is None else arguments.finite("threshold", threshold)
    arguments.require_flags(
        drop_seen=drop_seen, shared_scale=shared_scale, lift=lift, checks=checks
    )
    arguments.require_tables(recs, train=train, test=test)
    options, layout = arguments.spade_options(spade), as_layout(layout)
    models = arguments.models_in("baselines", baselines, MODELS)
    tolerances = arguments.tolerances_in(tolerance, GATED)
    if not isinstance(gate, str) and (gate is not None or tolerances):
        raise arguments.wrong("gate", "the name of the lists to compare with", gate)
    asked = DEFAULT_METRICS if metrics is None else arguments.metrics_in(metrics)
    chosen = select_metrics([*asked, *(() if gate is None else GATED)])
    lift, depth = lift and "spade" in chosen, reference_depth(table_k) or 0
    if reference is not None and not (lift and depth):
        raise InputError(
            "a reference serves the lift, which must be on, with spade among the metrics and a "
            f"table's K of at most {MAX_K // DEPTH}"
        )
    helping = {PRIMITIVE: (primitive, k), REFERENCE: (reference, depth)}
    others = {role: one for role, one in helping.items() if not is_name(one[0], list(recs))}
    may_be_in_recs = reference is not None and REFERENCE not in others
    with limit_threads(threads):
        loaded = load(
            train=train,
            history=history,
            test=test,
            recs=recs,
            k=max(k, depth) if may_be_in_recs else k,
            features=features,
            titles=titles,
            layout=layout,
            threshold=threshold,
            drop_seen=drop_seen,
            others=others,
            groups=groups,
            exclude=exclude,
        )
        split, yardsticks = loaded.split, Yardsticks(loaded, k)
        added = yardsticks.baseline_names(models)
        candidates = _candidates(gate, list(loaded.lists), list(added))
        expected, primitive_name = yardsticks.primitive(primitive, chosen, shared_scale)
        context = Context(
            split, expected, features_of(loaded.items, split.items), options, shared_scale
        )
        deep, described = yardsticks.reference(reference, context, table_k) if lift else (None, "")
        lists = {name: one.top(k) for name, one in loaded.lists.items()}
        lists |= {name: yardsticks.built_in(model, k) for name, model in added.items()}
        inspection = inspect_split(
            context,
            lists,
            table_k,
            SEED,
            loaded.items,
            metrics=chosen,
            reference=deep,
            groups=loaded.groups,
            checks=checks,
            fitted=added,
        )
        scores = {
            name: score_lists(context, lists[name], chosen) for name in progress(lists, "scoring")
        }
        repairs = [f"{name}: {note}" for name, own in loaded.others.items() for note in own.notes]
        shown = [display_name(name) for name in lists]
        about = About(
            "scores",
            counted(len(split.users), "test user"),
            table_k,
            options,
            primitive_name,
            shared_scale,
            checksums(loaded.paths),
            loaded_versions(),
            names={name: name for name in lists if shown.count(display_name(name)) > 1},
            reference=described if deep else "",
            no_lift="" if deep else described,
        )
        summary = summarise(about, [Trial(SEED, scores, inspection, [*loaded.notes, *repairs])])
    if gate is not None:
        tests = gate_table(scores, gate, candidates, table_k, tolerances, summary.checks.suspects)
        summary = replace(summary, gate=tests)
    return Result(summary, scores, [path.resolve() for path in loaded.paths])


def _candidates(gate: str | None, given: list[str], baselines: list[str]) -> list[str]:
    """The lists that the gate judges. Nobody is about to release a baseline that we added."""
    if gate is not None and gate not in (*given, *baselines):
        raise unknown_name("lists for the gate", gate, [*given, *baselines])
    if not (candidates := [name for name in given if name != gate]):
        raise InputError(f"the gate needs other lists to compare with {gate!r}")
    return candidates
