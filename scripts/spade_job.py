"""What every script imports first. It finds our library, which no conda environment holds."""

import gc
import os
import signal
import sys
from pathlib import Path

if hasattr(sys.modules["__main__"], "snakemake"):
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the job at once, and quietly
    gc.disable()  # until `run`: the imports leave no garbage, and looking for it slows them
    if "SPADE_EVAL_OUTCOME" in os.environ:
        os.dup2(1, 2)  # `spade-eval run` hides Snakemake's own stream, where a job's words would be

# An installed package lies beside Snakemake, which puts its own folder on the path.
if (SOURCE := Path(__file__).resolve().parents[1] / "src").is_dir():
    sys.path.insert(0, str(SOURCE))

from spade_eval.workflow.job import Job, grouped, logged, run

__all__ = ["Job", "grouped", "logged", "run"]
