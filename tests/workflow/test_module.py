"""The workflow as a Snakemake module of another, as examples/Snakefile shows it."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
from support.project import ENVIRONMENT, ROOT


def test_a_users_rule_runs_between_our_split_and_our_scores(tmp_path):
    (long := tmp_path / ("long" * 40)).mkdir()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = ENVIRONMENT | {"PATH": path, "TMPDIR": str(long)}

    def run(*words):
        command = [sys.executable, "-m", "snakemake", "-c2", "-s", ROOT / "examples" / "Snakefile"]
        done = subprocess.run(
            [*command, *words], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-5000:]
        return done.stdout + done.stderr

    run()
    assert len(list(tmp_path.glob("my-lists/demo/seed-*.csv"))) == 2
    metrics = pd.read_csv(tmp_path / "results" / "tables" / "metrics.csv")
    ndcg = metrics.query("metric == 'ndcg' and k == 10").set_index("algorithm").value
    assert ndcg["implicit_als"] > ndcg["popularity"]
    assert "Nothing to be done" in run()
    again = run("--dry-run", "--forcerun", "train")
    assert ("Reading the lists of implicit_als" in again, "Fitting" in again) == (True, False)
