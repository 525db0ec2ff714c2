"""The real experiment, on the two data sets that are small enough for CI."""

import pytest
from support.project import Project

from spade_eval.core.objects import read_object

pytestmark = pytest.mark.system


def test_citeulike_and_ml_1m_from_nothing_to_the_report(real_data, tmp_path):
    config = {"datasets": ["citeulike", "ml-1m"], "seeds": [1], "data_dir": str(real_data / "data")}
    project = Project(tmp_path, config)
    project.run()
    at_10 = (
        project.table("metrics")
        .query("k == 10")
        .set_index(["dataset", "algorithm", "metric"])
        .value
    )
    # Where an independent prototype fell, widened by what one split moves a value.
    assert 0.06 < at_10["citeulike", "ease", "spade"] < 0.09
    assert 0.015 < at_10["ml-1m", "ease", "spade"] < 0.024
    assert 0.31 < at_10["ml-1m", "ease", "ndcg"] < 0.36
    assert 1.08 < at_10["ml-1m", "ease", "novelty"] < 1.18
    assert 5.49 < at_10["citeulike", "random", "primitivity"] <= 5.5
    assert "no verdict" not in {
        *project.table("reproduction").verdict,
        *project.table("claims").verdict,
    }
    cases = read_object(project.results / "ml-1m" / "case-studies.zip")[0]
    assert list(cases.label_share) == pytest.approx([6 / 64, 0.116], abs=0.001)
    assert list(cases.popularity) == pytest.approx([0.005, 0.052], abs=0.005)
