"""Scoring anyone's recommendations, with the code that the workflow uses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from spade_eval.analysis.assessment import SeedResult, summarise
from spade_eval.analysis.gate import Terms
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.analysis.summary import About, display_name, own_name
from spade_eval.api.baselines import PRIMITIVE, REFERENCE, Baselines, is_name, name_among, name_of
from spade_eval.api.options import (
    GateOptions,
    MethodOptions,
    ScoreOptions,
    refuse_lift_with_repeats,
    require_lift,
    require_named,
    require_tables,
)
from spade_eval.api.result import Result
from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists
from spade_eval.inputs.columns import Layout
from spade_eval.inputs.files import Given, files_behind, is_path
from spade_eval.inputs.loading import load, require_existing
from spade_eval.metrics.base import Context, Metric
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import select_metrics
from spade_eval.models.base import Model
from spade_eval.models.rerank_baselines import baseline_lists, require_choice
from spade_eval.records.provenance import condensed, digests_of, loaded_versions
from spade_eval.runtime.errors import counted
from spade_eval.runtime.limits import depth_to_rerank
from spade_eval.runtime.parallel import limit_threads
from spade_eval.runtime.progress import progress


class Evaluator:
    """One split, prepared once for any number of lists. Each table is a data frame or a path.

    All tables are read at once. The planes, any model's lists and the reference curve are worked
    out when they are first needed, and then kept. It can be pickled, for other processes.

    train, history, test: user and item columns. Without `history`, a test user's history is
        their rows in train.
    exclude: pairs, or items for every user, that are taken out of all lists and of test.
    catalogue: all items that could be recommended, new ones included: their ids, or a table.
    threshold: the lowest rating that counts, where the split still carries ratings.
    repeats: users can take an item again. Such test pairs count, and lists keep history items.
    drop_seen: drop and count those pairs instead. With neither, they are an error.
    k: the longest cutoff. table_k: that of `score` and the report; 10, or k if that is smaller.
    metrics: names from `spade-eval metrics`; by default all but spade_fitted and spade_swapped.
        "all" stands for those. Your own metric is given as an object, or as "module:name".
    features: item and labels, or item and an embedding. titles: item and title.
    groups: user and group columns, for the main metrics by segment or week.
    primitive: what counts as expected: a built-in model's name, a model object, a name in `recs`,
        "category", or lists. By default the built-in popularity model, whatever `recs` holds.
    reference: what draws the curve for the lift, given like `primitive`. Lists must be 10 times
        as deep as `table_k`. By default tuned EASE or, where that does not fit, a sparse model.
    lift: False leaves out the lift, and so fits no reference.
    seed: of the built-in models' random draws, their validation split, and spade_swapped.
    spade: SPADE's options, such as {"alpha": 2}; the defaults are its definition.
    shared_scale: the scores of `recs` and of the primitive lists are on one scale already, so
        serendipity_gain does not divide them by each list's top score.
    layout: column names, encoding and the like, where the usual ones do not hold.
    threads: all cores by default.

    Raises InputError for input that would give a wrong or meaningless number.

    >>> train = {"u": ["a", "b"], "v": ["b", "c"], "w": ["a", "d"]}
    >>> evaluator = Evaluator(train=train, test={"u": ["c"]}, k=2)
    >>> [evaluator.score({"u": items})["mrr"] for items in (["c", "d"], ["d", "c"])]
    [1.0, 0.5]
    """

    def __init__(
        self,
        *,
        train: Given,
        test: Given,
        history: Given | None = None,
        exclude: Given | None = None,
        catalogue: Given | None = None,
        threshold: float | None = None,
        repeats: bool = False,
        drop_seen: bool = False,
        k: int = 30,
        table_k: int | None = None,
        metrics: Sequence[str | Metric] | None = None,
        features: Given | None = None,
        titles: Given | None = None,
        groups: Given | None = None,
        primitive: str | Model | Given | None = None,
        reference: str | Model | Given | None = None,
        lift: bool = True,
        seed: int = 0,
        spade: SpadeOptions | Mapping[str, Any] | None = None,
        shared_scale: bool = False,
        layout: Layout | Mapping[str, Any] | None = None,
        threads: int | None = None,
    ) -> None:
        self._settings = settings = ScoreOptions.of(
            k=k,
            table_k=table_k,
            metrics=metrics,
            threshold=threshold,
            repeats=repeats,
            drop_seen=drop_seen,
            lift=lift,
            seed=seed,
            spade=spade,
            shared_scale=shared_scale,
            threads=threads,
        )
        require_tables(train=train, test=test)
        self._metrics = select_metrics(settings.metrics)
        require_lift(settings.has_lift and "spade" in self._metrics, reference)
        lift_k = settings.cutoff if settings.has_lift else 0
        with limit_threads(settings.threads):
            self._loaded = loaded = load(
                train=train,
                history=history,
                test=test,
                exclude=exclude,
                catalogue=catalogue,
                features=features,
                titles=titles,
                groups=groups,
                layout=layout,
                threshold=settings.threshold,
                repeats=settings.repeats,
                drop_seen=settings.drop_seen,
            )
            self._baselines = Baselines(loaded, settings.k, settings.cutoff, settings.seed, lift_k)
            self._primitive = self._baselines.read_now(primitive, PRIMITIVE)
            self._reference = self._baselines.read_now(reference, REFERENCE)
        paths = loaded.paths + files_behind(*filter(_is_file, (primitive, reference)))
        self._paths, self._digests = [path.resolve() for path in paths], digests_of(paths)
        vectors = features_of(loaded.items, loaded.split.items)
        context = Context(
            loaded.split, None, vectors, settings.spade, settings.shared_scale, seed=settings.seed
        )
        fit = partial(self._baselines.reference, self._reference, {}) if settings.lift else None
        self._scorer = SplitScorer(context, settings.cutoff, fit, loaded.items, loaded.groups)
        self._primitive_name = ""

    @property
    def users(self) -> list[str]:
        """The test users' ids."""
        return self._loaded.split.users.to_pylist()

    @property
    def items(self) -> list[str]:
        """The catalogue, in the order of the columns that a model object is given.

        Without `catalogue`, its only new items are those that test users took, so limiting a model
        to it leaks test.
        """
        return self._loaded.split.items.to_pylist()

    def score(
        self, lists: Model | Given, metrics: Sequence[str | Metric] | None = None
    ) -> dict[str, float]:
        """Each metric's value at the table's K, with the lifts, and no intervals or checks.

        lists: a table of user, item, and rank or score; a model object, which is fitted on train;
            or a dense users x items array or CPU tensor of scores.
        metrics: fewer than the Evaluator's, which is quicker. Both lifts come with spade, and
            `model_lift` needs lists that are 10 times as deep as the table's K.
        """
        chosen = self._metrics
        if metrics is not None:
            chosen = select_metrics(ScoreOptions.of(metrics=metrics).metrics)
        with limit_threads(self._settings.threads):
            lift_k = self._baselines.lift_k if "spade" in chosen else 0
            read = self._baselines.read(lists, "lists", self._settings.cutoff, lift_k)
            return self._prepared({}, chosen)[0].values(read, chosen)

    def evaluate(
        self,
        recs: Mapping[str, Model | Given],
        *,
        baselines: Sequence[str | Model] | None = None,
        gate: str | None = None,
        gate_on: Sequence[str] | None = None,
        tolerance: Mapping[str, float] | None = None,
        checks: bool = True,
        methods: Mapping[str, Sequence[str]] | None = None,
        rerank_baselines: str | None = None,
    ) -> Result:
        """Score at every cutoff from 1 to k, with intervals, tests, checks and findings.

        recs: a name for each algorithm, and its lists in any form that `score` takes.
        baselines: models to add as rows, such as ["ease_tuned", "popularity", EASE(l2=30)].
        gate: the lists in use, with which all others are compared; see `Result.verdicts`.
        gate_on: the gate's metrics; by default spade and ndcg. "lift" is one too.
        tolerance: the loss that the gate allows, as a share by metric. By default 0.02 of ndcg,
            and 0.05 of any other.
        checks: False leaves out the search for signs of a broken experiment.
        methods: the lists that are one method at several settings, as {"sog": ["sog_1", "sog_2"]}.
            Tables show the first of each, and `Result.matched` compares the methods.
        rerank_baselines: a name in `recs` or `baselines`. Its top 10 x `table_k` are re-ranked by
            MMR, SOG and a popularity penalty, which become three more methods.
        """
        require_named(recs)
        asked = GateOptions.of(
            baselines=baselines, gate=gate, gate_on=gate_on, tolerance=tolerance, checks=checks
        )
        compared = MethodOptions(methods, rerank_baselines)
        chosen = asked.with_gated(self._metrics)
        if methods or rerank_baselines:
            chosen = select_metrics([*chosen.values(), "ndcg"])
        require_lift(self._settings.has_lift, gate_on=asked.gate_on)
        refuse_lift_with_repeats(self._settings.repeats, asked.gate_on)
        with limit_threads(self._settings.threads):
            k, table_k = self._settings.k, self._settings.cutoff
            depth = depth_to_rerank(k, table_k) if rerank_baselines else k
            lift_k = self._baselines.lift_k if "spade" in chosen else 0
            given = self._baselines.read_all(recs, depth, lift_k, asked.gate is not None)
            paths = files_behind(*recs.values())
            digests = self._digests | digests_of(paths)
            added = _rows_for(asked.baselines, given)
            methods = compared.among([*given, *added])
            terms = None
            if asked.gate is not None:
                candidates = asked.candidates(list(given), list(added))
                terms = Terms(asked.gate, candidates, asked.gate_on, asked.tolerance or {})
            scorer, primitive = self._prepared(given, chosen)
            if "spade" in chosen:
                scorer.fit_reference()  # first, since a baseline may be the reference
            lists = given | {name: self._baseline(one, depth) for name, one in added.items()}
            if rerank_baselines:
                deep, context = require_choice(lists[rerank_baselines], table_k), scorer.context
                lists |= baseline_lists(context.split, context.features, deep, table_k, k)
            lists = {name: one.top(k) for name, one in lists.items()}
            fitted = [name for name, model in added.items() if isinstance(model, str)]
            fitted += compared.reranked
            diagnostics = scorer.diagnose(lists, chosen, asked.checks, fitted, terms, methods)
            scores = {
                name: scorer.scores(lists[name], chosen) for name in progress(lists, "scoring")
            }
            notes = [*self._loaded.inputs.notes, *self._baselines.notes]
            about = self._about(list(lists), primitive, condensed(digests))
            yours = {name: own_name(name) for name in given if own_name(name) != display_name(name)}
            about = replace(about, names=about.names | yours)
            about = replace(about, methods=methods, reranked=rerank_baselines or "")
            seed, warnings = self._settings.seed, self._loaded.inputs.warnings
            summary = summarise(about, [SeedResult(seed, scores, diagnostics, notes, warnings)])
        return Result(summary, scores, self._paths + [path.resolve() for path in paths])

    def _baseline(self, model: str | Model, depth: int) -> Lists:
        if isinstance(model, Model):
            return model.lists_for(self._loaded.split, depth, self._baselines.lift_k)
        return self._baselines.built_in(model, depth)

    def _prepared(
        self, given: Mapping[str, Lists], metrics: Mapping[str, Metric]
    ) -> tuple[SplitScorer, str]:
        """The scorer, and the primitive model's name. What comes from `given` is not kept."""
        scorer, context = self._scorer, self._scorer.context
        if name_among(self._reference, given):
            fit = partial(self._baselines.reference, self._reference, given)
            scorer = replace(scorer, reference=fit)
        is_given = name_among(self._primitive, given)
        if is_given or context.primitive is None:
            lists, name = self._baselines.primitive(
                self._primitive, given, metrics, context.shared_scale
            )
            if is_given:
                return scorer.varied(primitive=lists), name
            context.primitive, self._primitive_name = lists, name
        return scorer, self._primitive_name

    def _about(self, names: list[str], primitive: str, inputs: dict[str, str]) -> About:
        settings, shown = self._settings, [display_name(name) for name in names]
        return About(
            "scores",
            counted(len(self._loaded.split.users), "test user"),
            settings.cutoff,
            settings.spade,
            primitive,
            settings.shared_scale,
            inputs,
            loaded_versions(),
            names={name: name for name in names if shown.count(display_name(name)) > 1},
            protocol={key: getattr(settings, key) for key in ("threshold", "repeats", "drop_seen")},
        )


