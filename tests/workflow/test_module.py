"""The workflow as a Snakemake module of another, as docs/workflow.md shows it."""

import re
import subprocess
import sys

import pandas as pd
import yaml
from support.project import ROOT, TINY


def test_another_workflow_builds_on_ours(tmp_path):
    page = (ROOT / "docs" / "workflow.md").read_text()
    [snakefile] = re.findall(r"```snakemake\n(.*?)```", page, re.S)
    (tmp_path / "Snakefile").write_text(snakefile)
    (tmp_path / "spade-eval").symlink_to(ROOT)
    config = {"theirs": 1, "spade": TINY | {"results_dir": "results/spade"}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "--force-use-threads"]
    for expected in ("Fitting ease", "Nothing to be done"):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-5000:]
        assert expected in done.stdout + done.stderr
    assert set(pd.read_csv(tmp_path / "results" / "serendipity.csv").dataset) == {"tiny"}
