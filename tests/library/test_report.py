"""What the report says, and where."""

import re
from dataclasses import replace
from html import unescape

import pandas as pd
import pytest
from support.messages import said
from support.results import summary

from spade_eval.analysis.hyperparameters import choices, hyperparameter_frame
from spade_eval.analysis.model_lift import COLUMNS
from spade_eval.analysis.summary import Checks
from spade_eval.report.document import Cell, Section, Table, read_section, write_section
from spade_eval.report.files import write_tables_of
from spade_eval.report.findings import findings
from spade_eval.report.markup import latex
from spade_eval.report.names import WORKFLOW_TABLE_FILES
from spade_eval.report.sections import report_page
from spade_eval.report.tables import full_table, paper_table, short_table
from spade_eval.report.terminal import closing_lines
from spade_eval.runtime.messages import Message

NDCG = {"ease": 0.3, "mine": 0.2}
LEAK = Message("leak", "A leak.")


def judged(name="D", verdict="above", mine=0.2):
    spade = {"ease": 0.1, "mine": mine}
    lift = pd.DataFrame({"algorithm": list(NDCG), "ndcg": list(NDCG.values())}).assign(
        spade_lift=[1, 1.5],
        ci_low=[0.5, 1.4],
        ci_high=[1, 1.6],
        verdict=["on", verdict],
        n_users=200,
    )
    plain = summary(name, {"spade": spade, "ndcg": NDCG})
    about = replace(plain.about, reference="ease", reference_settings="l2 30")
    lift = lift.assign(matched=[True, verdict in ("above", "on")], spade=list(spade.values()))
    curve = pd.DataFrame({"point": ["own order"], "ndcg": [0.3], "spade": [0.1]})
    return replace(plain, about=about, lift=lift, curve=curve)


def with_curves(verdict, names=("ease", "mine")):
    rows = [("ease", 1, 1, 1, "on", 1.4), ("mine", 1.2, 1.1, 1.3, verdict, 1.25)]
    table = pd.DataFrame(rows, columns=[*COLUMNS[:5], "reranking_gain"])
    return replace(judged(verdict="below"), model_lift=table[table.algorithm.isin(names)])


def test_the_model_lift_leads_the_findings_and_the_first_table():
    found, table = findings(with_curves("above")), short_table(with_curves("above"))
    assert found[0] == (
        "mine (model lift 1.20, 1.10 to 1.30) is more serendipitous at the same accuracy than the "
        "reference, EASE. At no cost in NDCG, re-ranking could raise SPADE by up to 25% for mine."
    )
    assert not said(found, "lift")
    assert [cell.text for cell in table.rows[1]] == [
        "mine",
        "0.2000",
        "1.20 above",
        "0.2000",
        "+25%",
    ]
    assert "[1.10, 1.30]" in latex([paper_table(with_curves("above"))])
    assert findings(with_curves("below"))[0].values["below"] == {"mine": 1.2}


def test_an_interval_that_excludes_one_is_not_said_to_show_no_difference():
    one = with_curves("on")
    for low, is_shown in ((1.02, True), (0.98, False)):
        text = findings(replace(one, model_lift=one.model_lift.assign(ci_low=low)))[0]
        assert ("a difference is shown" in text) == is_shown
        assert ("not clearly more or less" in text) != is_shown


def test_short_lists_beside_a_curve_are_judged_as_lists():
    mixed = with_curves("above", ["ease"])
    assert (findings(mixed)[0].code, findings(mixed)[0].values["below"]) == ("lift", {"mine": 1.5})
    assert [cell.text for cell in short_table(mixed).rows[1][2::3]] == ["n/a", "1.50 below"]


def test_the_references_own_lists_are_not_set_against_it_under_another_name():
    one = judged()
    [values] = said(findings(replace(one, about=replace(one.about, reference="theirs"))), "lift")
    assert values["on"] == {}


def test_short_lists_are_judged_by_the_lift_and_not_by_raw_spade():
    first, second, third = findings(judged())
    assert first == (
        "For mine, only these lists are judged; each user's top 100 outside their history would "
        "judge the model. The curve is what re-ranking gets out of the reference, EASE. "
        "mine (lift 1.50, 1.40 to 1.60) is above it."
    )
    assert (first.code, first.values["above"], first.values["on"]) == (
        "lift",
        {"mine": 1.5},
        {},
    )
    leaders = [
        (own["metric"], own["algorithm"], own["runner_up"])
        for own in said([second, third], "leader")
    ]
    assert leaders == [("spade", "mine", "ease"), ("ndcg", "ease", "mine")]
    first, second, _ = findings(judged(verdict="on"))
    assert first.values["above"] == first.values["ahead"] == {}
    assert second.endswith("though, and at that accuracy it does not beat the reference.")


