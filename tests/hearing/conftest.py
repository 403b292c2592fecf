import pytest

from tests.hearing.court import Court


@pytest.fixture
def court(office):
    return Court(office)


@pytest.fixture
def hooked(office):
    return Court(office, hooked=True)
