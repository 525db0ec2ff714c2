import pytest

from spade_eval.runtime.parallel import limit_libraries


@pytest.fixture(scope="module", autouse=True)
def one_blas_thread():
    """Beside another worker, BLAS's threads spend much of their time waiting for each other."""
    with limit_libraries(1):
        yield
