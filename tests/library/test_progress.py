import logging
import sys
from queue import Queue
from threading import Event

import pytest

from spade_eval.cli import supervise
from spade_eval.runtime import progress


def test_only_a_slow_step_says_what_it_does(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "spade_eval")
    assert list(progress.progress(range(3), "quick")) == [0, 1, 2]
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    said = Event()
    monkeypatch.setattr(caplog.handler, "flush", said.set)
    for _ in progress.progress(range(3), "counting"):
        said.wait(30)
    assert caplog.messages == ["counting ..."]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_bar_is_shown_on_a_terminal_only(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert list(progress.progress(range(3), "counting")) == [0, 1, 2]
    assert ("counting" in capsys.readouterr().err) == is_terminal


def test_a_log_names_the_workflows_slow_jobs_and_not_its_quick_ones(monkeypatch):
    lines, brief = Queue(), supervise.Progress()
    monkeypatch.setattr(supervise.tqdm, "write", lambda line, _: lines.put(line))
    monkeypatch.setattr(supervise, "SLOW_SECONDS", 0.5)
    for line in ("Job 1: Quick", "Finished jobid: 1 (Rule: fit)", "Job 2: Slow"):
        brief.read(line)
    assert lines.get(timeout=30) == "Slow ..." and lines.empty()
