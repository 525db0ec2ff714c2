"""Files that change while a run is under way. The model's own code makes each change."""

import pandas as pd
import pytest
from support import official
from support.project import Project, last_lines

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
    script = project.folder / "scripts" / "html_report.py"
    hook = "import os; exec(os.environ.get('WHILE_REPORTING', ''))\n    write_report(job"
    script.write_text(script.read_text().replace("write_report(job", hook))
    project.run()
    return project


def refit(project, meanwhile, target=LISTS, fails=True):
    project.environment = {"MEANWHILE": meanwhile}
    try:
        return project.run(target, "--forcerun", "fit", fails=fails)
    finally:
        project.environment = {}


def appending(name, text):
    return f"with open({name!r}, 'a') as file: file.write({text!r})"


def test_a_table_that_is_saved_during_a_run_is_kept(project):
    table = project.results / "tables" / "table.tex"
    output = refit(project, f"Path({str(table)!r}).write_text('% mine')", "all")
    assert table.read_text() == "% mine"
    assert "changed since: results/tables/table.tex" in output
    table.unlink()


@pytest.mark.parametrize("then", ["", "os.kill(os.getpid(), 9)"])
def test_so_is_each_one_that_is_saved_while_its_own_job_runs(project, then):
    table, text = project.results / "tables" / "table.tex", f"% mine {then}"
    project.environment = {"WHILE_REPORTING": f"{appending(str(table), text)}\n{then}"}
    project.run("results/tables/table.tex", "all", "--retries", "1", fails=True)
    project.environment = {}
    assert table.read_text() == 2 * text
    table.unlink()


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
    scores = "results/shop/seed-1/scores/mine.parquet"
    refit(project, edits, scores, fails=False)
    assert "Reading shop" in project.planned(scores)
    for path, source in zip(paths, sources, strict=True):
        path.write_text(source)
    jobs = project.planned(scores)
    assert ("Reading shop" in jobs, "Scoring the lists on shop, seed 1" in jobs) == (False, True)


def test_a_job_that_is_killed_gets_a_cause(project):
    assert "perhaps for lack of memory" in last_lines(refit(project, "os.kill(os.getpid(), 9)"))


def test_the_report_names_the_versions_that_fitted_the_lists(project, tmp_path):
    older = "import spade_eval.records.provenance as p; p.version = lambda name: '0.0.7'"
    project.environment = {"MEANWHILE": older}
    project.run(LISTS, "--forcerun", "fit")
    project.environment = {}
    project.run()
    page = (project.results / "report.html").read_text()
    assert f"0.0.7 (lists of mine), {pd.__version__}" in page


def test_the_next_run_reads_an_input_that_changed_meanwhile(project):
    refit(project, appending("ratings.csv", "1,2,3,4\n"), fails=False)
    assert "Reading shop" in project.planned()
