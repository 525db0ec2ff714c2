"""The gate: pass, fail or inconclusive, on made-up users whose true change is known."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import generated
from support.messages import said

from spade_eval import InputError, evaluate
from spade_eval.analysis.change import changes
from spade_eval.analysis.gate import Overlap, Terms, run_gate, verdict_on
from spade_eval.analysis.per_user import joined
from spade_eval.cli.main import main
from spade_eval.report.sections import report_page
from spade_eval.report.terminal import closing_lines

TERMS = Terms("old", ["new"], ["ndcg"], {})


def measure(old, new):
    users = pa.array(np.arange(len(old)) + 10**7).cast(pa.string())
    return joined([users], [{"old": {"ndcg": old}, "new": {"ndcg": new}}])


def judged(old, new, groups=(), tolerance=0.02):
    return run_gate(
        replace(TERMS, tolerances={"ndcg": tolerance}),
        measure(old, new),
        [{"new": Overlap(False, old >= 0, old < 0)}],
        groups=groups,
    )


def verdict(old, new):
    return verdict_on(changes(measure(old, new), ["new"], "old", ["ndcg"])["new", "ndcg"], 0.02)


def values(rng, n, hit_rate=0.3):
    return rng.exponential(0.25, n) * (rng.random(n) < hit_rate)


LOSSES = {
    "a few users lose all": lambda rng, old, loss: old * (rng.random(len(old)) >= loss),
    "all lose a little": lambda rng, old, loss: old * (1 - loss) * rng.gamma(20, 1 / 20, len(old)),
    "other hits": lambda rng, old, loss: values(rng, len(old), 0.3 * (1 - loss)),
}


@pytest.mark.parametrize("kind", LOSSES)
@pytest.mark.parametrize("n_users", [10, 40, 300, 1_000, 5_000])
def test_a_loss_of_twice_the_tolerance_hardly_ever_passes(kind, n_users):
    rng = np.random.default_rng(n_users)
    samples = (values(rng, n_users) for _ in range(200))
    verdicts = [verdict(old, LOSSES[kind](rng, old, 0.04)) for old in samples]
    assert verdicts.count("pass") <= 10


def test_a_large_loss_on_100_users_never_passes():
    rng = np.random.default_rng(0)
    samples = (values(rng, 100) for _ in range(20))
    assert "pass" not in [
        judged(old, LOSSES["other hits"](rng, old, 0.42)).verdict for old in samples
    ]


def test_a_tiny_loss_on_200_000_users_passes():
    old = values(rng := np.random.default_rng(0), 200_000)
    gate = judged(old, LOSSES["a few users lose all"](rng, old, 0.002))
    assert gate.verdict == "pass" and gate.tests.ci_high[0] < 0


def test_the_interval_is_the_bootstraps_and_the_smallest_tolerance_settles_it():
    old = values(rng := np.random.default_rng(0), 4_000)
    new = old * rng.gamma(4, 1 / 4, len(old))
    new *= old.sum() / new.sum()
    drawn = rng.integers(len(old), size=(2_000, len(old)))
    expected = np.percentile(new[drawn].sum(axis=1) / old[drawn].sum(axis=1) - 1, [2.5, 97.5])
    gate = judged(old, new)
    assert list(gate.tests.loc[0, ["ci_low", "ci_high"]]) == pytest.approx(expected, abs=0.003)
    assert gate.verdict == "inconclusive"
    least = gate.tests.smallest_tolerance[0]
    verdicts = [judged(old, new, tolerance=least * times).verdict for times in (0.999, 1)]
    assert verdicts == ["inconclusive", "pass"]
    assert gate.tests.null_hypothesis[0] == "change = -0.02 (two-sided)"


def test_a_baseline_with_next_to_nothing_can_be_beaten_but_not_by_another():
    rng, old = np.random.default_rng(0), np.r_[0.1, 0.4, np.zeros(998)]
    gate = judged(old, new := values(rng, 1_000))
    assert gate.verdict == "pass" and gate.tests.ci_high[0] == np.inf
    change = changes(measure(old, new), ["new"], "old", ["ndcg"])["new", "ndcg"]
    assert change.p_value(-gate.tests.ci_low[0]) == pytest.approx(0.05)
    assert judged(old, old[::-1] * 2).verdict == "inconclusive"


def test_many_groups_raise_no_false_alarm():
    rng, groups = np.random.default_rng(0), [{str(g): np.arange(g, 4_000, 40) for g in range(40)}]
    found = [judged(values(rng, 4_000), values(rng, 4_000), groups).groups for _ in range(40)]
    assert sum(own.worse.any() for own in found) <= 2


def scored(**options):
    return evaluate(**generated.frames(), k=10, metrics=["spade"], **{"lift": False} | options)


def mixed(users, other):
    """EASE's lists, but for these users, who get the other model's or none."""
    ease = generated.recs("ease")["ease"]
    theirs = generated.recs(other)[other] if other else ease[:0]
    return pd.concat([ease[~ease.user.isin(users)], theirs[theirs.user.isin(users)]])


def test_random_items_for_one_segment_fail_and_it_is_named():
    groups = generated.halves()
    groups.loc[:39, "group"] = "Norway"
    recs = generated.recs("ease") | {"new": mixed(groups.user[:40], "random")}
    loose = {"ndcg": 0.4, "spade": 0.6}
    assert scored(recs=recs, gate="ease", tolerance=loose).passed
    result = scored(recs=recs, gate="ease", tolerance=loose, groups=groups)
    assert result.verdicts == {"new": "fail"}
    assert said(result, "gate-failed")[0]["groups"] == ["Norway"]
    assert said(result, "worse-in-groups")[0]["changes"][0]["group"] == "Norway"
    assert result.summary.gate.groups.group[0] == "Norway"


def test_users_without_a_list_fail_even_where_they_had_no_hit():
    hits = scored(recs=generated.recs("ease")).per_user.query("k == 10")
    missed = hits.user[hits.ndcg == 0]
    result = scored(recs=generated.recs("ease") | {"new": mixed(missed, None)}, gate="ease")
    assert list(result.gate.change) == [0, 0] and not result.passed
    assert said(result, "gate-failed")[0]["unserved"] == pytest.approx(len(missed) / len(hits))


def test_a_small_group_without_lists_fails_and_scattered_gaps_do_not():
    groups = generated.halves()
    groups.loc[:2, "group"] = "Belgium"
    for users, verdict in ((groups.user[:3], "fail"), (groups.user[3:6], "pass")):
        recs = generated.recs("ease") | {"new": mixed(users, None)}
        result = scored(
            recs=recs, gate="ease", groups=groups, gate_on="hit_rate", tolerance={"hit_rate": 0.9}
        )
        assert result.verdicts == {"new": verdict}
        [stated] = said(result, f"gate-{verdict}ed")
        assert stated["unserved_groups"] == ["Belgium"] * (verdict == "fail")


def test_no_tolerance_is_offered_where_none_would_pass():
    old = np.r_[np.ones(25), np.full(365, np.nan)]
    for gate in (judged(old, 3 * old), judged(np.zeros(390), np.ones(390))):
        assert gate.verdict == "inconclusive" and gate.tests.smallest_tolerance.isna().all()


def test_the_allowance_for_a_far_hit_shrinks_where_hardly_an_item_differs():
    deep = generated.recs("ease", k=11)["ease"]
    hits = deep.merge(generated.frames()["test"]).query("rank >= 10").user
    users = deep.user[~deep.user.isin(hits)].unique()
    recs = {"old": deep} | {
        name: deep[(deep["rank"] != 10) | ~deep.user.isin(users[:n])]
        for name, n in (("one", 1), ("many", 100))
    }
    tests = scored(recs=recs, gate="old", gate_on="spade").gate.set_index("algorithm")
    assert list(tests.change) == [0, 0]
    assert tests.ci_low["many"] < 1.5 * tests.ci_low["one"] < 0


def test_a_gate_on_spade_alone_says_whom_it_leaves_out():
    frames, recs = generated.frames(), generated.recs("ease")
    frames["test"] = pd.concat([frames["test"], pd.DataFrame({"user": list("abc"), "item": "1"})])
    result = evaluate(
        **frames, recs=recs | {"new": recs["ease"]}, gate="ease", gate_on="spade", lift=False
    )
    assert said(result, "gate-passed")[0]["unjudged"] == 3


def test_each_candidate_has_its_verdict_and_the_page_opens_with_them(tmp_path):
    recs = generated.recs("ease", "random") | {"same": generated.recs("ease")["ease"]}
    recs["near"] = mixed(generated.halves().user[:3], "userknn")
    result = scored(recs=recs, gate="ease", baselines="popularity")
    assert result.verdicts == {"random": "fail", "same": "pass", "near": "inconclusive"}
    [offer] = re.findall(r"with a tolerance of (.*?)\.\s", " ".join(str(result).split()) + " ")
    offered = {name.lower(): share for share, name in re.findall(r"(\S+%) for (\w+)", offer)}
    assert scored(recs=recs, gate="ease", tolerance=offered).verdicts["near"] == "pass"
    page = result.save(tmp_path).read_text().partition("</h1>")[2]
    gate, rest = page.split("</section>")
    assert all(f"<b>{word}. " in gate for word in ("Fail", "Pass", "Inconclusive"))
    assert "Do not ship" not in rest
    with pytest.raises(InputError, match="no gate"):
        assert scored(recs=recs).passed


def test_an_honest_model_can_replace_a_withholding_one():
    deep = generated.recs("ease", k=30)["ease"]
    recs = {"old": deep[deep["rank"] > 5], "new": deep}
    on_ndcg = scored(recs=recs, gate="old", gate_on="ndcg")
    assert on_ndcg.passed and list(on_ndcg.gate.metric) == ["ndcg"]
    on_lift = scored(recs=recs, gate="old", gate_on=["lift", "recall"], lift=True)
    lifts = [on_lift.value(name, "spade_lift") for name in ("new", "old")]
    assert on_lift.gate.change[0] == pytest.approx(lifts[0] / lifts[1] - 1)
    for metrics in ("lift", "gini"):
        with pytest.raises(InputError, match="the gate needs"):
            scored(recs=recs, gate="old", gate_on=metrics)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["--gate-on", "ndcg"], 3),
        (["--gate-on", "ndcg", "--ndcg-tolerance", "45%"], 4),
        (["--ndcg-tolerance", "0.95", "--tolerance", "spade=95%"], 0),
    ],
)
def test_the_command_prints_json_and_exits_by_the_gate(tmp_path, capsys, words, status):
    recs = generated.recs("ease") | {"new": mixed(generated.halves().user[::2], "random")}
    words = ["score", "--out", f"{tmp_path}/out", "--gate", "ease", "--json", "--no-lift", *words]
    for name, table in (generated.frames() | recs).items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        words += ["--recs" if name in recs else f"--{name}", f"{tmp_path}/{name}.csv"]
    assert main([*words, "--metrics", "recall", "--k", "10"]) == status
    gate = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["gate"]
    assert gate["passed"] == (status == 0)
    assert gate["verdict"] == gate["candidates"]["new"]["verdict"]
    written = pd.read_csv(tmp_path / "out" / "gate.csv")
    assert list(written.change) == pytest.approx([row["change"] for row in gate["tests"]])


def test_users_without_a_list_count_once_however_many_seeds_share_them():
    old = values(np.random.default_rng(0), 400)
    users, groups = pa.array(np.arange(400)).cast(pa.string()), {"few": np.arange(20)}

    def decision(*lost_by_seed):
        n = len(lost_by_seed)
        measured = joined([users] * n, [{"old": {"ndcg": old}, "new": {"ndcg": old}}] * n)
        lists = [{"new": Overlap(False, old >= 0, np.arange(400) < own)} for own in lost_by_seed]
        return run_gate(TERMS, measured, lists, groups=[groups] * n).decisions["new"]

    # One of 20 is no sign that more than 2% lose their list, but 10 of 200 would be.
    assert decision(*[1] * 10).unserved_groups == []
    in_one_seed = decision(0, 40)
    assert (in_one_seed.unserved, in_one_seed.unserved_groups) == (0.05, ["few"])


def test_the_verdicts_of_several_data_sets_say_which_they_are_of():
    recs = generated.recs("ease", "random")
    asked = {"k": 10, "metrics": ["ndcg"], "gate_on": ["ndcg"], "checks": False}
    one = evaluate(**generated.frames(), recs=recs, gate="ease", **asked).summary
    both = [replace(one, about=replace(one.about, label=label)) for label in ("Shop", "Films")]
    for text in (closing_lines(both), report_page("Both", both, [[], []])):
        assert "Shop: Do not ship random" in text and "Films: Do not ship random" in text
