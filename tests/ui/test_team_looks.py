"""Pictures of a team, and of starting one."""

import pytest

from oversight.i18n.language import follow_setting
from tests.ui.driver import Boss
from tests.ui.team_scenes import TeamDesk, stopped
from tests.ui.test_looks import picture

WALKS = {
    "conversation": ["conversation"],
    "roles": ["agents"],
    "form": ["start_team", *"Publish"],
    "preview": ["start_team", "x", "enter"],
    "message": ["say"],
    "stopped": [],
}


@pytest.fixture(params=["en", "zh"])
def language(request, monkeypatch):
    monkeypatch.setenv("OVERSIGHT_LANGUAGE", request.param)
    follow_setting(None)


@pytest.mark.parametrize("size", [(80, 24), (200, 55)], ids="{0[0]}x{0[1]}".format)
@pytest.mark.parametrize("walk", WALKS)
def test_team(snap_compare, walk, language, size):
    desk = TeamDesk(stopped() if walk == "stopped" else None)
    assert picture(snap_compare, Boss(desk), size, *WALKS[walk])
