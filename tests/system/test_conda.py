import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.config import shipped
from support.environments import files_of, scripts_by_environment
from support.project import ROOT, Project, printed_tables

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(not shutil.which("conda"), reason="needs conda"),
]
DEMO = shipped("demo") | {"results_dir": "results", "max_k": 10}
IMPORT_ALL = """
import importlib, runpy, sys
sys.path[:0] = [sys.argv[1] + "/src", sys.argv[1] + "/scripts"]
for name in sys.argv[2:]:
    runpy.run_path(name) if name.endswith(".py") else importlib.import_module(name)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("conda"), DEMO, python=sys.executable)
    project.run("--sdm", "conda")
    # The demo downloads nothing, so that environment is built on its own, without running a job.
    project.run("fetch", "--sdm", "conda", "--conda-create-envs-only", datasets=["ml-1m"])
    return project


def test_the_demo_gives_the_same_tables_with_and_without_conda(project, tmp_path):
    plain = Project(tmp_path, DEMO)
    plain.run()
    assert printed_tables(project.results) == printed_tables(plain.results)
    assert "3.12.15" in (project.results / "report.html").read_text()


@pytest.mark.parametrize(("name", "scripts"), scripts_by_environment().items())
def test_each_environment_imports_its_rules_without_the_hosts_packages(project, name, scripts):
    wanted = (ROOT / "envs" / f"{name}.yaml").read_text()
    [built] = [
        path
        for path in project.folder.glob(".snakemake/conda/*.yaml")
        if path.read_text() == wanted
    ]
    files = {path for script in scripts for path in files_of(script)}
    names = [
        ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
        if path.is_relative_to(ROOT / "src")
        else path
        for path in files
    ]
    python = Path(built.with_suffix(""), "bin", "python")
    done = subprocess.run(
        [python, "-I", "-B", "-c", IMPORT_ALL, ROOT, *names], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
