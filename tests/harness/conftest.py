import pytest

from tests.harness.shop import Shop, Team


@pytest.fixture
def shop(office):
    return Shop(office)


@pytest.fixture
def team(shop):
    return Team(shop)
