"""BLAS's waiting threads spin, so our own code runs with one."""

import pyarrow as pa
from support import generated
from threadpoolctl import threadpool_info

from spade_eval import rerank
from spade_eval.analysis import planner
from spade_eval.runtime.parallel import limit_libraries, limit_threads


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_has_one_thread_unless_a_block_asks_for_more():
    before = blas_threads()
    with limit_threads(2):
        assert (pa.cpu_count(), blas_threads()) == (2, {1})
        with limit_libraries(2):
            assert blas_threads() == {2}
        assert blas_threads() == {1}
    assert blas_threads() == before


def test_a_plan_is_learnt_with_one(monkeypatch):
    seen, terms = set(), planner._terms
    monkeypatch.setattr(planner, "_terms", lambda own: seen.update(blas_threads()) or terms(own))
    rerank(**generated.frames(), recs=generated.recs("ease", k=20)["ease"], k=2, threads=2)
    assert seen == {1}
