import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.project import TINY, Project

from spade_eval.core.objects import read_object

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
        "Re-rankers of ease",
        "By the model lift",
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
    choice, curve = (
        "results/tiny/seed-1/tuning/ease.json",
        "results/tiny/seed-1/studies/tradeoff.zip",
    )
    other.run(choice, curve)
    assert (other.folder / choice).read_text() == (project.folder / choice).read_text()
    assert read_object(other.folder / curve).chosen == read_object(project.folder / curve).chosen


def test_a_copy_measures_the_trade_off_again_for_the_tuned_model(project, tmp_path):
    shutil.copytree(project.results, tmp_path / "results")
    copy = Project(tmp_path, CONFIG)
    copy.run(tradeoff={"model": "ease_tuned"})
    shutil.rmtree(tmp_path / ".snakemake")
    assert "Re-ranking on tiny, seed 1" in copy.planned()


def test_every_file_of_a_run_was_looked_for_before_it(project):
    files = filter(Path.is_file, project.results.rglob("*"))
    written = [path.relative_to(project.folder) for path in files if "_records" not in path.parts]
    for path in written:
        (project.folder / path).write_text("a user's own")
    output = project.run("--dry-run", fails=True)
    assert [path for path in written if str(path) not in output] == []
