"""What each figure plots: the data of its lines, points and bars."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from support import build, generated
from support.figures import captured, legend, marked, segments
from support.results import comparison, noisy_scores

from spade_eval import SpadeOptions, evaluate
from spade_eval.analysis.explain import explain_user
from spade_eval.core.lists import Lists
from spade_eval.models.registry import RERANKED
from spade_eval.models.userknn import UserKNN
from spade_eval.report.figures import draw_figures
from spade_eval.report.plane_figure import draw_plane
from spade_eval.studies.audit.measure import Audit
from spade_eval.studies.audit.section import audit_section
from spade_eval.studies.sensitivity.measure import COLUMNS
from spade_eval.studies.sensitivity.section import sensitivity_section
from spade_eval.studies.tradeoff.measure import Tradeoff
from spade_eval.studies.tradeoff.section import tradeoff_section
from spade_eval.studies.tuning.section import tuning_section

MARKERS = {"ease": "o", "popularity": "D"}
LABELS = {"d": "Data"}


def close(found, expected):
    np.testing.assert_allclose(np.array(found, float), expected, atol=1e-9)


@pytest.fixture(scope="module")
def result():
    given = generated.frames() | {"recs": generated.recs(*MARKERS), "groups": generated.halves()}
    return evaluate(**given, k=10, table_k=5)


@pytest.fixture(scope="module")
def drawn(result, tmp_path_factory):
    with captured() as figures:
        draw_figures(tmp_path_factory.mktemp("figures"), result.summary)
    return figures


def test_each_curve_is_its_metric_against_k_within_its_band(result, drawn):
    names = {info.title: name for name, info in result.summary.comparison.info.items()}
    panels = [axes for name, one in drawn.items() if "curves" in name for axes in one.axes]
    shown = {names[axes.get_title()] for axes in panels}
    assert shown >= set(result.metrics.metric) - {"spade_unseen_share"}
    assert list(legend(drawn["curves-spade"]).values()) == list(MARKERS.values())
    for axes in panels:
        own = result.metrics[result.metrics.metric == names[axes.get_title()]]
        [bands] = axes.collections
        for (algorithm, marker), band in zip(MARKERS.items(), bands.get_paths(), strict=True):
            rows = own[own.algorithm == algorithm]
            close(marked(axes, marker), rows[["k", "value"]])
            edges = set(band.vertices[:, 1])
            assert edges == {*rows.ci_low.dropna(), *rows.ci_high.dropna()}


def test_the_scatter_plots_hold_values_and_intervals_at_the_tables_k(result, drawn):
    pairs = [("ndcg", "spade"), ("hit_rate", "hit_distance")]
    for axes, metrics in zip(drawn["ndcg-vs-spade"].axes, pairs, strict=True):
        for algorithm, marker in MARKERS.items():
            x, y = (result.summary.comparison.estimate(algorithm, m, 5) for m in metrics)
            close(marked(axes, marker), [[x.value, y.value]])
            assert [[x.low, y.value], [x.high, y.value]] in segments(axes)
            assert [[x.value, y.low], [x.value, y.high]] in segments(axes)


def test_the_breakdown_figure_holds_the_breakdown(result, drawn):
    table, panels = result.summary.breakdown, iter(drawn["groups"].axes)
    for by in ("activity", "popularity"):
        for metric in ("spade", "hit_rate", "hit_distance"):
            rows = table[(table.by == by) & (table.algorithm == "ease")]
            groups, values = zip(*marked(next(panels), "o"), strict=True)
            assert list(groups) == list(rows.group)
            close(values, rows[metric])


def test_the_lift_figure_holds_the_curve_and_every_model(result, drawn):
    [axes], lift = drawn["lift"].axes, result.lift.set_index("algorithm")
    assert result.summary.curve[["ndcg", "reference_spade"]].to_numpy().tolist() in segments(axes)
    for algorithm, marker in MARKERS.items():
        # The checks' own Popularity is drawn too, as the lists of that name are a user's.
        rows = [algorithm] * (1 + (algorithm == "popularity"))
        close(marked(axes, marker), lift.loc[rows, ["ndcg", "spade"]])
    random = result.summary.checks.baselines.query("algorithm == 'random'").set_index("metric")
    close(marked(axes, "v"), [random.value[["ndcg", "spade"]]])
    assert legend(drawn["lift"]).items() >= {"EASE": "o", "Random (for comparison)": "v"}.items()


def test_the_lift_figure_holds_each_models_curve_and_the_rise_to_it():
    result = evaluate(**generated.frames(), recs={"m": UserKNN()}, k=3, metrics=["spade"])
    lines = segments(result.plot(Figure().subplots()))
    assert result.summary.model_curves[["ndcg", "curve_spade"]].to_numpy().tolist() in lines
    [(x, y)], [gain] = result.lift[["ndcg", "spade"]].to_numpy(), result.model_lift.reranking_gain
    assert any(np.allclose(line, [[x, y], [x, gain * y]]) for line in lines if len(line) == 2)


def test_the_segments_figure_holds_each_groups_value_and_interval(result, drawn):
    metrics = ("spade", "spade_lift", "ndcg", "hit_rate", "serendipity")
    for axes, metric in zip(drawn["segments"].axes, metrics, strict=True):
        rows = result.segments.query(f"metric == '{metric}' and algorithm == 'ease'")
        assert [text.get_text() for text in axes.texts] == list(rows.group)
        values, places = zip(*marked(axes, "o"), strict=True)
        close(values, rows.value)
        assert list(places) == pytest.approx([t.get_position()[1] for t in axes.texts], abs=0.1)
        bars = axes.collections[0].get_segments()
        close([bar[:, 0] for bar in bars], rows[["ci_low", "ci_high"]])


def test_no_number_in_the_plane_covers_a_point(result, drawn):
    axes, points = drawn["plane"].axes[0], result.summary.plane.points
    drawn["plane"].draw_without_rendering()
    spots = axes.transData.transform(points[["popularity", "similarity"]].to_numpy())
    assert len(axes.texts) == points.marked.sum() > 0
    for text in axes.texts:
        assert Text.get_window_extent(text).count_contains(spots) == 0


def test_the_plane_joins_each_hit_to_the_front(tmp_path):
    split = build.split(build.EXAMPLE, {"v": "e"}, {"v": "bcf"})
    plane = explain_user(split, "v", {"m": Lists(np.array([[0, 2, 1]]))}, SpadeOptions())
    with captured() as figures:
        draw_plane(tmp_path / "plane", plane, "Data")
    axes = figures["plane"].axes[0]
    at = plane.points.set_index("item")[["popularity", "similarity"]]
    close(marked(axes, "."), at)
    close(marked(axes, "*"), at.loc[["c", "b"]])
    close(marked(axes, "D"), at.loc[["f"]])
    close([np.hypot(*np.subtract(*ends)) for ends in segments(axes)], [1 / 2, 1 / 3])
    assert all(tuple(ends[1]) in marked(axes, "o") for ends in segments(axes))


@pytest.mark.parametrize("weight", [0.5, 0.9])
def test_the_caption_calls_a_line_the_distance_only_where_it_is(tmp_path, weight):
    split = build.split(build.EXAMPLE, {"v": "e"}, {"v": "bcf"})
    plane = explain_user(
        split, "v", {"m": Lists(np.array([[0, 2, 1]]))}, SpadeOptions(weight=weight)
    )
    with captured() as figures:
        caption = draw_plane(tmp_path / "plane", plane, "Data").caption
    lengths = [np.hypot(*np.subtract(*ends)) for ends in segments(figures["plane"].axes[0])]
    is_true = np.allclose(sorted(lengths), sorted(plane.points.distance[plane.points.marked]))
    assert ("the length of that line is its distance" in caption) == is_true == (weight == 0.5)


def test_the_sensitivity_figures_hold_means_over_seeds(tmp_path):
    rows = [
        ("alpha", setting, setting == "1", name, "spade", value + seed, seed)
        for seed in (0, 1)
        for setting, values in {"0": (1, 2), "1": (4, 3)}.items()
        for name, value in zip(MARKERS, values, strict=True)
    ]
    varied = pd.DataFrame(rows, columns=[*COLUMNS, "seed"]).assign(dataset="d")
    pairs = {"measure": ["spade", "spade", "x", "x"], "other": ["spade", "x", "spade", "x"]}
    agreement = pd.concat(
        pd.DataFrame(pairs).assign(dataset="d", model_tau=[1, t, t, 1], list_rho=[1, -t, -t, 1])
        for t in (0.2, 0.4)
    )
    with captured() as figures:
        sensitivity_section(tmp_path, LABELS, varied, agreement, 10)
    assert marked(figures["d-factors"].axes[0], "o") == [("0", 1.5), ("1", 4.5)]
    assert marked(figures["d-factors"].axes[1], "D") == [("0", 3), ("1", 4)]
    for axes, value in zip(figures["d-agreement"].axes, (0.3, -0.3), strict=True):
        close(axes.images[0].get_array(), [[1, value], [value, 1]])


def test_the_tuning_figure_joins_each_model_to_its_tuned_self(tmp_path):
    spade = {"ease": 0.1, "ease_tuned": 0.2, "popularity": 0.05, "random": 0.01}
    ndcg = {"ease": 0.3, "ease_tuned": 0.4, "popularity": 0.15, "random": 0.02}
    compared = comparison({"spade": spade, "ndcg": ndcg, "hit_rate": ndcg})
    grid = [{"hyperparameters": {"l2": l2}} for l2 in (1, 2, 3)]
    records = {"d": {"ease": [{"chosen": grid[2], "tried": [{"model": one} for one in grid]}]}}
    with captured() as figures:
        tuning_section(tmp_path, LABELS, {"d": compared}, records, {"ease": "ease_tuned"}, 10)
    close(marked(figures["d"].axes[0], "o"), [[0.3, 0.1], [0.3, 0.1], [0.4, 0.2]])
    close(marked(figures["d"].axes[0], "D"), [[0.15, 0.05]])
    [filled] = [line for line in figures["d"].axes[0].lines if line.get_fillstyle() != "none"]
    close(filled.get_xydata()[filled.get_markevery()], [[0.4, 0.2]])


def test_the_audits_bars_are_hatched_where_a_metric_is_fooled(tmp_path):
    spade, ndcg = {"ease": 0.1, "far": 0.2}, {"ease": 0.3, "far": 0.1}
    scores = noisy_scores({"spade": spade, "spade_sum": spade, "ndcg": ndcg, "hit_rate": ndcg}, k=1)
    with captured() as figures:
        audit_section(tmp_path, LABELS, {"d": [Audit(scores, {}, None, {})]}, [scores], 10)
    for axes, values in zip(figures["d"].axes, (spade, spade, ndcg, ndcg), strict=True):
        close([bar.get_width() for bar in axes.patches], list(values.values()))
        assert [bool(bar.get_hatch()) for bar in axes.patches] == [False, values is spade]


def test_the_tradeoff_figure_has_a_line_for_each_reranker(tmp_path):
    spade, ndcg = {"0": 0.1, "1": 0.2, "chosen": 0.15}, {"0": 0.4, "1": 0.3, "chosen": 0.35}
    scores = noisy_scores({"spade": spade, "ndcg": ndcg, "hit_rate": ndcg}, k=1)
    baselines = {name: scores["chosen"] for own in RERANKED.values() for name in own}
    with captured() as figures:
        tradeoff_section(tmp_path, LABELS, {"d": [Tradeoff(scores, 1, baselines)]}, "ease", 10)
    [axes] = figures["d"].axes
    ours, *published = (line.get_xydata() for line in axes.lines)
    close(ours, [[0.4, 0.1], [0.3, 0.2]])
    close(published, 3 * [[[0.4, 0.1], *6 * [[0.35, 0.15]]]])
