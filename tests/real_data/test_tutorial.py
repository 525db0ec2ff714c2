"""docs/tutorial.md, run as printed."""

import re
import shutil
import subprocess

from support.project import ROOT, with_commands


def test_the_tutorial_prints_what_it_shows(real_data, tmp_path):
    shutil.copytree(real_data / "samples/ml-latest-small", tmp_path, dirs_exist_ok=True)
    page, printed, statuses = (ROOT / "docs/tutorial.md").read_text(), "", []
    environment = with_commands()
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind == "python":
            (tmp_path / "mine.py").write_text(block)
        elif kind == "sh":
            command = ["bash", "-ec", f"exec 2>&1\n{block}"]
            done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
            printed = done.stdout.decode()
            statuses.append(done.returncode)
        else:
            assert block in printed
    assert statuses == [0, 3]
