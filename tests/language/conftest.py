import pytest

from oversight.store.language import follow_settings_of


@pytest.fixture
def chinese(monkeypatch, home):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    follow_settings_of(None)
