"""The comparison with the paper, on made-up results."""

import shutil
import subprocess
from functools import cache

import pandas as pd
import pytest
from support.config import shipped
from support.figures import captured
from support.messages import said
from support.results import summary

from spade_eval.models.registry import GRIDS
from spade_eval.paper.headline import LIMITS, draw_agreement, gaps, nearest_sentences
from spade_eval.paper.reproduction import reproduction_table
from spade_eval.paper.verdicts import compare_with_paper
from spade_eval.workflow.outputs import PAPER_TABLES

PUBLISHED, CONFIG = shipped("published"), shipped("config")
RAW = {"users": 1, "items": 1, "interactions": 1}
TUNED = {"class": "EASE", "reranked": False, "metric": CONFIG["tuning"]["metric"]}
CONTROL = "a control that measures hits on another user's plane (spade_swapped)"


@cache
def result(name, spade=0.25, spade_swapped=1.0, spade_fitted=2.0):
    """Each reading is the published value times a factor. Untuned EASE has half of that."""
    cells = PUBLISHED["datasets"][name]["cells"]["spade"]
    ease, popularity, random = (float(cells[model]) for model in ("ease", "popularity", "random"))
    values = {"ease": ease / 2, "ease_tuned": ease, "popularity": popularity, "random": random}
    factors = {"spade": spade, "spade_swapped": spade_swapped, "spade_fitted": spade_fitted}
    means = {
        metric: {model: value * factor for model, value in values.items()}
        for metric, factor in factors.items()
        if factor is not None
    }
    means["primitivity"] = dict.fromkeys(values, 5.5)
    return summary(name, means, noise=0.001, users=30)


def used(name, grid=GRIDS["ease"], **data):
    protocol, own = PUBLISHED["protocol"], PUBLISHED["datasets"].get(name, {}).get("data", {})
    return {
        "models": {"ease_tuned": TUNED | {"grid": grid}},
        "data": protocol["data"] | own | {"raw_counts": RAW} | data,
        "spade": protocol["spade"],
        "primitive": "popularity",
    }


def compare(folder, *summaries, settings=None, missing=None):
    by_name = {one.name: one for one in summaries}
    settings = {name: used(name) for name in by_name} | (settings or {})
    return compare_with_paper(
        PUBLISHED, by_name, settings, pd.DataFrame(), {}, missing or {}, folder / "t", folder / "f"
    )


def table_of(*summaries, departed=()):
    reasons = {one.name: ["why"] * (one.name in departed) for one in summaries}
    return reproduction_table(PUBLISHED, {one.name: one for one in summaries}, reasons)


def sentence(*summaries, **options):
    found, caveat, others = nearest_sentences(table_of(*summaries, **options), PUBLISHED)
    assert "by looking at those values" in caveat
    return found, others


def test_the_gaps_by_hand():
    found = gaps(table_of(result("ml-1m")))
    assert list(found) == ["spade_swapped", "spade_fitted", "spade"]
    # Twice the published value, but for untuned EASE, which is exact.
    assert [gap.factor for gap in found.values()] == pytest.approx([1, 2 ** (2 / 3), 4])
    assert [gap.with_tuned_ease for gap in found.values()] == [True, False, True]


def test_a_value_of_zero_is_far_but_not_infinitely():
    table = table_of(result("ml-1m"))
    table.loc[table.algorithm == "random", "value"] = 0.0
    assert gaps(table)["spade_swapped"].factor == pytest.approx((0.014 / 0.0005) ** (1 / 3))


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        (
            {},
            f"lie nearest to {CONTROL}, on average a factor of 1.00 apart with tuned EASE, "
            "against 4.00 for SPADE as defined.",
        ),
        (
            {"spade": 0.8, "spade_swapped": 0.2},
            "lie nearest to SPADE as defined, on average a factor of 1.25 apart with tuned EASE, "
            "against 5.00 for the control.",
        ),
        (
            {"spade_swapped": 0.2, "spade_fitted": 1},
            "lie nearest to a variant fitted to the paper's",
        ),
        (
            {"spade_swapped": 0.5, "spade_fitted": 0.2},
            f"are close to nothing that we computed, and nearest to {CONTROL}",
        ),
        ({"spade": 1, "spade_swapped": None}, "(the control was not run throughout)"),
    ],
)
def test_the_sentence_turns_on_the_data_sets_that_test_it(factors, expected):
    found, others = sentence(result("ml-1m"), result("netflix", **factors))
    assert found.startswith("On ML-1M, the published SPADE values")
    assert f"lie nearest to {CONTROL}" in found
    assert others.startswith("On Netflix, which we had not looked at, the published")
    assert expected in others


