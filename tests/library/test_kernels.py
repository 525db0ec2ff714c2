import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pyarrow as pa
import pytest
from support import build
from support.project import ROOT
from threadpoolctl import threadpool_info, threadpool_limits

from spade_eval import evaluate
from spade_eval.runtime.parallel import limit_libraries, limit_threads, thread_count

PROGRAM = """
import numpy as np
from numba.core import event
from scipy.sparse import csr_matrix
from spade_eval.models.popularity import Popularity

with event.install_recorder("numba:compile") as compilations:
    items, _ = Popularity().fit(csr_matrix([[0, 1, 1], [0, 0, 1]])).recommend(csr_matrix((1, 3)), 2)
print(items.tolist(), "compiled" if compilations.buffer else "loaded")
"""


NO_LOCKS = """
import errno, fcntl

def flock(*_):
    raise OSError(errno.{}, "No locks here")

fcntl.flock = flock
"""

# Under the limit, Python could leave bytecode that is cut short.
NO_ROOM = """
import resource, sys

sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""


def start(cache, first=""):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.Popen(
        [sys.executable, "-c", first + PROGRAM], env=environment, stdout=subprocess.PIPE, text=True
    )


def test_of_jobs_that_start_together_one_compiles_and_nothing_lands_in_the_package(tmp_path):
    outputs = [process.communicate()[0] for process in [start(tmp_path) for _ in range(3)]]
    assert sorted(outputs) == ["[[2, 1]] compiled\n", "[[2, 1]] loaded\n", "[[2, 1]] loaded\n"]
    assert not list((ROOT / "src").rglob("*.nb[ic]"))


def test_a_copy_of_the_library_loads_the_same_kernels_until_it_is_edited(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src")
    from_copy = f"import sys; sys.path.insert(0, {str(tmp_path / 'src')!r})"
    start(tmp_path).communicate()
    assert start(tmp_path, from_copy).communicate()[0] == "[[2, 1]] loaded\n"
    with (tmp_path / "src/spade_eval/models/popularity.py").open("a") as file:
        file.write("# edited")
    assert start(tmp_path, from_copy).communicate()[0] == "[[2, 1]] compiled\n"


def test_kernels_work_without_a_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    assert start(tmp_path / "file" / "cache").communicate()[0] == "[[2, 1]] compiled\n"


def test_kernels_work_when_the_cache_has_no_room(tmp_path):
    assert start(tmp_path, NO_ROOM).communicate()[0] == "[[2, 1]] compiled\n"


@pytest.mark.parametrize(("ending", "size"), [("nbi", 0), ("nbc", 100)])
def test_a_cache_file_that_was_cut_short_is_replaced(tmp_path, ending, size):
    start(tmp_path).communicate()
    [file] = tmp_path.rglob(f"*.{ending}")
    os.truncate(file, size)
    outputs = [start(tmp_path).communicate()[0] for _ in range(3)]
    assert outputs == ["[[2, 1]] compiled\n"] * 2 + ["[[2, 1]] loaded\n"]


def test_the_thread_limit_reaches_blas_and_arrow_and_is_undone():
    before = thread_count(), pa.cpu_count()
    with limit_threads(1):
        assert {
            thread_count(),
            pa.cpu_count(),
            *(pool["num_threads"] for pool in threadpool_info()),
        } == {1}
    assert (thread_count(), pa.cpu_count()) == before


@pytest.mark.parametrize("error", ["ENOLCK", "ENOSYS"])
def test_a_cache_that_cannot_be_locked_is_still_filled_and_used(tmp_path, error):
    outputs = [start(tmp_path, NO_LOCKS.format(error)).communicate()[0] for _ in range(2)]
    assert outputs == ["[[2, 1]] compiled\n", "[[2, 1]] loaded\n"]


def shared_limits():
    blas = (pool for pool in threadpool_info() if pool["internal_api"] == "openblas")
    return {pa.cpu_count(), *(pool["num_threads"] for pool in blas)}


@pytest.fixture
def three_threads():
    before = pa.cpu_count()
    pa.set_cpu_count(3)
    with threadpool_limits(3):
        yield
    pa.set_cpu_count(before)


def test_limits_that_overlap_hold_until_their_end_and_are_undone(three_threads):
    first, second, seen = ExitStack(), ExitStack(), []
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        for thread, *step in (
            (one, first.enter_context, limit_threads(1)),
            (other, second.enter_context, limit_libraries(2)),
            (one, first.close),
            (other, second.close),
        ):
            thread.submit(*step).result()
            seen.append(shared_limits())
    assert seen == [{1}, {1}, {2}, {3}]


def test_evaluate_from_threads_leaves_the_limits_as_they_were(three_threads):
    def work(_):
        tables = {"train": build.frame(build.EXAMPLE), "test": build.frame({"u6": "bc"})}
        recs = {"m": build.ranked({"u6": "cbd"})}
        evaluate(**tables, recs=recs, k=2, threads=1, baselines=["ease", "itemknn"])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert shared_limits() == {3}


def test_only_one_module_sets_thread_limits():
    setting = [p.name for p in (ROOT / "src").rglob("*.py") if "threadpoolctl" in p.read_text()]
    assert setting == ["parallel.py"]
