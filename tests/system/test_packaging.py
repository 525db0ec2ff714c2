"""The installed package, in a fresh environment and an empty folder, both with spaces."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from support.project import ENVIRONMENT, ROOT, TINY

pytestmark = pytest.mark.system


def call(*words, cwd=None):
    environment = {
        key: value
        for key, value in ENVIRONMENT.items()
        if key not in ("PYTHONPATH", "NUMBA_CACHE_DIR")
    }
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-5000:]
    return done.stdout + done.stderr


def snapshot(folder):
    """Without the bytecode of other packages, which Python writes as it first needs it."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p: p.stat().st_mtime_ns for p in files if p.suffix != ".pyc" or "spade_eval" in p.parts}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "my env"
    call(sys.executable, "-m", "venv", folder)
    yield folder
    shutil.rmtree(folder)


def install(environment, *words):
    pip = [environment / "bin" / "python", "-m", "pip"]
    call(*pip, "uninstall", "--yes", "spade-eval")
    call(*pip, "install", *words)
    return environment / "bin" / "spade-eval"


def test_what_is_committed_installs_with_its_workflow(environment, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    command = install(environment, "--no-compile", f"git+{ROOT.as_uri()}")
    # Planning reads every rule, script and module that the demo needs.
    assert "Writing the tables and the report" in call(command, "demo", "--dry-run", cwd=tmp_path)


def test_every_command_works_and_the_installation_is_untouched(environment, tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
    command = install(environment, "--compile", next(tmp_path.glob("dist/*.whl")))
    before = snapshot(environment)
    (work := tmp_path / "my work").mkdir()

    call(command, "demo", "--config", "max_k=10", "algorithms=[slim]", cwd=work)
    assert "Demo (generated data)" in (work / "results" / "demo" / "report.html").read_text()

    call(command, "init", cwd=work)
    config = yaml.safe_load((work / "spade-eval.yaml").read_text())
    (work / "spade-eval.yaml").write_text(yaml.safe_dump(config | TINY))
    call(command, "run", "--cores", "2", cwd=work)
    assert set(pd.read_csv(work / "results" / "tables" / "metrics.csv").dataset) == {"tiny"}
    call(command, "run", "--report", "snakemake-report.html", cwd=work)
    assert "curves-spade" in (work / "snakemake-report.html").read_text()

    split = work / "results" / "tiny" / "seed-1"
    files = [
        word
        for part in ("train", "history", "test")
        for word in (f"--{part}", split / f"{part}.parquet")
    ]
    assert "SPADE" in call(
        command,
        "score",
        *files,
        "--recs",
        split / "lists" / "ease.parquet",
        "--out",
        "out",
        cwd=work,
    )
    assert snapshot(environment) == before
