import logging
from threading import Event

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
