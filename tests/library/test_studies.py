import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.results import comparison, scores

from spade_eval import Ranker, SpadeOptions
from spade_eval.analysis.breakdown import PERFECT, break_down, farthest_hits
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.core.ids import encode
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.pairs import Pairs
from spade_eval.core.split import build_split
from spade_eval.datasets.formats.generated import Generator
from spade_eval.datasets.protocols import split_users
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.metrics.geometry import full_planes
from spade_eval.models.ease import EASE
from spade_eval.models.popularity import Popularity
from spade_eval.models.ranking import top_k
from spade_eval.models.reference import reference_from
from spade_eval.models.rerank import Reranker
from spade_eval.studies.audit.cheats import cheating_lists
from spade_eval.studies.audit.measure import (
    audit_split,
    fools,
    lifts_of,
    planted_check,
    score_with_sum,
)
from spade_eval.studies.deep import compare_at
from spade_eval.studies.sensitivity.measure import order_table
from spade_eval.studies.tradeoff.measure import at_strengths, choose_strength, tradeoff_split

LOG = pa.concat_tables(Generator(users=500, items=150, mean_length=25).interactions())
PARTS = split_users(Pairs(encode(LOG["user"]), encode(LOG["item"])), 1)
SPLIT = build_split(**PARTS)
VALIDATION = Context(build_split(**split_users(PARTS["train"], 1)))
CONTEXT = Context(SPLIT, Popularity().lists_for(SPLIT, 10))
DEEP = EASE().lists_for(SPLIT, 150)


def test_the_breakdown_multiplies_and_adds_up():
    lists = {"ease": EASE().lists_for(SPLIT, 10)}
    table = break_down(CONTEXT, lists, 10, seed=1)
    ease, whole = (
        table[table.algorithm == "ease"],
        score_lists(CONTEXT, lists["ease"], ["spade"]).at(10)["spade"],
    )
    [overall] = ease[ease.by == "all"].itertuples()
    factors = score_lists(CONTEXT, lists["ease"], ["hit_rate", "hit_distance"]).at(10)
    assert [overall.hit_rate, overall.hit_distance] == pytest.approx(list(factors.values()))
    np.testing.assert_allclose(table[table.algorithm == PERFECT].query("by == 'all'").ndcg, 1)
    activity = ease[ease.by == "activity"]
    assert np.average(activity.spade, weights=activity.n_users) == pytest.approx(whole)
    [top, *_] = farthest_hits(CONTEXT, lists, 10, {}).itertuples()
    planes = full_planes(SPLIT.train, SPLIT.history, SpadeOptions())
    assert (
        top.distance
        == planes.distance[SPLIT.users.index(top.user).as_py(), SPLIT.items.index(top.item).as_py()]
    )


def test_each_cheat_does_what_its_name_says():
    cheats = cheating_lists(CONTEXT, DEEP, [0.1], 10)
    planes, candidate = (
        full_planes(SPLIT.train, SPLIT.history, SpadeOptions()),
        SPLIT.history.toarray() == 0,
    )
    aims = {
        "farthest": planes.distance,
        "least similar": -planes.similarity,
        "least popular": -planes.popularity,
    }
    for name, aim in aims.items():
        aim = np.where(candidate, aim, -np.inf)
        np.testing.assert_allclose(
            aim[np.arange(len(aim)), cheats[name].items[:, 0]], aim.max(axis=1), atol=1e-6
        )
    models = {"ease": EASE(), "popularity": Popularity()}
    for name, model in models.items():
        kept = np.where(planes.distance > 0.1, model.fit(SPLIT.train).score(SPLIT.history), -np.inf)
        assert np.array_equal(cheats[f"{name} beyond 0.1"].items, top_k(kept, SPLIT.history, 10)[0])
    assert np.array_equal(cheats["ease without its top"].items, DEEP.items[:, 10:20])


