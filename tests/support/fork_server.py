"""A Python that starts with the third-party libraries already imported.

A small job spends most of its time on imports, and the tests run over a thousand jobs. `python()`
gives a program that takes Python's place: it asks a server to fork, and the fork runs the command
with the caller's streams, folder and environment. None of our own code is loaded in advance.

Signals and limits do not reach the fork, and it hides a missing import. So the tests of faults,
packaging, conda and SLURM use the real Python.
"""

import atexit
import gc
import json
import os
import runpy
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

LIBRARIES = """
fontTools.subset jinja2 matplotlib.backends.backend_agg matplotlib.backends.backend_pdf
matplotlib.backends.backend_svg matplotlib.figure pandas pyarrow.compute pyarrow.csv
pyarrow.dataset pyarrow.parquet pydantic.main scipy.sparse.linalg scipy.special snakemake.cli
snakemake.script tqdm
"""
CLIENT = """
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect(sys.argv[1])
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([os.getcwd(), dict(os.environ), sys.argv[2:]]).encode())
    server.shutdown(socket.SHUT_WR)
    sys.exit(int(server.recv(16)))
"""


@cache
def python():
    """The program's path. Its folder has `spade-eval` too, and so can lead the PATH."""
    folder = tempfile.TemporaryDirectory()
    client = [sys.executable, "-IS", "-c", CLIENT, f"{folder.name}/socket"]
    for name, words in {"python": client, "spade-eval": [*client, "-m", "spade_eval"]}.items():
        Path(folder.name, name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        Path(folder.name, name).chmod(0o755)
    command = [sys.executable, "-P", __file__, folder.name]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert server.stdout.readline() == b"ready\n"
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    return f"{folder.name}/python"


def serve(address):
    """Runs until its input ends. It returns only in a fork, with the words for that to run."""
    for name in LIBRARIES.split():
        import_module(name)
    import_module("numba").njit(lambda: 0)()  # Numba loads most of itself on first use
    gc.freeze()
    listener = socket.create_server(address, family=socket.AF_UNIX)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print("ready", flush=True)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            if not os.fork():
                return take_over_from(client)
    sys.exit()


def take_over_from(client):
    """Forks once more, so that one process is left to report the other's exit status."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, *_ = socket.recv_fds(client, 1, 3)
    folder, environment, words = json.load(client.makefile())
    if child := os.fork():
        client.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        os._exit(0)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # so that TMPDIR is read again
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    return words


if __name__ == "__main__":
    sys.executable = f"{sys.argv[1]}/python"  # with which Snakemake starts its jobs
    match serve(f"{sys.argv[1]}/socket"):
        case ["-m", module, *words]:
            sys.path[:0], sys.argv = [str(Path.cwd())], ["-m", *words]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *words]:
            sys.path[:0], sys.argv = [str(Path(script).resolve().parent)], [script, *words]
            runpy.run_path(script, run_name="__main__")
