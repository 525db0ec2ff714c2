"""Running the workflow as a user does, in a folder of its own."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import yaml

from spade_eval.workflow.config import load_config
from spade_eval.workflow.outputs import written_names
from support import fork_server

ROOT = Path(__file__).resolve().parents[2]
WORKFLOW_PARTS = ("Snakefile", "config", "envs", "profiles", "scripts", "src", "workflow")
# Without bytecode, every job would compile the library anew.
ENVIRONMENT = os.environ | {"NO_PROXY": "127.0.0.1", "PYTHONDONTWRITEBYTECODE": ""}
TINY = {
    "datasets": ["tiny"],
    "algorithms": ["ease", "popularity"],
    "seeds": [1],
    "max_k": 10,
    "metrics": ["spade", "novelty"],
    "data": {"tiny": {"generator": {"users": 200, "items": 80, "mean_length": 20}}},
}


@dataclass
class Project:
    folder: Path
    config: dict
    root: Path = ROOT
    environment: dict = field(default_factory=dict)
    python: str = field(default_factory=fork_server.python)

    @classmethod
    def with_own_code(cls, folder, config):
        """A copy of the checkout, which a test may edit."""
        folder.mkdir(parents=True, exist_ok=True)
        for part in WORKFLOW_PARTS:
            copy = shutil.copytree if (ROOT / part).is_dir() else shutil.copy2
            copy(ROOT / part, folder / part)
        return cls(folder, config, folder)

    @property
    def results(self):
        return self.folder / "results"

    def start(self, *words, cores=2, limit=None, **changes):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "test.yaml").write_text(
            yaml.safe_dump(self.config | changes, sort_keys=False)
        )
        flags = [
            "--cores",
            str(cores),
            "--max-jobs-per-timespan=100/1s",  # Snakemake waits this long before it exits
            "--snakefile",
            self.root / "Snakefile",
            "--configfile",
            "test.yaml",
        ]
        # Under a limit, Python could leave bytecode that is cut short.
        script = f'ulimit {limit}; PYTHONDONTWRITEBYTECODE=1 exec "$@"'
        limited = ["bash", "-c", script, "-"] if limit else []
        return subprocess.Popen(
            [*limited, self.python, "-m", "snakemake", *words, *flags],
            cwd=self.folder,
            env=ENVIRONMENT | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *words, fails=False, **changes):
        process = self.start(*words, **changes)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails, output[-6000:]
        return output

    def planned(self, *words, **changes):
        """What a run would do: each job's one-line message."""
        return set(re.findall(r"^Job \d+: (.*)$", self.run(*words, "--dry-run", **changes), re.M))

    def launch(self, *words, **changes):
        """Through `spade-eval run`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "spade-eval.yaml").write_text(
            yaml.safe_dump(self.config | changes, sort_keys=False)
        )
        command = [self.python, "-m", "spade_eval", "run", *words]
        environment = ENVIRONMENT | self.environment
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def table(self, name, **options):
        return pd.read_csv(self.results / "tables" / f"{name}.csv", **options)


def with_commands():
    """The environment of a shell that finds `python` and `spade-eval`."""
    folders = [Path(fork_server.python()).parent, Path(sys.executable).parent, os.environ["PATH"]]
    return ENVIRONMENT | {"PATH": os.pathsep.join(map(str, folders))}


def last_lines(output):
    """Ours, and the few that Snakemake prints after them."""
    return "\n".join(output.splitlines()[-10:])


def ending(results):
    """What a finished run prints last."""
    findings = (results / "tables" / "findings.txt").read_text().rstrip()
    return f"The report is results/report.html\n\n{findings}\n"


def printed_tables(results):
    """The text of every table, to compare two runs."""
    tables = {path.name: path.read_text() for path in (results / "tables").glob("[!.]*")}
    assert "metrics.csv" in tables
    return tables


def unchecked_files(project, **changes):
    """Results whose names a run would not check for files of the user's."""
    patterns = written_names(load_config(project.config | changes, [project.folder / "test.yaml"]))
    checked = {path for pattern in patterns for path in project.results.glob(pattern)}
    written = (path for path in project.results.rglob("*") if path.is_file())
    ours = {"_records", "_out-of-date"}
    return [path for path in written if path not in checked and not ours & set(path.parts)]
