import os
import subprocess
import sys

import pyarrow as pa
from support.project import ROOT
from threadpoolctl import threadpool_info

from spade_eval.parallel import limit_threads, thread_count

PROGRAM = """
import numpy as np
from numba.core import event
from scipy.sparse import csr_matrix
from spade_eval.models.popularity import Popularity

with event.install_recorder("numba:compile") as compilations:
    items, _ = Popularity().fit(csr_matrix([[0, 1, 1], [0, 0, 1]])).recommend(csr_matrix((1, 3)), 2)
print(items.tolist(), "compiled" if compilations.buffer else "loaded")
"""


def start(cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM], env=environment, stdout=subprocess.PIPE, text=True
    )


def test_of_jobs_that_start_together_one_compiles_and_nothing_lands_in_the_package(tmp_path):
    outputs = [process.communicate()[0] for process in [start(tmp_path) for _ in range(3)]]
    assert sorted(outputs) == ["[[2, 1]] compiled\n", "[[2, 1]] loaded\n", "[[2, 1]] loaded\n"]
    assert not list((ROOT / "src").rglob("*.nb[ic]"))


def test_kernels_work_without_a_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    assert start(tmp_path / "file" / "cache").communicate()[0] == "[[2, 1]] compiled\n"


def test_the_thread_limit_reaches_blas_and_arrow_and_is_undone():
    before = thread_count(), pa.cpu_count()
    with limit_threads(1):
        assert {
            thread_count(),
            pa.cpu_count(),
            *(pool["num_threads"] for pool in threadpool_info()),
        } == {1}
    assert (thread_count(), pa.cpu_count()) == before
