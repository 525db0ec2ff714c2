"""How `spade-eval run` starts Snakemake."""

import subprocess
import sys

import yaml
from support.project import ENVIRONMENT, TINY, Project, ending


def test_another_folders_config_is_read_even_without_a_home_to_write_to(tmp_path):
    (tmp_path / "proj").mkdir()
    (tmp_path / "proj" / "spade-eval.yaml").write_text(yaml.safe_dump(TINY))
    (tmp_path / "home").write_text("a file, in which not even root can make a folder")
    environment = ENVIRONMENT | {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": ""}
    command = [sys.executable, "-m", "spade_eval", "run", "splits", "-d", "proj"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "proj" / "results" / "tiny" / "seed-1" / "train.parquet").exists()


def test_a_failure_that_no_job_explains_is_shown_in_snakemakes_words(tmp_path):
    done = Project(tmp_path, TINY).launch("no-such-target")
    assert done.returncode == 1
    assert "No rule to produce no-such-target" in done.stderr


def test_the_gate_gives_the_exit_status_even_when_nothing_runs(tmp_path):
    gate = {"gate": "ease", "gate_on": ["ndcg"], "lift": False}
    gate["models"] = {"mine": {"model": "random"}}
    project = Project(tmp_path, TINY | gate | {"algorithms": ["ease", "mine"]})
    first, second = project.launch(), project.launch()
    assert (first.returncode, second.returncode) == (3, 3), first.stderr
    assert "Nothing to be done" in second.stderr
    assert second.stderr.endswith(ending(project.results))
    assert project.launch("splits").returncode == 0


def test_several_files_can_be_targets_in_a_new_folder(tmp_path):
    targets = [f"results/tiny/seed-1/lists/{name}.parquet" for name in TINY["algorithms"]]
    jobs = Project(tmp_path, TINY).planned(*targets)
    assert {"Fitting ease on tiny, seed 1", "Fitting popularity on tiny, seed 1"} <= jobs
