import pytest

from tests.undo.support import Project


@pytest.fixture(autouse=True)
def no_syncs(monkeypatch):
    """A killed process loses nothing that it has written, and syncing takes most of the time."""
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
def project(office):
    return Project(office)
