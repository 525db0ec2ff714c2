"""Commands print an OSError in one line, so a failed write must end in nothing else."""

import errno
from pathlib import Path

import pytest

from spade_eval.report.style import panels


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("ending", ["png", "pdf", "svg"])
def test_a_figure_on_a_full_disk_raises_the_error_of_the_disk(tmp_path, ending):
    (tmp_path / f"figure.{ending}").symlink_to("/dev/full")
    with pytest.raises(OSError) as caught, panels(tmp_path / "figure", "", 1, {}) as (axes,):
        axes.scatter(range(3_000), [n * n % 1_009 for n in range(3_000)])
    assert caught.value.errno == errno.ENOSPC