def test_unmatched_accuracy_is_never_called_the_same():
    assert findings(judged(verdict="ahead on both"))[0].values["ahead"] == {"mine": 1.5}
    first = findings(judged(verdict=""))[0]
    assert first.values["unmatched"] == ["mine"] and "same accuracy" not in first


def test_praise_names_what_speaks_against_it():
    first = findings(judged(mine=0.05))[0]
    assert first.endswith("EASE is significantly ahead of mine in both NDCG and SPADE.")
    second = findings(replace(judged(), unserved={"mine": 0.41}))[1]
    assert second.values["share_without_list"] == 0.41 and "41%" in second


def test_no_winner_is_named_without_a_test_or_against_a_check():
    assert findings(judged(mine=0.1001))[1].code == "no-leader"
    for checks in (Checks(suspects={"mine": LEAK}), Checks(unseparated=Message("level", "Level."))):
        doubted = replace(judged(), checks=checks)
        assert "spade" not in [own["metric"] for own in said(findings(doubted), "leader")]
        assert not any(row[1].bold for row in short_table(doubted).rows)


@pytest.mark.parametrize("n_datasets", [1, 2, 5, 7])
def test_the_first_screen_has_warnings_and_at_most_five_findings_on_all_data_sets(n_datasets):
    summaries = [judged(f"Set{number}") for number in range(n_datasets)]
    summaries[-1] = replace(summaries[-1], checks=Checks(suspects={"ease": LEAK}))
    lead, study = Section("Paper", ["Table"], ["One.", "Two."]), Section("Study", [], ["Three."])
    options = {"lead": lead, "warnings": ["MIND is missing."]}
    page = report_page("T", summaries, [[]] * n_datasets, folded=[study], **options)
    top, rest = page.split("<h2>Paper</h2>")
    shown = re.findall(r"<li>(.*)</li>", unescape(top))
    assert shown[:2] == ["One.", "Two."] and len(shown) <= 5
    assert all(one.label in " ".join(shown) for one in summaries)
    assert top.index("MIND is missing.") < top.index(LEAK) < top.index("<li>")
    assert re.search(r"<summary>Study</summary>\s*<ul>\s*<li>Three\.", rest)
    closing = " ".join(closing_lines(summaries, **options).split())
    assert all(text in closing for text in ("Warning: MIND is missing.", LEAK, *shown))


def test_latex_has_names_intervals_the_seeds_and_a_label():
    one = judged("my_data")
    text = latex([paper_table(replace(one, about=replace(one.about, names={"mine": "Ours"})))])
    for part in ("EASE (a)", "Ours (b)", "[1.40, 1.60]", "one split", r"\label{tab:spade-my-data}"):
        assert part in text


@pytest.mark.parametrize(
    ("metric", "label"), [("spade_swapped", "a control, not SPADE"), ("spade_fitted", "fitted")]
)
def test_variants_of_spade_are_labelled_and_give_no_finding(metric, label):
    one = summary("D", {metric: NDCG, "ndcg": NDCG})
    assert any(label in note and metric in note for note in full_table(one).notes)
    assert metric not in " ".join(findings(one))


def test_a_choice_at_the_edge_of_its_grid_is_marked(tmp_path):
    grid = [{"hyperparameters": {"l2": l2, "fixed": 1}} for l2 in (100, 10, 1000)]
    records = [{"chosen": grid[i], "tried": [{"model": one} for one in grid]} for i in (0, 1, 1)]
    assert choices(records) == "l2=10 [at the grid's edge] (2 of 3); l2=100 (1 of 3)"
    table = hyperparameter_frame({"ease": {"l2": 5.0}}, {"ease_tuned": records}, 3)
    assert table.to_numpy().tolist() == [
        ["ease", "l2", "5", 3, "", False],
        ["ease_tuned", "l2", "10", 2, "10, 100, 1000", True],
        ["ease_tuned", "l2", "100", 1, "10, 100, 1000", False],
        ["ease_tuned", "fixed", "1", 3, "", False],
    ]
    write_tables_of(tmp_path, [replace(judged(), hyperparameters=table)])
    written = (tmp_path / "hyperparameters.tex").read_text()
    assert r"Tuned EASE & l2 & 10, 100, 1000 & 10\textsuperscript{e}" in written
    assert {path.name for path in tmp_path.iterdir()} <= set(WORKFLOW_TABLE_FILES)


def test_a_stored_section_comes_back_whole(tmp_path):
    table = Table("C", ["H"], [[Cell("x", meaning="y")]], label="tab:x", meanings=["m"])
    section = Section("T", ["text", table], ["finding"], side_by_side=True)
    write_section(tmp_path, section)
    assert read_section(tmp_path) == section
