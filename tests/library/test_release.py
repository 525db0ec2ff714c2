"""Groups and added baselines."""

import pytest
from support import generated
from support.messages import said

from spade_eval import evaluate
from spade_eval.models.ease import EASE

METRICS = ["spade", "ndcg", "hit_rate", "serendipity"]


def scored(recs, **options):
    return evaluate(**generated.frames() | options, recs=recs, k=10, metrics=METRICS)


def test_equal_lists_pass_and_added_baselines_are_rows_but_no_candidates():
    recs = generated.recs("ease")
    result = scored(recs | {"new": recs["ease"]}, gate="ease", baselines="ease,Random")
    assert result.passed and set(result.gate.algorithm) == {"new"}
    assert list(result.scores) == ["ease", "new", "ease (built in)", "random"]
    assert result.value("ease (built in)", "spade") == result.value("ease", "spade")


def test_a_group_has_the_values_of_its_users_alone():
    groups, recs, frames = generated.halves(), generated.recs("userknn"), generated.frames()
    odd = frames["test"][frames["test"].user.astype(int) % 2 == 1]
    alone = scored(recs, test=odd)
    rows = scored(recs, groups=groups).segments.query("group == 'odd'").set_index("metric")
    assert set(rows.n_users) == {odd.user.nunique()}
    expected = {metric: alone.value("userknn", metric) for metric in METRICS}
    # The group's curve uses chances of a hit that were fitted on all users.
    assert rows.value["spade_lift"] == pytest.approx(alone.value("userknn", "spade_lift"), rel=0.15)
    rows = rows.drop(index="spade_lift")
    assert rows.value.to_dict() == pytest.approx(expected)
    ndcg = alone.summary.comparison.estimate("userknn", "ndcg", 10)
    assert list(rows.loc["ndcg", ["ci_low", "ci_high"]]) == pytest.approx(ndcg[1:])


def test_a_tuned_baseline_names_the_settings_that_give_its_values():
    result = scored(generated.recs("userknn"), baselines=["ease_tuned"])
    [tuned] = said(result, "tuned-settings")
    same = scored({"same": EASE(tuned["settings"]["l2"])}, lift=False)
    assert result.value("ease_tuned", "ndcg") == same.value("same", "ndcg")
