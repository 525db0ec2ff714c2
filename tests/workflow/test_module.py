"""The workflow as a Snakemake module of another, as examples/Snakefile shows it."""

import subprocess

import pandas as pd
import pytest
from support.project import ROOT, TINY, with_commands

MODULE = f"""
onerror:
    print("my own handler")

module spade:
    snakefile: {str(ROOT / "workflow" / "Snakefile")!r}
    config: {TINY | {"algorithms": ["ease"], "reference": "ease"}!r} | config
"""
OWN_RULES = """
use rule * from spade as spade_*

use rule fit from spade as spade_fit with:
    threads: 1

rule keep:
    input: "results/tables/{name}"
    output: "mine/{name}"
    shell: "cp {input} {output}"
"""


@pytest.fixture
def run(tmp_path):
    (long := tmp_path / ("long" * 40)).mkdir()
    environment = with_commands() | {"TMPDIR": str(long)}

    def run(*words, fails=False):
        command = ["python", "-m", "snakemake", "-c2", "--scheduler=greedy", *words]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert bool(done.returncode) == fails, done.stderr[-5000:]
        return done.stdout + done.stderr

    return run


def test_a_users_rule_runs_between_our_split_and_our_scores(run, tmp_path):
    example = ("-s", ROOT / "examples" / "Snakefile")
    run(*example)
    assert len(list(tmp_path.glob("my-lists/demo/seed-*.csv"))) == 2
    metrics = pd.read_csv(tmp_path / "results" / "tables" / "metrics.csv")
    ndcg = metrics.query("metric == 'ndcg' and k == 10").set_index("algorithm").value
    assert ndcg["implicit_als"] > ndcg["popularity"]
    assert "Nothing to be done" in run(*example)
    again = run(*example, "--dry-run", "--forcerun", "train")
    assert ("Reading the lists of implicit_als" in again, "Fitting" in again) == (True, False)


def test_a_users_rule_follows_our_tables_and_their_handler_stays(run, tmp_path):
    (tmp_path / "Snakefile").write_text(MODULE + OWN_RULES)
    names = ["lift.csv", "reference_curve.csv", "checks.csv", "hyperparameters.tex"]
    targets, seen = [f"mine/{name}" for name in names], []
    for l2 in (1000, 5):
        run(*targets, "--config", f"models={{ease: {{l2: {l2}}}}}")
        seen.append([(tmp_path / target).read_text() for target in targets])
        assert seen[-1] == [(tmp_path / "results/tables" / name).read_text() for name in names]
    assert seen[0][0] != seen[1][0]

    output = run(*targets, "--config", "data={tiny: {generator: {}, core: 9999}}", fails=True)
    assert "my own handler" in output
    assert not (tmp_path / "results" / "report.html").exists()


def test_some_of_the_rules_can_be_used_alone(run, tmp_path):
    (tmp_path / "Snakefile").write_text(
        MODULE + "use rule read, filter, split from spade as spade_*"
    )
    run(target := "results/tiny/seed-1/train.parquet")
    assert len(pd.read_parquet(tmp_path / target)) > 0
