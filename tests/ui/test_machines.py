"""The dashboard with linked machines, live and stale."""

from contextlib import closing

import pytest

from oversight.api.workspaces import merged_desk
from oversight.views.live.merging import Merger
from oversight.views.model import Alarm, MachineView
from tests.link.far import Far, listed
from tests.ui import scenes
from tests.ui.driver import Boss
from tests.ui.test_looks import picture
from tests.ui.test_team_looks import language  # noqa: F401


def test_a_machine_is_answered_replayed_and_halted_across_a_drop(office, tmp_path, monkeypatch):
    monkeypatch.setattr("oversight.api.link.machine._RETRY_AFTER", (0.05, 0.2))
    far = Far(tmp_path)
    far.start("R1", at="audit")
    far.ask(text="send one")
    far.ask(text="send two")
    listed(far.name, far.command)

    async def journey(boss):
        await boss.until(lambda: "2 need you" in boss.screen and "connecting" not in boss.screen)
        await boss.press("next_request", "previous_request")
        shown = boss.board.cursor.request.id
        assert "On server" in boss.screen
        await boss.wait(1)
        await boss.press("approve", after=1)
        await boss.until(lambda: "1 needs you" in boss.screen)
        far.ok("wait", shown)
        far.cut()
        await boss.until(lambda: "server stale" in boss.rows[0])
        await boss.wait(1)
        assert "stale since" in boss.screen
        assert not boss.can("approve")
        assert boss.can("deny")
        await boss.press("approve", after=1)
        assert "Cannot approve. server is stale" in boss.screen
        await boss.press("replay", after=1)
        assert boss.board.replay
        await boss.press("leave", "halt_all", after=1)
        await boss.until(lambda: "Not halted: server" in boss.screen)
        assert office.status()["state"] == "halted"
        assert "ALL HALTED" not in boss.screen
        far.mend()
        await boss.until(lambda: "ALL HALTED" in boss.screen)
        await boss.wait(1)
        await boss.press("reopen_all", after=1)
        await boss.until(lambda: "HALTED" not in boss.screen)
        assert (office.status()["state"], far.status()["state"]) == ("running", "waiting")

    with closing(merged_desk([], everywhere=True)) as desk:
        Boss(desk).plays(journey)


def merged(*, has_requests=True):
    """`build` is live, and `gpu-box` stale."""
    merger, stale = Merger(False), MachineView("gpu-box", "stale", scenes.NOW - 1260, "13:41")
    alarms = (Alarm("unreachable", stale.warning, "gone", snoozed=not has_requests),)
    merger.take_machines([MachineView("build", "live"), stale], alarms)
    merger.add("/home/ada/shop")
    merger.take("shop", scenes.view(scenes.run()))
    training = scenes.session("codex-77aa01bc02", "Tune the ranking model")
    asking = [scenes.waiting(scenes.request())] if has_requests else []
    there = {"build": [scenes.held()] if has_requests else [], "gpu-box": [training, *asking]}
    for machine, runs in there.items():
        merger.take(merger.add_linked(machine, "/srv/api"), scenes.view(*runs))
    return merger.view()


def test_a_snoozed_stale_machine_is_still_not_counted_as_well():
    async def journey(boss):
        assert "gpu-box stale" in boss.rows[0]
        assert "1 running" in boss.rows[0]
        assert "nothing needs you" not in boss.screen

    Boss(scenes.StillDesk(merged(has_requests=False))).plays(journey)


@pytest.mark.usefixtures("language")
@pytest.mark.parametrize("size", [(80, 24), (160, 40)], ids="{0[0]}x{0[1]}".format)
@pytest.mark.parametrize("card", ["live", "stale"])
def test_looks(snap_compare, card, size):
    keys = ["next_request"] if card == "stale" else []
    assert picture(snap_compare, Boss(scenes.StillDesk(merged())), size, *keys)
