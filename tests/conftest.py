import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    deadline=None,
    derandomize=True,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder described in docs/development.md."""
    if not (folder := os.environ.get("SPADE_EVAL_TEST_DATA")):
        pytest.skip("SPADE_EVAL_TEST_DATA is not set")
    return Path(folder).resolve()
