"""Run these with `make test-slurm`, which starts a cluster of their own."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from support import official
from support.config import shipped
from support.project import ROOT, Project, last_lines, printed_tables

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif("SPADE_EVAL_TEST_CLUSTER" not in os.environ, reason="needs with-slurm.sh"),
]
DEMO = shipped("demo") | {"results_dir": "results", "max_k": 10, "algorithms": ["ease", "random"]}
ON_SLURM = (
    *re.search(r"^snakemake (--profile \S+)", (ROOT / "docs" / "workflow.md").read_text(), re.M)[
        1
    ].split(),
    # The test cluster keeps no accounts, and its jobs take seconds.
    *("--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "3", "--seconds-between-status-checks", "2"),
)


def on_cluster(folder, config):
    return replace(Project.with_own_code(folder, config), python=sys.executable)


def submitted():
    """The rule and the memory of each job so far."""
    command = ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%k %m"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [re.fullmatch(r"rule_(\w+?)(?:_wildcards\S*)? (\d+)M", line).groups() for line in lines]


def test_the_demo_in_shards_gives_the_same_tables(tmp_path):
    local, cluster = Project(tmp_path / "local", DEMO), on_cluster(tmp_path / "cluster", DEMO)
    local.run()
    cluster.run(*ON_SLURM, shards=2)
    assert printed_tables(cluster.results) == printed_tables(local.results)
    rules = {rule for rule, _ in submitted()}
    assert {"read", "split", "fit", "geometry_shard", "score_shard", "score_one", "score"} <= rules
    assert not {"figures", "html_report"} & rules


def test_a_failing_job_is_retried_with_more_memory_and_ends_the_run_with_its_log_named(tmp_path):
    official.place(tmp_path / "data" / "ml-1m", {"ratings.dat": b"1::2::3::4\nbroken\n"})
    before = len(submitted())
    output = on_cluster(tmp_path, {"datasets": ["ml-1m"], "seeds": [1]}).run(
        "splits", *ON_SLURM, fails=True
    )
    assert "ratings.dat, line 2" in last_lines(output)
    assert "results/logs/ml-1m/read.log" in last_lines(output)
    assert submitted()[before:] == [("read", "1000"), ("read", "2000"), ("read", "3000")]
