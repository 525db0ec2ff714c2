import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# OpenBLAS's idle threads would spin on the other worker's core. It reads this when it is loaded.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

settings.register_profile(
    "quick",
    deadline=None,
    derandomize=True,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the workers finish together."""
    items.sort(key=lambda item: item.path.parent.name not in ("real_data", "system", "workflow"))


@pytest.fixture(scope="session")
def real_data():
    """The folder described in docs/development.md."""
    if not (folder := os.environ.get("SPADE_EVAL_TEST_DATA")):
        pytest.skip("SPADE_EVAL_TEST_DATA is not set")
    return Path(folder).resolve()
