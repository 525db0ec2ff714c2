import json
import shutil

import pandas as pd
import pytest
from support.project import TINY, Project

pytestmark = pytest.mark.system
STUDIES = ("sensitivity", "audit", "tradeoff", "tuning")
CONFIG = TINY | {
    "metrics": None,
    "sensitivity": {"sample_shares": [0.5], "primitives": ["category"]},
    "tuning": {"grids": {"slim": None, "itemknn": None}},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("studies"), CONFIG)
    project.run(*STUDIES)
    return project


def test_each_study_adds_a_section_that_stays(project):
    report = (project.results / "report.html").read_text()
    for finding in (
        "Sensitivity on tiny (generated data)",
        "Audit on",
        "planted",
        "Re-ranking ease",
        "on claim 1",
    ):
        assert finding in report
    assert project.planned() == set()


def test_studies_agree_with_the_main_table_where_they_overlap(project):
    spade = (
        project.table("metrics")
        .query("algorithm == 'ease' and metric == 'spade' and k == 10")
        .value.item()
    )
    tables = {
        name: pd.read_csv(
            project.results / "studies" / name / f"{name}.csv", dtype={"strength": str}
        )
        for name in STUDIES
    }
    assert tables["sensitivity"].query("factor == 'alpha' and setting == '1'").ease.item() == spade
    assert tables["tradeoff"].query("strength == '0' and metric == 'spade'").value.item() == spade
    for name in ("audit", "tuning"):
        assert tables[name].query("algorithm == 'ease' and metric == 'spade'").value.item() == spade


def test_changing_the_test_items_changes_no_choice(project, tmp_path):
    original = project.results / "tiny" / "seed-1"
    for part in ("train", "history"):
        shutil.copy(original / f"{part}.parquet", tmp_path)
    # Swapping the two gives every test user other test items.
    data = {
        "train": "train.parquet",
        "history": str(original / "test.parquet"),
        "test": "history.parquet",
    }
    other = Project(tmp_path, CONFIG | {"data": {"tiny": data}})
    other.run("results/tiny/seed-1/tuning/ease.json", "results/tiny/seed-1/studies/tradeoff")
    for name in ("tuning/ease.json", "studies/tradeoff/about.json"):
        assert json.loads((other.results / "tiny" / "seed-1" / name).read_text()) == json.loads(
            (original / name).read_text()
        )
