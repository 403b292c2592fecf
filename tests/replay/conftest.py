from types import SimpleNamespace

import pytest

from tests.support import FakeClock


@pytest.fixture
def clock(monkeypatch):
    """The time of every command, hook and desk."""
    clock = FakeClock()
    fake = SimpleNamespace(time=lambda: clock.at, monotonic=lambda: clock.awake)
    monkeypatch.setattr("oversight.engine.workspace.time", fake)
    return clock


@pytest.fixture
def short_chunks(monkeypatch):
    monkeypatch.setattr("oversight.views.replay.indexing.CHUNK_LINES", 4)
    monkeypatch.setattr("oversight.views.replay.indexing._CHECKPOINT_SHARE", 0)
