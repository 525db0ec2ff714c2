"""Methods, the published re-rankers as one setting, and pairs at the same accuracy."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from support import build, generated

from spade_eval import InputError, SpadeOptions, evaluate
from spade_eval.analysis.matched import SERENDIPITIES, matched_table, with_serendipities
from spade_eval.analysis.per_user import joined
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.core.items import features_of
from spade_eval.datasets.formats.generated import Generator
from spade_eval.metrics.base import Context
from spade_eval.metrics.compute import score_lists
from spade_eval.models.ease import EASE
from spade_eval.models.itemknn import ItemKNN
from spade_eval.models.reference import reference_from
from spade_eval.report.markup import latex_text, markdown_text
from spade_eval.report.matched import same_accuracy_table, who_is_ahead
from spade_eval.report.methods_paragraph import methods_paragraph

ODD = r"_a $x^{ \input{b} & 50% <b>*c*"


def measured(points, users=40):
    """From each point's NDCG and SPADE, as one number for all users or as one for each."""
    values = {
        name: {"ndcg": np.zeros(users) + x, "spade": np.zeros(users) + y}
        for name, (x, y) in points.items()
    }
    return joined([pa.array(map(str, range(users)))], [values])


TWO = {"a1": (0.5, 0.2), "a2": (0.1, 0.6), "b1": (0.4, 0.17), "b2": (0.38, 0.1)}
METHODS = {"a": ["a1", "a2"], "b": ["b1", "b2"]}


def test_two_methods_are_read_at_an_accuracy_that_both_reach():
    """At 0.9 x 0.4, a is 35% of the way from 0.2 to 0.6, and b's best point has 0.17."""
    table = matched_table(measured(TWO), METHODS)
    assert table.round(6).to_numpy().tolist() == [
        ["a", "b", "spade", 0.36, 2, 2, 2, True],
        ["b", "a", "spade", 0.36, 0.5, 0.5, 0.5, True],
    ]
    assert who_is_ahead(table, str, "Both").endswith("In SPADE, a is ahead of b.")
    [row] = same_accuracy_table(table[::-1], str, "").rows
    assert [cell.text for cell in row] == ["a", "b", "0.3600", "2.00"] and row[-1].bold


def test_nothing_is_significant_with_few_users_or_with_lists_in_doubt():
    assert not matched_table(measured(TWO, users=29), METHODS).significant.any()
    assert not matched_table(measured(TWO), METHODS, ["a2"]).significant.any()


def test_a_lead_over_a_method_without_any_spade_is_named():
    table = matched_table(measured(TWO | {"b1": (0.4, 0), "b2": (0.3, 0)}), METHODS)
    assert who_is_ahead(table, str, "Both").endswith("a is ahead of b.")


def simulated(seed, factors, users=300):
    """Four points for each method. Users differ, hits are rare, and a factor scales SPADE."""
    rng, points = np.random.default_rng(seed), {}
    ease = rng.beta(2, 3, users)
    for method, factor in enumerate(factors):
        for step, (chance, distance) in enumerate([(1, 1), (0.95, 1.5), (0.8, 2), (0.5, 3)]):
            hit = rng.random(users) < chance * ease
            far = factor * distance * rng.exponential(0.05, users)
            points[f"{method}.{step}"] = hit * rng.uniform(0.2, 0.8, users), hit * far
    methods = {str(m): [f"{m}.{step}" for step in range(4)] for m in range(len(factors))}
    return matched_table(measured(points, users), methods)


def test_equal_methods_are_rarely_called_different_and_unequal_ones_are():
    assert sum(simulated(seed, [1] * 4).significant.any() for seed in range(40)) <= 4
    assert sum(simulated(seed, [1, 2]).significant.all() for seed in range(10)) >= 8


def test_a_clear_gap_stays_significant_among_many_pairs():
    assert simulated(0, [10, *[1] * 9]).query("a == '0'").significant.all()


@pytest.mark.parametrize("primitive", ["popularity", "category"])
def test_the_serendipities_of_a_planned_curve_are_those_of_its_lists(primitive):
    split = generated.split()
    features = features_of(Generator(users=1000, items=400).item_table(), split.items)
    expected = primitive if primitive == "category" else generated.lists(primitive, 30)
    context = Context(split, expected, features)
    lists = {"ease": EASE().lists_for(split, 5, 5), "knn": ItemKNN().lists_for(split, 5, 5)}
    scorer = SplitScorer(context, 5, lambda: reference_from("ease", lists["ease"], split, 5))
    for _, curve in with_serendipities(context, scorer.model_curves(lists), SERENDIPITIES):
        assert len(curve.rows) == len(split.users)
        for point in ("own order", "price 0.5"):
            scores = score_lists(context, curve.lists[point], SERENDIPITIES)
            assert set(curve.points[point]) == {"ndcg", "spade", *scores.per_user}
            for metric, values in scores.per_user.items():
                np.testing.assert_allclose(curve.points[point][metric], values[:, -1])


@pytest.fixture(scope="module")
def result():
    knn = {f"knn_{n}": ItemKNN(n) for n in (50, 5, 1)}
    return evaluate(
        **generated.frames(),
        recs={"mine": generated.frame_of(generated.lists("ease", 100)), **knn},
        k=10,
        reference="ease",
        methods={ODD: list(knn)},
        rerank_baselines="mine",
    )


