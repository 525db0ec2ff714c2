import pandas as pd
import pytest
from support.config import plan, shipped
from support.results import comparison, summary

from spade_eval.paper import claims
from spade_eval.paper.reproduction import departures, outcome_of, reproduction_table, tolerance
from spade_eval.paper.verdicts import claims_section

PUBLISHED = shipped("published")
RAW = shipped("sources")["data"]["ml-1m"]["raw_counts"]
SPADE = {"ease": 0.1012, "slim": 0.09, "itemknn": 0.08, "popularity": 0.05, "random": 0.014}


def ablation(raw=-0.2, npmi=0.3, front=12):
    rows = [("unsmoothed PMI", raw, 34), ("smoothed PMI", 0.1, 24), ("NPMI", npmi, front)]
    return pd.DataFrame(rows, columns=["similarity", "correlation", "front_size"]).assign(
        dataset="ml-1m"
    )


def judged(spade, departed=(), models=None):
    table = claims.claims_table(
        PUBLISHED,
        {"ml-1m": comparison({"spade": spade})},
        {"ml-1m": ablation()},
        {},
        {"ml-1m": list(departed)},
        {"mind": "licence"},
        *([{"ml-1m": models}] if models else []),
    )
    [row] = claims_section(table, ablation(), ["ml-1m"]).blocks[1].rows
    return table.set_index(["claim", "dataset"]), row[1].text


@pytest.mark.parametrize(
    ("itemknn", "verdict"), [(0.08, "holds"), (0.0501, "undecided"), (0.03, "fails")]
)
def test_the_first_claim_turns_with_the_numbers(itemknn, verdict):
    table, reported = judged(SPADE | {"itemknn": itemknn})
    assert table.verdict[1, "ml-1m"] == verdict
    assert f"itemknn {itemknn:.4f}" in table.evidence[1, "ml-1m"]
    assert reported == verdict
    assert tuple(table.loc[1, "mind"][["verdict", "evidence"]]) == ("not run", "licence")


def without(*names):
    return {name: value for name, value in SPADE.items() if name not in names}


KNN = {"class": "ItemKNN", "reranked": False}


@pytest.mark.parametrize(
    ("spade", "models", "verdict"),
    [
        (without("itemknn") | {"itemknn_tuned": 0.03}, None, "fails"),
        (without("ease", "slim", "itemknn") | {"itemknn_tuned": 0.03}, None, "fails"),
        (SPADE | {"itemknn_tuned": 0.03}, None, "fails"),
        (without("itemknn") | {"knn": 0.03}, {"knn": KNN}, "fails"),
        (SPADE | {"knn": 0.03}, {"knn": KNN}, "holds"),
        (
            without("itemknn") | {"far": 0.2},
            {"far": KNN | {"reranked": True}},
            "holds (without itemknn)",
        ),
        (without("random") | {"itemknn": 0.03}, None, "fails"),
        (without("slim", "popularity"), None, "holds (without slim and popularity)"),
        (without("random", "popularity"), None, "not run"),
    ],
)
def test_the_first_claim_covers_tuned_models_and_names_missing_ones(spade, models, verdict):
    table, reported = judged(spade, models=models)
    assert table.verdict[1, "ml-1m"] == verdict
    assert reported == verdict


def test_the_first_claim_can_be_judged_before_and_after_tuning():
    result = comparison({"spade": SPADE | {"itemknn_tuned": 0.03}})
    verdicts = [claims.baselines_at_bottom(result, 10, [m]) for m in ("itemknn", "itemknn_tuned")]
    assert [one.verdict for one in verdicts] == ["holds", "fails"]


def test_a_claim_on_fewer_models_or_metrics_says_what_it_covers():
    evidence = judged(without("itemknn"))[0].evidence[1, "ml-1m"]
    assert evidence.endswith("covers only ease and slim against popularity and random")
    result = comparison({"novelty": {"ease_tuned": 3, "slim": 1, "itemknn": 1, "random": 2}})
    assert (
        claims.random_rewarded(result, 10).verdict == "fails (without primitivity and cooccurrence)"
    )


def test_a_departure_withholds_the_verdict_on_a_claim():
    assert judged(SPADE, ["core is 3, not 5"])[0].verdict[1, "ml-1m"] == "no verdict"


