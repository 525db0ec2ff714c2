"""The gate, groups, added baselines and JSON."""

import json

import pandas as pd
import pytest
from scipy.stats import ttest_rel
from support import generated

from spade_eval import InputError, evaluate
from spade_eval.cli.main import main
from spade_eval.result import SCORE_FILES

METRICS = ["spade", "ndcg", "hit_rate", "serendipity"]


def scored(recs, **options):
    return evaluate(**generated.frames() | options, recs=recs, k=10, metrics=METRICS)


@pytest.mark.parametrize(("tolerance", "passed"), [(0, False), (0.2, False), (0.9, True)])
def test_the_gate_is_a_paired_test_against_the_baseline_less_its_tolerance(tolerance, passed):
    shares = {"spade": tolerance, "ndcg": tolerance}
    result = scored(generated.recs("ease", "popularity"), gate="ease", tolerance=shares)
    for row in result.gate.itertuples():
        new, old = (result.scores[n].per_user[row.metric][:, 9] for n in ("popularity", "ease"))
        assert row.p_value == pytest.approx(ttest_rel(new, (1 - tolerance) * old).pvalue)
    assert result.passed == passed
    assert result.findings[0].startswith("The gate passes" if passed else "The gate fails")


def test_equal_lists_pass_and_added_baselines_are_rows_but_no_candidates():
    recs = generated.recs("ease")
    result = scored(recs | {"new": recs["ease"]}, gate="ease", baselines="ease,Random")
    assert result.passed and set(result.gate.algorithm) == {"new"}
    assert list(result.scores) == ["ease", "new", "ease (built in)", "random"]
    assert result.value("ease (built in)", "spade") == result.value("ease", "spade")
    with pytest.raises(InputError, match="no gate"):
        assert scored(recs).passed


def test_a_group_has_the_values_of_its_users_alone():
    groups, recs, frames = generated.halves(), generated.recs("userknn"), generated.frames()
    odd = frames["test"][frames["test"].user.astype(int) % 2 == 1]
    alone = scored(recs, test=odd)
    rows = scored(recs, groups=groups).segments.query("group == 'odd'").set_index("metric")
    assert set(rows.n_users) == {odd.user.nunique()}
    expected = {metric: alone.value("userknn", metric) for metric in (*METRICS, "spade_lift")}
    assert rows.value.to_dict() == pytest.approx(expected)
    ndcg = alone.summary.comparison.estimate("userknn", "ndcg", 10)
    assert list(rows.loc["ndcg", ["ci_low", "ci_high"]]) == pytest.approx(ndcg[1:], abs=0.01)


@pytest.mark.parametrize(("tolerance", "status"), [("0", 3), ("95%", 0)])
def test_the_command_prints_json_and_exits_by_the_gate(tmp_path, capsys, tolerance, status):
    tables = generated.frames() | {"groups": generated.halves()}
    recs, words = generated.recs("ease", "popularity"), ["score", "--out", f"{tmp_path}/out"]
    for name, table in (tables | recs).items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        words += ["--recs" if name in recs else f"--{name}", f"{tmp_path}/{name}.csv"]
    words += ["--gate", "ease", "--ndcg-tolerance", tolerance, "--spade-tolerance", tolerance]
    assert main([*words, "--json", "--metrics", "recall", "--k", "10"]) == status
    printed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert printed["gate"]["passed"] == (status == 0)
    lift = pd.read_csv(tmp_path / "out" / "lift.csv")
    assert (
        ",".join(lift) == "algorithm,ndcg,spade,reference_spade,spade_lift,ci_low,ci_high,verdict"
    )
    pd.testing.assert_frame_equal(pd.DataFrame(printed["lift"]), lift, check_dtype=False)
    record = json.loads((tmp_path / "out" / "_records" / "score.json").read_text())
    assert {"segments.csv", "gate.csv"} <= set(record["files"]) <= set(SCORE_FILES)