def test_a_methods_further_settings_have_values_and_no_place_in_tables_or_tests(result):
    assert result.metrics.algorithm.nunique() == 4 + 18
    assert {*result.tests.algorithm, *result.tests.other} == {"mine", "knn_50"}
    assert list(result.lift.algorithm) == ["mine", "knn_50"]
    assert not any(name in result.to_latex() + str(result.findings) for name in ("knn_1", "mmr_0"))
    assert not any("mmr_0" in note for note in result.notes)
    assert result.value("mmr_0.9", "diversity") > result.value("mine", "diversity")


def test_every_ordered_pair_of_methods_and_of_models_is_compared(result, tmp_path):
    methods = [ODD, "mmr", "sog", "popularity_penalty"]
    pairs = {(a, b) for own in (methods, ["mine", "knn_50"]) for a in own for b in own if a != b}
    for metric in ("spade", "serendipity", "serendipity_gain", "serendipity_cosine"):
        own = result.matched[result.matched.metric == metric]
        assert sorted(zip(own.a, own.b, strict=True)) == sorted(pairs)
    ratios = result.matched.query("metric == 'spade'").set_index(["a", "b"]).ratio
    assert ratios["mmr", "sog"] == pytest.approx(1 / ratios["sog", "mmr"])
    assert "The methods were compared at the same accuracy" in result.save(tmp_path).read_text()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "matched.csv"), result.matched)
    assert len(json.loads(result.to_json())["matched"]) == len(result.matched)
    assert "after Kotkov" in (tmp_path / "methods.tex").read_text()


def test_a_method_is_one_line_in_the_figure(result):
    axes = result.plot(Figure().subplots())
    names = [text.get_text() for text in axes.get_legend().get_texts()]
    assert "mine" in names and "sog" in names and "knn_50" not in names
    lines = [line for line in axes.lines if line.get_linestyle() == "--"]
    ndcg = [result.value(f"knn_{n}", "ndcg") for n in (50, 5, 1)]
    assert len(lines) == 4 and list(lines[0].get_xdata()) == pytest.approx(sorted(ndcg))


def test_a_built_in_model_is_reranked_from_its_deep_lists(result):
    other = evaluate(
        **generated.frames(),
        recs=generated.recs("popularity"),
        baselines=["ease"],
        rerank_baselines="ease",
        k=10,
        metrics=["serendipity"],
    )
    assert other.value("sog_0.9", "serendipity") == result.value("sog_0.9", "serendipity")
    assert set(other.matched.metric) == {"serendipity"}


def test_methods_are_scored_where_no_user_has_a_plane(tmp_path):
    tables = {"train": build.frame(build.EXAMPLE), "test": build.frame({"new": "b"})}
    result = evaluate(**tables, recs={"a": EASE(), "b": ItemKNN()}, k=1, rerank_baselines="a")
    assert "spade" not in list(result.matched.metric) and result.save(tmp_path).exists()


def test_the_gate_judges_every_setting():
    recs = generated.recs("ease", "itemknn", "random")
    asked = {"methods": {"new": "itemknn,random"}, "gate": "ease", "lift": False}
    assert evaluate(**generated.frames(), recs=recs, k=10, **asked).verdicts["random"] == "fail"


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"methods": ["ease"]}, "must be a dict"),
        ({"methods": {"m": []}}, "one or more names"),
        ({"methods": {"m": ["ease", "eas"]}}, "'eas'"),
        ({"methods": {"ease": ["ease"]}}, "both a method and lists"),
        ({"rerank_baselines": "eas"}, "'eas'"),
        ({"rerank_baselines": True}, "name of the lists"),
        ({"rerank_baselines": "ease", "methods": {"sog": ["ease"]}}, "needs the name 'sog'"),
        ({"rerank_baselines": "ease"}, "top 100"),
    ],
)
def test_bad_methods_are_refused(asked, words):
    with pytest.raises(InputError, match=words):
        evaluate(**generated.frames(), recs=generated.recs("ease"), k=10, lift=False, **asked)


def test_the_paragraph_follows_the_settings_of_the_run(result):
    text = methods_paragraph(result.summary)
    for words in ("200 test users", "top 100 of mine", "3 settings", "model lift", "alpha=1.0"):
        assert words in text
    assert "non-standard" not in text and "over seeds" not in text
    recs, spade = generated.recs("ease", k=5), SpadeOptions(aggregate="sum")
    plain = evaluate(**generated.frames(), recs=recs, k=5, lift=False, spade=spade).summary
    protocol = {"core": 5, "split": "time", "train_share": 0.875, "cutoff": None, "threshold": 4.0}
    text = methods_paragraph(replace(plain, about=replace(plain.about, protocol=protocol)))
    for words in ("top 5 of EASE", "non-standard", "sum of", "5-core", "87.5%", "rating of 4 or"):
        assert words in text
    assert not any(words in text for words in ("reference", "Holm", "MMR"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_paragraph_compiles_and_a_users_name_stays_text(result, tmp_path):
    text = [methods_paragraph(result.summary)]
    assert r"\_a \$x^{ \\input{b} \& 50% \<b\>\*c\*" in markdown_text(*text)
    page = r"\documentclass{article}\begin{document}" + latex_text(*text) + r"\end{document}"
    (tmp_path / "paper.tex").write_text(page)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