def test_the_sentence_turns_where_the_readings_were_found_and_ignores_a_departure():
    runs = result("ml-1m", spade=0.8, spade_swapped=0.2), result("netflix")
    found, others = sentence(*runs, departed=["netflix"])
    assert "lie nearest to SPADE as defined" in found
    assert others == "This run gives no verdict on MIND, ML-20M and Netflix."


def test_the_figure_plots_published_against_ours(tmp_path):
    runs = result("ml-1m"), result("netflix")
    with captured() as figures:
        draw_agreement(tmp_path / "f", table_of(*runs, departed=["netflix"]), PUBLISHED)
    figure = figures["f"]
    for axes, factor in zip(figure.axes, (0.25, 1), strict=True):
        lines = {line.get_label(): line for line in axes.lines}
        x, y = lines.pop("diagonal").get_data()
        assert tuple(x) == tuple(y) == axes.get_xlim() == axes.get_ylim()
        assert (axes.get_xscale(), axes.get_yscale(), len(lines)) == ("log", "log", 8)
        for label, point in {
            "ml-1m ease": (0.101, 0.101 * factor / 2),
            "ml-1m ease_tuned": (0.101, 0.101 * factor),
            "netflix random": (0.004, 0.004 * factor),
        }.items():
            assert tuple(lines[label].get_xydata()[0]) == pytest.approx(point)
        hollow = {
            n.split()[0] for n, line in lines.items() if line.get_markerfacecolor() == "white"
        }
        assert hollow == {"netflix"}
    assert "Control" in figure.axes[1].get_title()


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """The paper's setting, another grid, clicks alone, a failed download, and a user's own data."""
    folder = tmp_path_factory.mktemp("mixed")
    shop = summary("shop", {"spade": {"ease": 0.1, "random": 0.2}}, users=30)
    runs = result("citeulike", spade=0.2), result("ml-1m", spade=0), result("mind"), shop
    settings = {"ml-1m": used("ml-1m", {"l2": [5]}), "mind": used("mind", impressions="clicked")}
    return folder, *compare(folder, *runs, settings=settings, missing={"netflix": "no network"})


def test_the_papers_table(mixed):
    folder, lead, details = mixed
    table, reason, *_ = lead.blocks
    assert [[cell.text for cell in row] for row in table.rows[:3]] == [
        ["CiteULike", "published", "0.406", "", "0.016", "0.008", "5.496"],
        [
            "",
            "as defined",
            *(f"{v} differs" for v in ("0.0406", "0.0812", "0.0032", "0.0016", "5.500")),
        ],
        [
            "",
            "swapped (control)",
            "0.2030 differs",
            *(f"{v} agrees" for v in ("0.4060", "0.0160", "0.0080")),
            "",
        ],
    ]
    assert [row[0].text for row in table.rows[-2:]] == ["ML-20M", "Netflix"]
    assert [cell.mark for cell in table.rows[7][2:]] == ["", "x", "", "", ""]
    assert "impressions is clicked, not shown" in " ".join(table.notes)
    assert reason == "Netflix is missing: no network"
    assert not any(cell.bold for row in table.rows for cell in row)
    assert said(lead.findings, "paper-reproduced") == [{"agrees": []}]
    assert "Not reproduced: all 6 SPADE values on CiteULike and ML-1M; Random's" in lead.findings[1]
    assert lead.findings[2].values["verdicts"]["ml-1m"] == "undecided (without slim and itemknn)"
    assert [len(section.findings) for section in (lead, *details)] == [3, 0, 0]
    frame = pd.read_csv(folder / "t" / "paper_table.csv", index_col=["dataset", "reading"])
    assert frame.ease_spade["citeulike"].tolist() == pytest.approx([0.406, 0.0406, 0.203])
    assert frame.no_verdict["ml-1m", "as defined"] == "ease_tuned_spade"


