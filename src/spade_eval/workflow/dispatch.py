"""Giving each job a process of its own, as cheaply as the run allows."""

import json
import multiprocessing
import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from spade_eval.workflow import job
from spade_eval.workflow.code import PACKAGE, script_path
from spade_eval.workflow.ledger import Ledger

Order = dict[str, Any]
_PYTHON = sys.executable  # before the Snakefile quotes it for the shell
# Starting a process polls the others. Of two threads that read one exit status, one would get 255.
_reaping = threading.Lock()


def order_for(ledger: Ledger, threads: int, log: object, **named: Mapping[str, Any]) -> Order:
    """A job as plain values. `named` holds the rule's input, output, params and wildcards."""
    plain = {key: dict(values.items()) for key, values in named.items()}
    plain.setdefault("wildcards", {})
    plain["input"].pop("clock", None)
    order = {
        "script": script_path(plain["params"]["code"].split()[0]),
        "threads": threads,
        "log": str(log),
        "results": ledger.results,
        "recipe": ledger.recipe(plain["params"]),
    }
    return json.loads(json.dumps(plain | order, default=str))


def fork(order: Order) -> bool:
    """Loading the numerical stack takes longer than most jobs, so one server loads it for all."""
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context: Any = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    context.set_executable(_PYTHON)
    if can_fork:
        context.set_forkserver_preload(["spade_eval.workflow.preload"])
    process = context.Process(target=job.run_and_exit, args=[order])
    with _reaping:
        process.start()
    wait([process.sentinel])
    with _reaping:
        process.join()
    if process.exitcode == -signal.SIGINT:
        raise KeyboardInterrupt  # which Snakemake does not report as a failed job
    if process.exitcode < 0:
        about = ", ".join([Path(order["script"]).stem, *order["wildcards"].values()])
        cause = f"ended by {signal.Signals(-process.exitcode).name}, perhaps for lack of memory"
        job.say(Path(order["log"]), f"{job.FAILED} ({about}): {cause}")
    return process.exitcode == 0


def stop_server() -> None:
    """Wait for the fork server, so that `time` and schedulers count the CPU time of its jobs."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "multiprocessing.forkserver" in " ".join(child.cmdline()):
                child.terminate()
                child.wait()


@contextmanager
def as_command(order: Order) -> Iterator[str]:
    """A shell command for the job, for an environment that lacks this package."""
    with TemporaryDirectory() as folder:
        # The package alone: its neighbours in site-packages would hide the environment's own.
        Path(folder, PACKAGE.name).symlink_to(PACKAGE)
        (path := Path(folder, "job.json")).write_text(json.dumps(order))
        yield shlex.join(["env", f"PYTHONPATH={folder}", "python", "-Pm", job.__name__, str(path)])
