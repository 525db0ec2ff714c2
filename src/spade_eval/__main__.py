"""The command as a process of its own, which may set what a library must leave alone."""

import gc
import os

from spade_eval.cli.main import main


def start() -> int:
    # Looking for garbage among the imports, and again at the exit, takes a second of a short run.
    gc.set_threshold(200_000)
    # Otherwise OpenBLAS's idle threads spin after each call. It reads this when it is loaded.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(start())
