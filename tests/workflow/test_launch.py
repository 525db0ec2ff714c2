"""How `spade-eval run` starts Snakemake."""

import subprocess
import sys

import pytest
import yaml
from support.project import ENVIRONMENT, TINY

from spade_eval.cli import launch
from spade_eval.cli.main import main


def test_another_folders_config_is_read_even_without_a_home_to_write_to(tmp_path):
    (tmp_path / "proj").mkdir()
    (tmp_path / "proj" / "spade-eval.yaml").write_text(yaml.safe_dump(TINY))
    (tmp_path / "home").write_text("a file, in which not even root can make a folder")
    environment = ENVIRONMENT | {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": ""}
    command = [sys.executable, "-m", "spade_eval", "run", "splits", "-d", "proj"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "proj" / "results" / "tiny" / "seed-1" / "train.parquet").exists()


def test_on_windows_the_exit_status_is_snakemakes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(launch.COMPACT, "1")
    monkeypatch.setattr(launch, "snakemake_command", lambda *_: [sys.executable, "-c", "exit(7)"])
    monkeypatch.setattr(launch, "IS_WINDOWS", True)
    with pytest.raises(SystemExit) as ended:
        main(["demo"])
    assert ended.value.code == 7
