"""A change reruns what it touches, and nothing else."""

import json
import os
import re
from contextlib import contextmanager

import pandas as pd
import pytest
from support import official
from support.project import ROOT, TINY, Project

CONFIG = TINY | {"datasets": ["ml-1m"], "algorithms": ["ease", "slim"]}
CONFIG["tuning"] = {"grids": {"ease": None}}
CONFIG["data"] = TINY["data"] | {"ml-1m": {"case_studies": []}}
HERE = "on ml-1m, seed 1"
AFTER_SCORES = {
    "Intervals and tests for ml-1m",
    "Drawing ml-1m",
    "Writing the tables and the report",
}
SLIM_AND_WHAT_FOLLOWS = {
    f"Fitting slim {HERE}",
    f"Scoring the lists {HERE}",
    *AFTER_SCORES,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.with_own_code(tmp_path_factory.mktemp("reruns"), CONFIG)
    official.place(project.folder / "data", official.ml_1m_members())
    project.run()
    return project


@contextmanager
def edited(project, name, change=lambda content: content + b"\n# edited\n", mtime=None):
    path = project.folder / name
    content, status = path.read_bytes(), path.stat()
    path.write_bytes(change(content))
    if mtime:
        os.utime(path, (mtime, mtime))
    yield
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def fits(jobs):
    return {job for job in jobs if job.startswith(("Fitting", "Tuning"))}


def test_touching_a_source_file_reruns_nothing(project):
    with (
        edited(project, "src/spade_eval/models/slim.py", change=bytes),
        edited(project, "data/ml-1m/ratings.dat", change=bytes),
    ):
        assert project.planned() == set()


def test_a_hyperparameter_reruns_its_model(project):
    assert project.planned(models={"slim": {"l1": 0.001}}) == SLIM_AND_WHAT_FOLLOWS


def test_a_new_column_name_for_users_files_reruns_nothing_here(project):
    with edited(project, "src/spade_eval/inputs/columns.py"):
        assert not fits(project.planned())


def test_the_rule_that_the_docs_add_runs_and_follows_its_script(project):
    page = (ROOT / "docs" / "development.md").read_text()
    [rule], [script] = (
        re.findall(rf"```{kind}\n(.*?)```", page, re.S) for kind in ("snakemake", "python")
    )
    (project.folder / "scripts" / "count_items.py").write_text(script)
    target = "results/ml-1m/seed-1/counts.json"
    with edited(project, "workflow/rules/data.smk", lambda text: text + b"\n\n" + rule.encode()):
        project.run(target)
        train = pd.read_parquet(project.results / "ml-1m/seed-1/train.parquet")
        assert json.loads((project.folder / target).read_text()) == train.item.nunique()
        with edited(project, "scripts/count_items.py", mtime=1e9):
            assert "Nothing to be done" not in project.run(target, "--dry-run")


def test_a_models_source_reruns_that_model(project):
    with edited(project, "src/spade_eval/models/slim.py"):
        assert project.planned() == SLIM_AND_WHAT_FOLLOWS


def test_a_metrics_source_refits_nothing(project):
    with (
        edited(project, "src/spade_eval/metrics/novelty.py"),
        edited(project, "src/spade_eval/metrics/sweep.py"),
    ):
        jobs = project.planned()
    assert f"Scoring the lists {HERE}" in jobs
    assert not fits(jobs)


def test_a_figures_code_redraws_only(project):
    with edited(project, "src/spade_eval/report/figures.py"):
        assert project.planned() == {"Drawing ml-1m", "Writing the tables and the report"}


def test_adding_a_seed_keeps_what_is_finished(project):
    assert {job for job in project.planned(seeds=[1, 2]) if "seed 2" not in job} == AFTER_SCORES


def test_adding_a_data_set_keeps_what_is_finished(project):
    jobs = project.planned(datasets=["ml-1m", "tiny"])
    assert "Reading tiny" in jobs
    assert not [job for job in jobs if "ml-1m" in job]


def test_adding_an_algorithm_keeps_what_is_finished(project):
    expected = {job.replace("slim", "als") for job in SLIM_AND_WHAT_FOLLOWS}
    assert project.planned(algorithms=["ease", "slim", "als"]) == expected


def test_an_input_replaced_by_an_older_file_is_read_again(project):
    with edited(
        project, "data/ml-1m/ratings.dat", lambda text: text.replace(b"::5::", b"::1::"), mtime=1e9
    ):
        assert {"Reading ml-1m", f"Fitting ease {HERE}"} <= project.planned()


def test_a_new_model_and_a_new_metric_are_a_file_and_a_line_each(project):
    package = project.folder / "src" / "spade_eval"
    guide = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "plug-ins.md").read_text(), re.S)
    (package / "models" / "rarity.py").write_text((ROOT / "examples" / "rp3beta.py").read_text())
    (package / "metrics" / "long_tail.py").write_text(guide[1])
    model = b'MODELS = {\n    "rarity": "spade_eval.models.rarity:RP3beta",'
    metric = b'MODULES = (\n    "spade_eval.metrics.long_tail",'
    with (
        edited(
            project, "src/spade_eval/models/registry.py", lambda s: s.replace(b"MODELS = {", model)
        ),
        edited(
            project,
            "src/spade_eval/metrics/registry.py",
            lambda s: s.replace(b"MODULES = (", metric),
        ),
    ):
        project.run(algorithms=["rarity"], metrics=["long_tail"], results_dir="extended")
    assert (
        "rarity,long_tail,10,"
        in (project.folder / "extended" / "tables" / "metrics.csv").read_text()
    )


def test_alpha_changes_results_and_their_record_but_refits_nothing(project):
    before = project.table("metrics").set_index("metric").value
    assert "Fitting" not in project.run(spade={"alpha": 9})
    after = project.table("metrics").set_index("metric").value
    assert after["ndcg"].equals(before["ndcg"])
    assert not after["spade"].equals(before["spade"])
    assert (
        "alpha=9"
        in json.loads((project.results / "tables" / "settings.json").read_text())["SPADE options"]
    )
    assert "alpha=9" in (project.results / "report.html").read_text()
