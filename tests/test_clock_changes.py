"""What has run out stays so, whatever the wall clock does."""

import pytest

from oversight.api.boss import Boss
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.core.clock import Stamp, has_run_out
from oversight.engine.sessions.attestation import attest, claim
from oversight.engine.workspace import Workspace
from oversight.store.user_state.snoozes import snooze_alarms, snoozed_alarms
from tests.session import Session
from tests.support import FakeClock

HOUR = 3600
PUSH = "git push origin main"


@pytest.mark.parametrize(
    ("wall", "awake", "is_over"),
    [
        pytest.param(600, 5600, False, id="ten minutes on"),
        pytest.param(1800, 5010, False, id="slept for a part"),
        pytest.param(600, 60, False, id="rebooted"),
        pytest.param(597, 5600, False, id="a small correction"),
        pytest.param(-0.5, 4999.5, False, id="read just before it was given"),
        pytest.param(HOUR, 5010, True, id="slept through it"),
        pytest.param(HOUR - 3, 5000 + HOUR, True, id="over by the awake clock"),
        pytest.param(600, 5000 + 2 * HOUR, True, id="set back into it"),
        pytest.param(60, 5600, True, id="set back a little"),
        pytest.param(-HOUR, 60, True, id="rebooted into the past"),
        pytest.param(30, 600, True, id="up for longer than the wall clock allows"),
    ],
)
def test_an_hour(wall, awake, is_over):
    assert has_run_out((1e9, 5000), 1e9 + HOUR, Stamp(1e9 + wall, awake)) is is_over


@pytest.fixture
def clock(monkeypatch):
    fake = FakeClock()
    for kind in (Workspace, WorkspaceDesk, Boss):
        monkeypatch.setitem(kind.__init__.__kwdefaults__, "clock", fake)
    return fake


@pytest.fixture
def granted(clock, office):
    session = Session(office)
    session.call(PUSH)
    office.ok("grant", "add", session.request()["id"], "--for", "1h")
    assert [session.call(PUSH).action for _ in range(2)] == ["allow", "allow"]
    return session


def test_a_grant_does_not_revive_though_nobody_saw_it_end(granted, clock):
    clock.advance(2 * HOUR)
    clock.at -= 1.5 * HOUR
    assert granted.office.ok("grant", "list", "--json").json["grants"] == []
    assert granted.call(PUSH).action == "deny"
    granted.office.ok("check")


@pytest.mark.parametrize("seen_by", ["hook", "status", "grant list"])
def test_nor_one_that_ended_during_sleep(granted, clock, seen_by):
    clock.sleep_machine(2 * HOUR)
    granted.call("ls") if seen_by == "hook" else granted.office.ok(*seen_by.split())
    clock.at -= 2 * HOUR
    assert granted.call(PUSH).action == "deny"


def test_a_grant_outlasts_a_reboot_and_a_new_one_works_by_the_new_clock(granted, clock):
    clock.at, clock.awake = clock.at + 600, 60
    assert granted.call(PUSH).action == "allow"
    clock.at -= 24 * HOUR
    assert granted.call(PUSH).action == "deny"
    granted.office.ok("grant", "add", granted.request()["id"], "--for", "1h")
    assert [granted.call(PUSH).action for _ in range(2)] == ["allow", "allow"]


@pytest.mark.parametrize("passing", ["advance", "sleep_machine"])
def test_an_attestation_does_not_revive(clock, office, passing):
    workspace = office.workspace(clock)
    attest(workspace, [["note", "one"], ["note", "two"]], "session", "agent", may_join=False)
    assert claim(workspace, ["note", "one"])["actor"] == "agent"
    getattr(clock, passing)(2 * HOUR)
    if passing == "sleep_machine":
        assert claim(workspace, ["note", "two"]) is None
    clock.at -= 2 * HOUR
    assert claim(workspace, ["note", "two"]) is None


def test_a_snooze_hides_an_alarm_no_longer_when_the_clock_goes_back(clock, office):
    office.start()
    office.forge("R1", "made-up", {})
    desk = WorkspaceDesk(str(office.root))
    desk.snooze(desk.view().runs[0])
    assert desk.view().runs[0].alarms[0].snoozed
    clock.at -= 24 * HOUR
    assert not desk.view().runs[0].alarms[0].snoozed


def test_a_snooze_that_has_ended_does_not_revive():
    snooze_alarms("place", ["key"], Stamp(1000, 5), 60)
    assert [list(snoozed_alarms("place", Stamp(at, 5))) for at in (1030, 2000, 1030)] == [
        ["key"],
        [],
        [],
    ]
