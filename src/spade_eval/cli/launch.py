"""The commands run, demo and init: the workflow from an installed package, in any folder."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from spade_eval.errors import InputError
from spade_eval.parallel import thread_count

LOCAL_CONFIG = "spade-eval.yaml"
CONFIG_FLAGS = ("--configfile", "--configfiles")


def project_folder() -> Path:
    """Where the Snakefile is: inside a wheel, or at the root of a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "project" if (package / "project").is_dir() else package.parents[1]


def snakemake_command(words: list[str], first_config: Path | None) -> list[str]:
    project, words = project_folder(), list(words)
    before = [str(first_config)] if first_config else []
    if flags := [i for i, word in enumerate(words) if word.partition("=")[0] in CONFIG_FLAGS]:
        flag, _, attached = words[flags[-1]].partition("=")
        words[flags[-1] : flags[-1] + 1] = [flag, *before, *([attached] if attached else [])]
    elif before:
        words += ["--configfile", *before]
    for i, word in enumerate(words[:-1]):
        shipped = project / "profiles" / words[i + 1]
        if (
            word in ("--profile", "--workflow-profile")
            and shipped.is_dir()
            and not Path(words[i + 1]).exists()
        ):
            words[i + 1] = str(shipped)
    # Defaults go first, so that the user's own --cores wins. On a cluster it would cap all jobs.
    remote = any(word.startswith(("--profile", "--executor")) for word in words)
    cores = [] if remote else ["--cores", str(thread_count())]
    defaults = [*cores, "--snakefile", str(project / "Snakefile")]
    return [sys.executable, "-m", "snakemake", *defaults, *words]


def _start(command: list[str]) -> None:
    os.execv(command[0], command)


def run(arguments: Namespace) -> None:
    local = Path(LOCAL_CONFIG) if Path(LOCAL_CONFIG).is_file() else None
    if local:
        print(f"Using {local}.", file=sys.stderr)
    _start(snakemake_command(arguments.snakemake, local))


def demo(arguments: Namespace) -> None:
    _start(snakemake_command(arguments.snakemake, project_folder() / "config" / "demo.yaml"))


def init(arguments: Namespace) -> None:
    path = Path(arguments.path)
    try:
        with path.open("xb") as file:
            file.write((project_folder() / "config" / "config.yaml").read_bytes())
    except FileExistsError:
        raise InputError(f"{path} exists already; move it, or give another name") from None
    flag = "" if path == Path(LOCAL_CONFIG) else f" --configfile {path}"
    print(f"Wrote {path}. It runs the paper's data sets, and downloads them, until you change")
    print(f"`datasets`. Edit it, then: spade-eval run{flag}")
