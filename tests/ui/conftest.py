import time

import pytest

from tests.support import Office
from tests.ui.driver import Boss, QuietDesk


@pytest.fixture(autouse=True)
def utc():
    """The screen shows local time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch):
    """Keeps notifications off the developer's own screen."""
    monkeypatch.setenv("SSH_CONNECTION", "test")


@pytest.fixture
def office(tmp_path):
    """A workspace with one run, R1, at its execute stage."""
    office = Office(tmp_path / "shop")
    office.start("R1", "--title", "Publish the price list", at="execute")
    return office


@pytest.fixture
def boss(office):
    return Boss(QuietDesk(str(office.root)))
