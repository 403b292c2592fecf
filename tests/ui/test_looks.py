"""Pictures of each state. Look at every changed one before `pytest --snapshot-update`."""

import pytest

from tests.ui.driver import Boss
from tests.ui.scenes import SCENES, StillDesk

SIZES = [(80, 24), (120, 36), (200, 60)]


def picture(snap_compare, boss, size, *actions):
    async def pose(pilot):
        await boss.sit_down(pilot)
        await boss.press(*actions)

    return snap_compare(boss.app, terminal_size=size, run_before=pose)


@pytest.mark.parametrize("size", SIZES, ids="{0[0]}x{0[1]}".format)
@pytest.mark.parametrize("scene", [*SCENES, "light"])
def test_state(snap_compare, scene, size):
    desk = StillDesk(SCENES["waiting"], "light") if scene == "light" else StillDesk(SCENES[scene])
    assert picture(snap_compare, Boss(desk), size)


@pytest.mark.parametrize(
    "action", ["agents", "evidence", "decisions", "help", "palette", "approve_noted"]
)
def test_tab_or_dialog(snap_compare, action):
    assert picture(snap_compare, Boss(StillDesk(SCENES["waiting"])), (120, 36), action)


@pytest.mark.parametrize("size", SIZES[:2], ids="{0[0]}x{0[1]}".format)
@pytest.mark.parametrize(
    ("scene", "action"),
    [
        ("session", "agents"),
        ("held", "grant"),
        ("session", "revoke"),
        ("failed_locked", "procedure"),
        ("failed_locked", "override"),
        ("report", "approve"),
    ],
)
def test_a_tab_or_dialog_that_only_some_runs_have(snap_compare, scene, action, size):
    assert picture(snap_compare, Boss(StillDesk(SCENES[scene])), size, action)


@pytest.mark.parametrize("look", ["high-contrast", "colour-blind", "ascii"])
def test_other_looks(snap_compare, look):
    desk = StillDesk(SCENES["budget"], "dark" if look == "ascii" else look)
    desk.settings.glyphs = "ascii" if look == "ascii" else "unicode"
    assert picture(snap_compare, Boss(desk), (80, 24))
