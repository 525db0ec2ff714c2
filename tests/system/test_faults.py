"""Kills, a full disk, other core counts and shuffled rows all lead to the same tables."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time

import pytest
import yaml
from support import official
from support.project import Project, last_lines, printed_tables
from support.server import serving, sources

pytestmark = pytest.mark.system
ARCHIVE = official.downloads()["ml-1m"]
CONFIG = {"datasets": ["ml-1m"], "seeds": [1], "algorithms": ["ease", "slim", "random"]}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("clean"), CONFIG)
    official.place(project.folder / "data" / "ml-1m", ARCHIVE)
    project.run()
    return printed_tables(project.results)


def without_checksums(tables):
    """Those of the input files, which differ for an archive, or for shuffled rows."""
    summary = json.loads(tables["summary.json"], object_hook=lambda own: own | {"inputs": None})
    return tables | {"summary.json": summary}


def kill_when(project, condition):
    process = project.start()
    threading.Thread(target=process.stdout.read, daemon=True).start()
    while not condition():
        assert process.poll() is None, "the run ended before the moment to kill it"
        time.sleep(0.0005)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    project.run("--unlock")


def test_kill_9_in_a_download_a_fit_and_a_write(tmp_path, expected):
    content, halfway, killed = ARCHIVE["ml-1m.zip"], threading.Event(), threading.Event()

    def stall(handler):
        handler.reply(200, content[:999], length=len(content))
        halfway.set()
        killed.wait()

    with serving({"ml-1m.zip": [stall, content]}) as server:
        project = Project(
            tmp_path,
            CONFIG | {"data": sources(server.url, {"ml-1m": ARCHIVE})},
            python=sys.executable,
        )
        kill_when(project, halfway.is_set)
        killed.set()
        assert not (tmp_path / "downloads" / "ml-1m" / "ml-1m.zip").exists()
        kill_when(project, (project.results / "logs" / "ml-1m" / "seed-1" / "fit-slim.log").exists)
        kill_when(project, lambda: any(project.results.glob("_records/.partial/*%inspection*")))
        project.run()
    assert without_checksums(printed_tables(project.results)) == without_checksums(expected)
    left = {path.name for path in (tmp_path / "downloads" / "ml-1m").iterdir()}
    assert left == {"ml-1m.zip", ".ml-1m.zip.json"}


def test_a_write_that_fails_leaves_nothing_that_looks_finished(tmp_path, expected):
    """On one core and from shuffled rows, neither of which may change a table either."""
    project = Project(tmp_path, CONFIG, python=sys.executable)
    shuffled = official.LOG.sample(frac=1, random_state=0)
    official.place(tmp_path / "data", official.ml_1m_members(shuffled))
    project.run("results/ml-1m/seed-1/lists/random.parquet", cores=1)
    # As on a full disk, no file can grow past this size.
    scores = "results/ml-1m/seed-1/scores/popularity.parquet"
    output = project.run(scores, fails=True, cores=1, limit="-f 40")
    assert "File too large" in last_lines(output)
    assert "Traceback" not in output
    assert not list(project.results.glob("ml-1m/seed-1/scores/*"))
    project.run(cores=1)
    assert without_checksums(printed_tables(project.results)) == without_checksums(expected)


def test_ctrl_c_during_a_fit_ends_quietly(tmp_path):
    slow = {"generator": {"users": 6000, "items": 4000, "mean_length": 100}}
    config = {"data": {"slow": slow}, "seeds": [1], "algorithms": ["slim"]}
    (tmp_path / "spade-eval.yaml").write_text(yaml.safe_dump(config))
    process = subprocess.Popen(
        [sys.executable, "-m", "spade_eval", "run", "results/slow/seed-1/lists/slim.parquet"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    while not (tmp_path / "results" / "logs" / "slow" / "seed-1" / "fit-slim.log").exists():
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert process.returncode == 130
    assert not re.search("Traceback|KeyboardInterrupt|Exception|Error", output), output