def test_the_opening_names_what_comes_back_and_follows_the_numbers(tmp_path):
    def opening(ndcg, factor):
        spade = {"ease": 0.101 / factor, "popularity": 0.031 / 2, "random": 0.014 / 2}
        means = {"spade": spade, "spade_swapped": dict.fromkeys(spade, 0.101)}
        for metric, value in {"ndcg": ndcg, "novelty": 1.152, "primitivity": 5.477}.items():
            means[metric] = dict.fromkeys(spade, value)
        with captured():
            return compare(tmp_path, summary("ml-1m", means, noise=0.001, users=30))[0]

    lead = opening(0.3352, 5)
    assert lead.findings[:2] == [
        "Reproduced from the paper: EASE's NDCG on ML-1M (0.335 here, 0.335 in the paper); "
        "Random's Primitivity on ML-1M (5.477 here, 5.477 in the paper).",
        "Not reproduced: all 3 SPADE values on ML-1M, which are 2.0 to 5.0 times as high in the "
        "paper as here; EASE's Novelty on ML-1M (1.152 here, 1.09 in the paper). With one seed, "
        "a value near the published one can get either verdict by chance." + LIMITS,
    ]
    bold = [
        cell.text for table in lead.blocks[:2] for row in table.rows for cell in row if cell.bold
    ]
    assert bold == ["5.477 agrees", "0.3352 agrees"]
    back, missed, _ = opening(0.2, 1).findings
    assert "EASE's SPADE on ML-1M (0.101 here" in back and "NDCG" not in back
    assert "2 of the 3 SPADE values" in missed and "EASE's NDCG on ML-1M (0.200 here" in missed


def test_another_grid_costs_only_its_own_rows(mixed):
    table = pd.read_csv(mixed[0] / "t" / "reproduction.csv")
    verdicts = table[table.metric == "spade_swapped"].set_index(["dataset", "algorithm"]).verdict
    assert verdicts["citeulike", "ease_tuned"] == "agrees (control, found on this data set)"
    assert verdicts["ml-1m", "popularity"] == "agrees (control, found on this data set)"
    assert verdicts["ml-1m", "ease_tuned"] == verdicts["mind", "popularity"] == "no verdict"


def test_a_claim_and_a_data_set_never_pick_the_controls_verdict(mixed):
    claims = pd.read_csv(mixed[0] / "t" / "claims.csv")
    assert list(claims) == ["claim", "dataset", "verdict", "evidence"]
    claims = claims.set_index(["claim", "dataset"])
    assert claims.index.is_unique
    assert claims.verdict[1, "ml-1m"].startswith("undecided")
    assert claims.verdict[1, "ml-1m (spade_swapped)"].startswith("holds")
    assert claims.evidence[1, "ml-1m (spade_fitted)"].startswith("spade_fitted@10")
    assert (claims.verdict[1, "shop"], claims.evidence[1, "netflix"]) == ("fails", "no network")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits(mixed, tmp_path):
    shutil.copy(mixed[0] / "t" / "paper_table.tex", tmp_path)
    source = (
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}"
        r"\begin{document}\input{paper_table}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", source]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Overfull" not in log


@pytest.mark.parametrize(
    ("name", "means", "findings"),
    [
        (None, None, 0),
        ("shop", {"spade": {"mine": 0.1}}, 0),
        ("ml-1m", {"spade": {"mine": 0.1}}, 2),
        ("netflix", {"spade": {"ease_tuned": 0.1}}, 3),
    ],
)
def test_any_subset_gives_every_file(tmp_path, name, means, findings):
    lead, _ = compare(tmp_path, *([summary(name, means, users=30)] if name else []))
    assert len(lead.findings) == findings
    written_elsewhere = {"findings.txt", "datasets.md", "datasets.tex"}
    assert {path.name for path in tmp_path.glob("t/*")} == set(PAPER_TABLES) - written_elsewhere
    assert {path.suffix for path in tmp_path.glob("f/*")} == (
        {".png", ".pdf"} if findings else set()
    )