def test_the_audit_judges_each_cheat_against_the_curve(tmp_path):
    honest = {"ease": DEEP, "popularity": CONTEXT.primitive}
    scorer = SplitScorer(CONTEXT, 10, lambda: reference_from("mine", DEEP, SPLIT, 10))
    write_object(tmp_path / "audit.zip", audit_split(scorer, honest, DEEP, [0.1]))
    audit = read_object(tmp_path / "audit.zip")
    lift, model_lift = (table.set_index("algorithm") for table in lifts_of([audit]).values())
    spade = compare_at([audit.scores], 10).values("spade", 10)
    assert lift.spade[list(spade)].to_dict() == pytest.approx(spade)
    assert lift.verdict["least popular"] == "below"
    aimed = lift.loc[list(audit.aimed)]
    assert len(aimed) == 15 and aimed.spade.max() > 1.5 * lift.spade["ease"]
    assert "above" not in list(aimed.verdict)
    assert len(model_lift) == 6 and "above" not in list(model_lift.verdict)
    assert model_lift.model_lift["rescored by distance"] == pytest.approx(1, abs=0.15)
    without_curve = audit_split(SplitScorer(CONTEXT, 10), honest, DEEP, [0.1])
    assert all(table.empty for table in lifts_of([without_curve]).values())


def test_a_further_hit_never_lowers_the_sum_but_can_lower_the_mean():
    values = score_with_sum(SplitScorer(CONTEXT, 10), {"ease": EASE().lists_for(SPLIT, 10)})[
        "ease"
    ].per_user
    assert np.diff(values["spade_sum"]).min() >= 0 > np.diff(values["spade"]).min()


def test_fooling_takes_a_significant_win_by_a_cheat():
    result = comparison({"spade": {"ease": 0.1, "random": 0.3, "far": 0.2, "level": 0.1001}})
    assert [name for name in result.algorithms if fools(result, name, "spade", 10)] == ["far"]


def test_spade_prefers_planted_discoveries_at_equal_accuracy():
    finds, ordinary = planted_check(1, 10, SpadeOptions()).values()
    assert np.array_equal(finds.per_user["ndcg"], ordinary.per_user["ndcg"])
    assert finds.at(1)["spade"] > 1.2 * ordinary.at(1)["spade"] > 0


def test_deep_lists_give_the_rerankers_lists():
    lists = at_strengths(CONTEXT, DEEP, [2], 10)
    assert np.array_equal(lists[0].items, DEEP.items[:, :10])
    assert np.array_equal(lists[2].items, Reranker(EASE(), 2).lists_for(SPLIT, 10).items)


def test_a_model_that_only_ranks_is_reranked_in_the_study_as_it_is_alone():
    class Bestsellers(Ranker):
        def learn(self, train):
            self.order = np.argsort(-train.getnnz(axis=0), kind="stable")

        def rank(self, history, k):
            return [self.order[~np.isin(self.order, row.indices)] for row in history]

    lists = at_strengths(CONTEXT, Bestsellers().lists_for(SPLIT, 150), [2], 10)
    assert np.array_equal(lists[2].items, Reranker(Bestsellers(), 2).lists_for(SPLIT, 10).items)


def test_reranking_raises_spade_at_the_chosen_strength():
    found = tradeoff_split(SplitScorer(CONTEXT, 10), DEEP, VALIDATION.split, EASE(), [2], 0.9)
    spade = compare_at([found.scores], 10).values("spade", 10)
    assert found.chosen == 2
    assert spade["chosen"] == spade["2"] > spade["0"]


def test_the_strength_with_most_spade_within_the_loss_is_chosen():
    points = {0: (1, 1), 1: (0.97, 3), 2: (0.96, 2), 3: (0.9, 9)}
    curve = {s: scores([1], ndcg=[ndcg], spade=[spade]) for s, (ndcg, spade) in points.items()}
    assert [choose_strength(curve, 1, loss) for loss in (0, 0.05, 0.2)] == [0, 1, 3]


def test_kendalls_tau_against_the_base_order():
    settings = {"1": (3, 2, 1), "0": (1, 2, 3), "9": (3, 1, 2)}
    rows = [
        (s, s == "1", a, v)
        for s, values in settings.items()
        for a, v in zip("cba", values, strict=True)
    ]
    values = pd.DataFrame(rows, columns=["setting", "is_base", "algorithm", "value"]).assign(
        factor="alpha", seed=1
    )
    table = order_table(values).query("factor == 'alpha'")
    assert list(table["mean tau"]) == pytest.approx([1, -1, 1 / 3])
    assert list(table.c) == [3, 1, 3]
