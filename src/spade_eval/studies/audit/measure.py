"""Honest models beside cheats, and a check against planted discoveries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.curve import AXES, Curve
from spade_eval.analysis.lift import lift_table
from spade_eval.analysis.model_lift import by_model, model_lift_table
from spade_eval.analysis.per_user import at_cutoff
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.analysis.summary import LIFT, MODEL_LIFT
from spade_eval.core.ids import encode
from spade_eval.core.items import features_of
from spade_eval.core.lists import Lists
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split
from spade_eval.datasets.formats.generated import Generator
from spade_eval.datasets.protocols import split_users
from spade_eval.metrics.base import Context
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import DEFAULT_METRICS
from spade_eval.metrics.scores import MetricInfo, Scores
from spade_eval.models.build import build_model
from spade_eval.models.popularity import Popularity
from spade_eval.models.reference import Reference
from spade_eval.models.registry import MODELS, TUNED
from spade_eval.runtime.limits import MAX_K, MOST_PAIRS
from spade_eval.studies.audit.cheats import cheating_lists
from spade_eval.studies.audit.rerankers import reranked_reference
from spade_eval.studies.deep import at_last_cutoff

RIVAL, HONEST = "ease", ("ease", "popularity", "random")
PLANTED_DATA = Generator(users=4_000, items=1_000, mean_length=40, discoveries=4)


@dataclass(frozen=True)
class Audit:
    """One seed's honest models and cheats, at the table's K."""

    scores: dict[str, Scores]
    aimed: dict[str, Scores]
    """The cheats that aim at the curve. They start from the reference, and not from the rival."""
    curve: Curve | None
    model_curves: dict[str, Curve]
    """Of the cheats that pose as a model."""


def audit_split(
    scorer: SplitScorer, honest: Mapping[str, Lists], ease: Lists, thresholds: Sequence[float]
) -> Audit:
    """`honest` has the lists named in HONEST, and `ease` those of EASE to `study_depth`."""
    context, k = scorer.context, scorer.k
    lists = {name: one.top(k) for name, one in honest.items()}
    lists |= cheating_lists(context, ease, thresholds, k)
    scores, cheats = score_with_sum(scorer, lists), {}
    if scorer.curve and scorer.reference:
        reference = replace(scorer.reference(), settings=scorer.curve.settings)
        cheats = dict(reranked_reference(context, deepest(reference, context), k))
    return Audit(
        {name: at_last_cutoff(own) for name, own in scores.items()},
        {name: at_last_cutoff(scorer.scores(own, AXES)) for name, own in cheats.items()},
        scorer.curve and replace(scorer.curve, lists={}),
        {name: replace(own, lists={}) for name, own in scorer.model_curves(cheats).items()},
    )


def deepest(reference: Reference, context: Context) -> Lists:
    """A built-in reference is fitted again, so that a cheat can look further than the curve."""
    split, lists = context.split, reference.lists
    if path := MODELS.get(reference.name.removesuffix(TUNED)):
        depth = max(min(MAX_K, MOST_PAIRS // len(split.users)), lists.items.shape[1])
        return build_model(context.seed, path, reference.settings).lists_for(split, depth)
    places = np.full((len(split.users), 1), -1)
    places[reference.rows, 0] = np.arange(len(reference.rows))
    whole = lists.of(places[:, 0])
    return whole.at(np.where(places >= 0, np.arange(lists.items.shape[1]), -1))


def lifts_of(audits: Sequence[Audit]) -> dict[str, pd.DataFrame]:
    """The table of each lift over the seeds; empty without a curve."""
    per_user = at_cutoff(by_model([audit.scores | audit.aimed for audit in audits]), 1, AXES)
    curves = [audit.curve for audit in audits if audit.curve]
    models = by_model([audit.model_curves for audit in audits])
    return {
        LIFT: lift_table(per_user, curves),
        MODEL_LIFT: model_lift_table(per_user.panel, curves, models),
    }


def score_with_sum(scorer: SplitScorer, lists: Mapping[str, Lists]) -> dict[str, Scores]:
    """All the usual metrics, with SPADE both as a mean and as a sum over hits."""
    options = scorer.context.options
    mean, total = (scorer.varied(options=replace(options, aggregate=a)) for a in ("mean", "sum"))
    metrics = [name for name in DEFAULT_METRICS if name != "spade_unseen_share"]
    scored = {}
    for name, one in lists.items():
        scores = mean.scores(one, metrics)
        summed = total.scores(one, ["spade"]).per_user["spade"]
        info = {
            "spade": scores.info["spade"],
            "spade_sum": MetricInfo("SPADE (sum)", "spade", True),
        }
        scored[name] = replace(
            scores, info=info | dict(scores.info), per_user={**scores.per_user, "spade_sum": summed}
        )
    return scored


def planted_check(seed: int, k: int, options: SpadeOptions) -> dict[str, Scores]:
    """Two lists with hits at the same ranks: on planted discoveries, and on ordinary items."""
    generator = replace(PLANTED_DATA, seed=seed)
    log = pa.concat_tables(generator.interactions())
    pairs = Pairs(encode(log["user"]), encode(log["item"]))
    split = build_split(**split_users(pairs, seed), repeats=False)
    planted = pairs.select(log["planted"].to_numpy()).matrix(split.users, split.items)
    discoveries = csr_matrix(split.test.multiply(planted))
    ordinary = csr_matrix(split.test - discoveries)
    popularity = Popularity().fit(split.train)
    misses, _ = popularity.recommend(split.history + split.test, k)
    lists = {"finds discoveries": misses.copy(), "finds ordinary items": misses.copy()}
    rng = np.random.default_rng([seed, 6])
    for user in range(len(split.users)):
        own = discoveries[user].indices, ordinary[user].indices
        n_hits = min(k, *map(len, own))
        for items, found in zip(lists.values(), own, strict=True):
            items[user, :n_hits] = rng.permutation(found)[:n_hits]
    primitive = Lists(*popularity.recommend(split.history, k))
    context = Context(split, primitive, features_of(generator.item_table(), split.items), options)
    scores = score_with_sum(
        SplitScorer(context, k), {name: Lists(items) for name, items in lists.items()}
    )
    return {name: at_last_cutoff(own) for name, own in scores.items()}


def fools(comparison: Comparison, cheat: str, metric: str, k: int) -> bool:
    """Whether a cheat is better than the honest model: significantly, where there is a test."""
    values = comparison.values(metric, k)
    if cheat in HONEST or not {cheat, RIVAL} <= set(values):
        return False
    if (comparison.tests.metric == metric).any():
        return comparison.beats(cheat, RIVAL, metric, k)
    return values[cheat] != values[RIVAL] and list(values).index(cheat) < list(values).index(RIVAL)
