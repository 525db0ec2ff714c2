"""A user's own model and metric, as docs/plug-ins.md shows them."""

import json
import re
import shutil

import pandas as pd
import pytest
import yaml
from support import official
from support.project import ROOT, TINY, Project, last_lines

from spade_eval.workflow.algorithms import plugin_files
from spade_eval.workflow.config import load_config

PAGE = (ROOT / "docs" / "plug-ins.md").read_text()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    config = dict(TINY)
    for block in re.findall(r"```yaml\n(.*?)```", PAGE, re.S):
        config |= yaml.safe_load(block)
    config["algorithms"] += ["far", "bestsellers"]
    config["models"] |= {"bestsellers": {"model": "lab:Bestsellers"}}
    project = Project(tmp_path_factory.mktemp("plugins"), config)
    shutil.copy(ROOT / "examples" / "rp3beta.py", project.folder)
    ranker, metric = re.findall(r"```python\n(.*?)```", PAGE, re.S)[:2]
    (project.folder / "lab.py").write_text(ranker)
    (project.folder / "measures.py").write_text(metric)
    project.run()
    return project


def test_they_are_fitted_tuned_reranked_and_scored(project):
    values = project.table("metrics").query("k == 10").set_index(["algorithm", "metric"]).value
    assert values["far", "spade"] > values["rp3beta", "spade"]
    assert values["rp3beta", "long_tail"] > values["popularity", "long_tail"]
    seed = project.results / "tiny" / "seed-1"
    ours, theirs = (
        pd.read_parquet(seed / f"lists/{n}.parquet") for n in ("popularity", "bestsellers")
    )
    pd.testing.assert_frame_equal(ours.drop(columns="score"), theirs)
    tried = json.loads((seed / "tuning" / "rp3beta.json").read_text())["tried"]
    assert len({entry["ndcg"] for entry in tried}) == len(tried) > 2


def changed(project, name, change):
    path = project.folder / name
    source = path.read_text()
    path.write_text(change(source))
    try:
        return project.planned() if "1 / 0" not in path.read_text() else project.run(fails=True)
    finally:
        path.write_text(source)


def test_a_changed_file_reruns_its_own_work_alone(project):
    for name, fitted in (("lab.py", {"bestsellers"}), ("measures.py", set())):
        jobs = changed(project, name, lambda source: source + "\n# edited\n")
        assert {job.split()[1] for job in jobs if job.startswith(("Fitting", "Tuning"))} == fitted
        assert "Scoring the lists on tiny, seed 1" in jobs


def test_a_mistake_is_named_in_the_last_lines(project):
    output = changed(project, "lab.py", lambda s: s.replace("self.order =", "self.order = 1 / 0,"))
    assert re.search(r"lab\.py, line \d+, in learn: ZeroDivisionError", last_lines(output))


def test_a_model_follows_its_weights_and_a_helper_in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"conf/lab.py": b"import helper", "helper.py": b"", "w.txt": b"", "other/w.bin": b""}
    official.place(tmp_path, files)
    given = {
        "models": {"mine": {"model": "lab:Mine", "weights": "w.txt", "home": ".", "kind": "x"}},
        "tuning": {"grids": {"mine": {"weights": ["other"]}}},
    }
    config = load_config(given, [tmp_path / "conf" / "mine.yaml"])
    assert sorted(plugin_files(config, "mine_tuned")) == sorted(files)
