import errno
import os

import pytest

from oversight.api.boss import Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.core.errors import Refusal
from oversight.store.files import locked
from oversight.store.signing.key_changes import create_key
from tests.support import Office

STEP = ("step", "R1", "intake", "--as", "state-affairs")


def test_a_halt_blocks_work_until_reopened_and_both_show_as_obeyed(office):
    office.start()
    office.ok("halt", "R1", "--note", "lunch")
    assert "lunch" in office.cli(*STEP).err
    office.ok("spend", "R1", "--tokens", "5")
    office.ok("reopen", "R1")
    assert [d["status"] for d in office.status()["decisions"]] == ["obeyed", "written"]
    office.ok(*STEP)
    assert [d["obeyed_by"] for d in office.status()["decisions"]] == ["state-affairs"] * 2


def test_a_halt_takes_effect_while_the_lock_is_stuck(office):
    office.start()
    with locked(str(office.journal().with_name("lock")), 1):
        assert "in force" in office.ok("halt", "R1", "--note", "now").err
        assert office.status()["state"] == "halted"
        assert office.ok("brief", "R1", "--json").json["may_work"] is False
    assert office.refused(*STEP) == "halted"
    assert office.status()["decisions"][0]["signer"] == "boss"
    office.ok("check")


def test_a_stuck_lock_times_out_into_a_refusal(office):
    office.start()
    with locked(str(office.journal().with_name("lock")), 1):
        run = office.workspace().run("R1")
        with pytest.raises(Refusal, match="holding"), run.changing(0.01):
            pass


def test_a_halt_that_is_not_yet_recorded_can_be_reopened_from_the_screen(office):
    office.start()
    desk = WorkspaceDesk(str(office.root))
    with locked(str(office.journal().with_name("lock")), 1):
        desk.decide(Intent.halt(desk.view().runs[0]))
        on_screen = desk.view().runs[0]
    desk.decide(Intent.reopen(on_screen))
    office.ok(*STEP)


def test_a_halt_works_with_the_disk_full(office, monkeypatch):
    office.start()

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", full)
        patch.setattr(os, "fsync", full)
        office.ok("halt", "R1")
        assert office.status()["state"] == "halted"
    assert office.refused(*STEP) == "halted"
    office.ok("reopen", "R1")
    office.ok("check")


def test_a_halt_works_with_the_key_locked_and_the_settings_broken(tmp_path):
    create_key("open sesame")
    office = Office(tmp_path)
    office.start()
    (office.root / ".oversight/config.toml").write_text("[[[")
    assert office.ok("halt", "R1", "--json").json["signed"] is False
    assert office.ok("halt", "--all").code == 0
    assert office.refused(*STEP) == "halted"


def test_halt_all_stops_every_run_and_new_ones_and_its_reopening_lifts_nothing_else(office):
    office.start("R1")
    office.start("R2")
    request = office.ask("R2")
    office.ok("approve", request)
    office.ok("halt", "R2")
    office.ok("halt", "--all")
    assert office.refused(*STEP) == "halted"
    assert office.refused("start", "session", "--id", "R3") == "halted"
    assert office.refused("reopen", "R1") == "halted-all"
    office.ok("reopen", "--all")
    assert [office.status(run)["state"] for run in ("R1", "R2")] == ["running", "halted"]
    assert [d["signer"] for d in office.status("R1")["decisions"]] == ["boss", "boss"]
    assert office.status(office.start("R3"))["decisions"] == []


def test_a_halt_all_that_a_run_never_heard_of_still_voids_its_approvals(office):
    office.start()
    request = office.ask()
    office.ok("approve", request)
    with locked(str(office.journal().with_name("lock")), 1):
        office.ok("halt", "--all")
        office.ok("reopen", "--all")
    assert office.refused("wait", request) == "void"


def test_holds_are_lifted_one_at_a_time(office):
    office.start()
    office.ok("fail", "R1", "--as", "works", "--note", "x")
    office.ok("halt", "R1")
    assert office.status()["holds"] == ["halted", "failed_locked"]
    office.ok("reopen", "R1")
    assert office.status()["holds"] == ["failed_locked"]


def test_a_reopening_covers_only_the_halt_that_was_on_screen(office):
    office.start()
    office.ok("halt", "R1")
    desk = WorkspaceDesk(str(office.root))
    on_screen = desk.view().runs[0]
    office.ok("halt", "R1", "--note", "and a graver reason")
    with pytest.raises(Refusal, match="has changed"):
        desk.decide(Intent.reopen(on_screen))
    assert office.status()["state"] == "halted"


def test_closing_ends_requests_and_a_reopening_names_a_stage_that_was_reached(office):
    office.start(at="audit")
    request = office.ask()
    office.ok("halt", "R1")
    office.ok("close", "R1")
    assert (office.status()["state"], office.status()["outcome"]) == ("done", "closed")
    assert office.refused("wait", request) == "void"
    assert office.refused("reopen", "R1") == "needs-stage"
    assert office.refused("reopen", "R1", "--stage", "execute") == "stage-order"
    office.ok("reopen", "R1", "--stage", "draft")
    assert (office.status()["state"], office.status()["stage"]) == ("running", "draft")


def test_a_read_only_desk_decides_nothing_and_writes_nothing(office):
    office.start("R1", "--limit", "time=0")
    before = office.journal().read_bytes()
    desk = WorkspaceDesk(str(office.root), read_only=True)
    with pytest.raises(Refusal, match="read-only"):
        desk.decide(Intent.halt(desk.view().runs[0]))
    assert office.journal().read_bytes() == before