def evaluate(
    *,
    recs: Mapping[str, Model | Given],
    baselines: Sequence[str | Model] | None = None,
    gate: str | None = None,
    gate_on: Sequence[str] | None = None,
    tolerance: Mapping[str, float] | None = None,
    checks: bool = True,
    methods: Mapping[str, Sequence[str]] | None = None,
    rerank_baselines: str | None = None,
    **split: Any,
) -> Result:
    """Score ranked lists once: `Evaluator(train=..., test=..., ...).evaluate(recs, ...)`.

    It takes the arguments of both, which `help(spade_eval.Evaluator)` describes.

    >>> import pandas as pd
    >>> train = pd.DataFrame({"user": list("uuvvww"), "item": list("abbcad")})
    >>> test = pd.DataFrame({"user": ["u"], "item": ["c"]})
    >>> mine = pd.DataFrame({"user": ["u", "u"], "item": ["d", "c"], "rank": [1, 2]})
    >>> evaluate(train=train, test=test, recs={"mine": mine}, k=2).value("mine", "mrr")
    0.5
    """
    asked: dict[str, Any] = {"baselines": baselines, "gate": gate, "gate_on": gate_on}
    asked |= {"tolerance": tolerance, "checks": checks}
    # A slip should not wait until a large split has been read.
    require_named(recs)
    GateOptions(**asked)
    asked |= vars(MethodOptions(methods, rerank_baselines))
    require_existing(*recs.values())
    return Evaluator(**split).evaluate(recs, **asked)


def _is_file(source: object) -> bool:
    return is_path(source) and not is_name(source)


def _rows_for(models: Sequence[str | Model], given: Mapping[str, Lists]) -> dict[str, str | Model]:
    """Each baseline by the name of its row, which must differ from the user's names."""
    named = {model if isinstance(model, str) else name_of(model): model for model in models}
    return {f"{name} (built in)" if name in given else name: one for name, one in named.items()}
