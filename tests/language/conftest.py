import pytest

from oversight.i18n.language import follow_setting


@pytest.fixture
def chinese(monkeypatch, home):
    monkeypatch.delenv("LC_ALL")
    monkeypatch.setenv("LC_MESSAGES", "zh_CN.UTF-8")
    monkeypatch.setenv("LC_CTYPE", "C.utf8")
    follow_setting(None)
