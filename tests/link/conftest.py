import pytest

from tests.link.far import Far, Links


@pytest.fixture
def far(office, tmp_path):
    return Far(tmp_path)


@pytest.fixture
def links(home, monkeypatch):
    monkeypatch.setattr("oversight.api.link.machine._RETRY_AFTER", (0.05, 0.2))
    yield (opened := Links())
    opened.close()
