import subprocess
import sys

import pytest
from support.official import place

from spade_eval.cli.main import main
from spade_eval.memory import free_memory

VERSION_2 = {
    "proc/self/cgroup": b"0::/slurm/job_7/step_0\n",
    "sys/fs/cgroup/slurm/job_7/step_0/memory.max": b"max\n",
    "sys/fs/cgroup/slurm/job_7/step_0/memory.stat": b"anon 5\n",
    "sys/fs/cgroup/slurm/job_7/memory.max": b"9000\n",
    "sys/fs/cgroup/slurm/job_7/memory.current": b"5000\n",
    "sys/fs/cgroup/slurm/job_7/memory.stat": b"anon 4000\ninactive_file 700\nactive_file 300\n",
}
# A container names the host's path, but sees its own group at the top.
VERSION_1 = {
    "proc/self/cgroup": b"5:cpu:/docker/abc\n4:memory:/docker/abc\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": b"9000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": b"5000\n",
    "sys/fs/cgroup/memory/memory.stat": b"inactive_file 1\ntotal_inactive_file 1000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2], ids=["v1", "v2"])
def test_a_cgroups_limit_counts_without_its_cached_files(tmp_path, files):
    place(tmp_path, files)
    assert free_memory(tmp_path) == 9000 - 5000 + 1000


def test_an_address_space_limit_counts():
    program = "from spade_eval.limits import require_memory as r; r(4 * 10**9, 'This', '')"
    command = ["bash", "-c", 'ulimit -v 3000000; exec "$@"', "-", sys.executable, "-c", program]
    assert (
        "needs 4.0 GB of memory" in subprocess.run(command, capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("spade-eval.yaml", "seeds: [1]".encode("utf-16"), "not UTF-8"),
        ("spade-eval.yml", b"seeds: [1", "not valid YAML"),
        ("spade-eval.yml", b"", "must hold keys"),
    ],
)
def test_a_config_that_cannot_be_read(tmp_path, monkeypatch, capsys, name, content, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert main(["run"]) == 1
    assert message in capsys.readouterr().err
