"""Many models and groups, with long names and other scripts; and Matplotlib left as it was."""

from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager
from support import crowd
from support.figures import captured, legend

from spade_eval import evaluate
from spade_eval.report.document import Opening, Section, Table, cells
from spade_eval.report.figures import draw_segments
from spade_eval.report.html import page
from spade_eval.report.labels import EAST_ASIAN_FONTS, labels
from spade_eval.report.style import FIXED, panels, picture, styles_of
from spade_eval.report.vector_formats import inline


@pytest.fixture(scope="module")
def summary():
    return evaluate(**crowd.given(), k=10, metrics=["spade", "ndcg"], lift=False).summary


def draw(path, names):
    with panels(path, "Title", 2, styles := styles_of(names)) as grid:
        for place, style in enumerate(styles.values()):
            grid[place % 2].plot([0, place], **style)
    return picture(path, "Caption")


@pytest.mark.parametrize("built_in", [[], ["ease", "random"], list(FIXED)])
def test_no_two_models_share_a_colour_nor_the_first_twelve_a_marker(built_in):
    styles = list(styles_of([*built_in, *map(str, range(100))]).values())
    assert len({style["color"].lower() for style in styles}) == len(styles)
    assert len({style["marker"] for style in styles[:12]}) == 12


@given(st.lists(st.text("ab 千عन", max_size=3), unique=True), st.sampled_from(["", "x" * 200]))
def test_different_names_get_different_labels(middles, padding):
    found = labels([padding + middle + padding for middle in middles], "model", 20)
    assert len({one.text for one in found}) == len({one.drawn for one in found}) == len(middles)


def test_the_legend_has_every_name_whole(tmp_path):
    names = [*crowd.MODELS, "bell\x07\uffff"]
    found = inline(draw(tmp_path / "f", names).svg)
    assert [name for name, _ in found.legend] == [*crowd.MODELS, "bell \ufffd"]
    assert len({symbol for _, symbol in found.legend}) == len(names)
    assert len(found.panels) == 2
    with captured() as figures:
        draw(tmp_path / "f", crowd.MODELS)
    assert crowd.MODELS[-1] in [name.replace("\n", "") for name in legend(figures["f"])]


def test_files_draw_what_an_installed_font_has_and_number_the_rest(tmp_path):
    installed = {font.name for font in font_manager.fontManager.ttflist}
    with captured() as figures:
        draw(tmp_path / "f", ["नया मॉडल", "深度兴趣网络"])
    chinese = "深度兴趣网络" if installed & set(EAST_ASIAN_FONTS) else "model 2"
    assert [name.strip() for name in legend(figures["f"])] == ["model 1", chinese]


def test_a_crowd_of_groups_is_a_grid_of_their_values(summary, tmp_path):
    with captured() as figures:
        draw_segments(tmp_path / "segments", summary)
    axes, spade = figures["segments"].axes[0], summary.segments.query("metric == 'spade'")
    expected = spade.pivot(index="group", columns="algorithm", values="value")
    groups = list(summary.segments.group.unique())
    np.testing.assert_allclose(axes.collections[0].get_array(), expected.loc[groups, crowd.MODELS])
    figures["segments"].draw_without_rendering()
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == 40
    assert all(box.count_overlaps([*boxes, axes.bbox]) == 1 for box in boxes)


def test_each_panel_has_every_group_as_real_text(summary, tmp_path):
    for panel in inline(draw_segments(tmp_path / "segments", summary).svg).panels:
        text = " ".join(ElementTree.fromstring(panel).itertext())
        assert [group for group in crowd.GROUPS if group not in text] == []


def test_a_page_escapes_names_and_keeps_arabic_from_moving_numbers(tmp_path):
    section = Section("S", [draw(tmp_path / "f", crowd.MODELS)])
    text = page("T", [section], opening=Opening(findings=["نموذج جديد (0.5) & <i>"]))
    assert "<img" not in text and "&lt;img src=x&gt;" in text
    assert "<bdi>نموذج جديد</bdi> (0.5) &amp; &lt;i&gt;" in text


def test_a_wide_table_is_split_and_keeps_its_names():
    table = Table("C", list("abcdefghijk"), [cells(*range(11))], text_columns=2)
    assert table.column_sets() == [[0, 1, 2, 3, 4, 5, 6], [0, 1, 7, 8, 9, 10]]
    assert Table("C", ["a"], []).column_sets() == [[0]]


def test_threads_and_the_users_settings_leave_each_other_alone(tmp_path):
    draw(tmp_path / "plain" / "in" / "f", ["a"])
    with matplotlib.rc_context({"font.size": 20, "savefig.bbox": "tight", "text.color": "w"}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: draw(tmp_path / str(n) / "in" / "f", ["a"]), range(6)))
        assert matplotlib.rcParams.copy() == before
    for kind in ("png", "pdf"):
        assert len({path.read_bytes() for path in tmp_path.glob(f"*/in/f.{kind}")}) == 1
