"""What the fork server loads once, so that no job has to."""

import signal
from importlib import import_module

# Ctrl-C may come while this loads. The server ignores it later too, and ends with Snakemake.
signal.signal(signal.SIGINT, signal.SIG_IGN)

for name in (
    "snakemake.cli",  # a forked process runs the imports of the program that asked for it
    "fontTools.subset",  # for the figures' PDF files
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "scipy.linalg",
    "spade_eval.analysis.assessment",
    "spade_eval.inputs.loading",
    "spade_eval.report.figures",
    "spade_eval.workflow.job",
):
    import_module(name)

# Numba sets itself up on its first use, even to load a kernel from its cache.
import_module("numba").njit(lambda: 0)()