@pytest.mark.parametrize(
    ("random", "verdict"),
    [((3, 3, 3), "holds"), ((2, 1, 3), "holds in part"), ((1, 1, 1), "fails")],
)
def test_the_second_claim(random, verdict):
    metrics = zip(("novelty", "primitivity", "cooccurrence"), random, strict=True)
    result = comparison(
        {m: {"ease": 2, "slim": 0, "itemknn_tuned": 0, "random": v} for m, v in metrics}
    )
    assert claims.random_rewarded(result, 10).verdict == verdict


def test_the_third_claim():
    tables = ablation(), ablation(raw=0.1), ablation(0.1, -0.1, 30)
    assert [claims.normalisation_collapses_front(t).verdict for t in tables] == [
        "holds",
        "holds in part",
        "fails",
    ]


def test_the_fourth_claim():
    stated = PUBLISHED["datasets"]["ml-1m"]["case_studies"]
    cases = pd.DataFrame(stated).assign(title="T", seed=1, place=[1, 5], n_held_out=58)
    tables = cases, cases.assign(place=2), cases.assign(place=9, similarity=0.9), cases[:1]
    verdicts = [claims.case_studies_far(table, stated).verdict for table in tables]
    assert verdicts == ["holds", "holds in part", "fails", "not run"]


def test_the_tolerance_by_hand():
    seeds = pd.DataFrame({"value": [0.1, 0.1, 0.1], "standard_error": 0.03})
    assert tolerance("0.10", seeds) == pytest.approx(0.005 + 2 * 0.03 * (4 / 3) ** 0.5)


@pytest.mark.parametrize(
    ("values", "outcome"),
    [
        ([1.10, 1.11, 1.09, 1.12, 1.10], "agrees"),
        ([1.126, 1.155, 1.149, 1.175, 1.153], "differs"),
        ([1.289, 1.316, 1.149, 1.337, 1.153], "differs"),
        ([1.289, 1.316, 1.05, 1.337, 1.153], "undecided"),
    ],
)
def test_seeds_that_disagree_make_no_value_agree(values, outcome):
    seeds = pd.DataFrame({"value": values, "standard_error": 0.012})
    assert outcome_of("1.09", seeds.value.mean(), seeds) == outcome


def test_every_published_cell_gets_a_verdict():
    summaries = {"ml-1m": summary("ml-1m", {"spade": SPADE, "spade_fitted": SPADE})}
    table = reproduction_table(PUBLISHED, summaries, {"ml-1m": []})
    verdicts = table.set_index(["dataset", "metric", "algorithm"]).verdict.to_dict()
    assert len(table) == 3 * (15 + 5) + 5 + 5 + 3
    assert verdicts["ml-1m", "spade", "ease"] == "agrees"
    assert verdicts["ml-1m", "spade", "popularity"] == "differs"
    assert verdicts["ml-1m", "spade_fitted", "ease"] == "agrees (fitted to this data set)"
    assert verdicts["netflix", "spade", "ease"] == verdicts["ml-1m", "ndcg", "ease"] == "not run"
    departed = reproduction_table(PUBLISHED, summaries, {"ml-1m": ["why"]})
    assert set(departed.verdict) == {"no verdict", "not run"}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"seeds": [9], "algorithms": ["ease", "als"]}, []),
        ({"spade": {"alpha": 2}}, ["spade.alpha is 2.0, not 1"]),
        ({"models": {"ease": {"l2": 5}}}, ["ease.l2 is 5.0, not 1000"]),
        ({"models": {"ease": {"rerank": 1}}}, ["ease.reranked is True, not False"]),
        ({"data": {"ml-1m": {"threshold": None}}}, ["threshold is None, not 4"]),
        ({"tuning": {"metric": "recall"}, "algorithms": ["ease", "ease_tuned"]}, []),
        ({"primitive": "userknn"}, ["primitive is userknn, not popularity"]),
    ],
)
def test_departures_from_the_protocol(changes, expected):
    assert (
        departures(
            summary("ml-1m", {"spade": SPADE}, RAW), plan(**changes).used("ml-1m"), PUBLISHED
        )
        == expected
    )


def test_the_defaults_are_the_protocol_but_other_files_are_not():
    downloaded = plan()
    for name in PUBLISHED["datasets"]:
        files = shipped("sources")["data"][name]["files"]
        mirrored = plan(data={name: {"files": {file: {"checksum": "00"} for file in files}}})
        found = departures(summary(name, {"spade": SPADE}), mirrored.used(name), PUBLISHED)
        assert found == ["the data differ from the official files"]
        assert departures(summary(name, {"spade": SPADE}), downloaded.used(name), PUBLISHED) == []
