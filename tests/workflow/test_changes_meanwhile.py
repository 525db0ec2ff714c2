"""Files that change while a run is under way. The model's own code makes each change."""

import pandas as pd
import pytest
from support import official
from support.project import Project

LAB = """
import os
from pathlib import Path

from spade_eval.models.popularity import Popularity

exec(os.environ.get("MEANWHILE", ""))
"""
CONFIG = {
    "data": {"shop": {"path": "ratings.csv"}},
    "models": {"mine": {"model": "lab:Popularity"}},
    "algorithms": ["mine"],
    "primitive": "mine",
    "reference": "mine",
    "seeds": [1],
    "max_k": 10,
    "metrics": ["spade"],
}
LISTS = "results/shop/seed-1/lists/mine.parquet"
MODEL = "src/spade_eval/models/popularity.py"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.with_own_code(tmp_path_factory.mktemp("meanwhile"), CONFIG)
    official.LOG.to_csv(project.folder / "ratings.csv", index=False)
    (project.folder / "lab.py").write_text(LAB)
    project.run()
    return project


def refit(project, meanwhile, target=LISTS):
    """The output of a run that fails, as it must."""
    project.environment = {"MEANWHILE": meanwhile}
    try:
        return project.run(target, "--forcerun", "fit", fails=True)
    finally:
        project.environment = {}


def appending(name, text):
    return f"with open({name!r}, 'a') as file: file.write({text!r})"


def test_an_edited_table_is_kept(project):
    table = project.results / "tables" / "table.tex"
    before = table.read_text()
    output = refit(project, appending(str(table), "% mine"), "all")
    assert table.read_text() == before + "% mine"
    assert "changed since: results/tables/table.tex" in output.splitlines()[-3]
    table.write_text(before)


def test_code_that_changes_and_is_restored_within_a_job_gives_no_result(project):
    there_and_back = f"p = Path({MODEL!r}); t = p.read_text(); p.write_text(''); p.write_text(t)"
    assert "popularity.py changed while the job ran" in refit(project, there_and_back)
    assert not (project.folder / LISTS).exists()


def test_a_record_describes_the_code_that_ran(project):
    """The reader's job has run when its code changes, and the scores' job has not."""
    paths = [
        project.folder / "src/spade_eval" / n
        for n in ("datasets/formats/log.py", "metrics/spade.py")
    ]
    sources = [path.read_text() for path in paths]
    edits = "\n".join(appending(str(path), "# another branch") for path in paths)
    output = refit(project, edits, "results/shop/seed-1/scores/mine.parquet")
    assert "changed during the run: the code in" in output.splitlines()[-1]
    for path, source in zip(paths, sources, strict=True):
        path.write_text(source)
    assert project.reasons("results/shop/seed-1/scores/mine.parquet") == {
        "the code in metrics/spade.py"
    }


def test_a_job_that_is_killed_gets_a_cause(project):
    assert (
        "perhaps for lack of memory" in refit(project, "os.kill(os.getpid(), 9)").splitlines()[-3]
    )


def test_the_report_names_the_versions_that_fitted_the_lists(project, tmp_path):
    older = "import spade_eval.records.provenance as p; p.version = lambda name: '0.0.7'"
    project.environment = {"MEANWHILE": older}
    project.run(LISTS, "--forcerun", "fit")
    project.environment = {}
    project.run()
    page = (project.results / "report.html").read_text()
    assert f"0.0.7 (lists of mine), {pd.__version__}" in page


def test_a_run_whose_input_changed_does_not_succeed(project):
    output = refit(project, appending("ratings.csv", "1,2,3,4\n"))
    assert "changed during the run: the file ratings.csv" in output.splitlines()[-1]
