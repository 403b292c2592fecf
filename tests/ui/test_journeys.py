"""The boss at work on a real workspace: what the screen says, and what lands on disk."""

import json
import subprocess

from oversight.api.desks.workspace import WorkspaceDesk
from tests.support import FakeClock, Office
from tests.ui.driver import Boss, QuietDesk


def decisions(office):
    folder = office.journal().parent / "decisions"
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]


def test_a_request_arrives_live_and_one_press_approves_it(office):
    async def journey(boss):
        rings = []
        boss.app.bell = lambda: rings.append(True)
        request = office.ask(text="post the prices")
        await boss.until(lambda: "1 needs you" in boss.screen)
        await boss.wait(0.6)
        await boss.press("approve", "decisions")
        assert [d["verb"] for d in decisions(office)] == ["approve"]
        await boss.until(lambda: "written" in boss.screen)
        office.ok("wait", request)
        await boss.until(lambda: "written → obeyed" in boss.screen)
        assert rings == [True]

    Boss(WorkspaceDesk(str(office.root))).plays(journey)


def test_a_denial_carries_its_note_and_the_notes_letters_are_not_commands(office):
    office.ask()

    async def journey(boss):
        boss.send("D")
        await boss.types("hold on")
        assert [(d["verb"], d["note"]) for d in decisions(office)] == [("deny", "hold on")]

    Boss(QuietDesk(str(office.root))).plays(journey)


def test_halt_hits_the_selected_run_and_reopen_lifts_it(office):
    office.start("R2")
    office.ask("R1")

    async def journey(boss):
        await boss.press("down", "halt")
        assert [office.status(r)["state"] for r in ("R1", "R2")] == ["waiting", "halted"]
        await boss.wait(0.6)
        await boss.click("Reopen o")
        assert office.status("R2")["state"] == "running"

    Boss(QuietDesk(str(office.root))).plays(journey)


def test_halting_all_shows_a_banner_until_it_is_lifted(office, boss):
    async def journey(boss):
        await boss.press("help", "halt_all")
        assert "ALL HALTED" in boss.screen
        assert office.status()["state"] == "halted"
        await boss.press("reopen_all", after=0.6)
        assert "ALL HALTED" not in boss.screen
        assert office.status()["state"] == "running"

    boss.plays(journey)


def test_closing_asks_first_and_reopening_asks_for_a_stage(office, boss):
    async def journey(boss):
        await boss.press("close", "escape")
        assert office.status()["state"] == "running"
        await boss.press("close", "enter")
        assert office.status()["outcome"] == "closed"
        await boss.press("reopen", after=0.6)
        await boss.types("draft")
        assert (office.status()["state"], office.status()["stage"]) == ("running", "draft")

    boss.plays(journey)


def test_a_locked_key_asks_for_its_passphrase_but_never_for_a_halt(office, home):
    key = home / "config" / "oversight" / "boss_key"
    lock = ["ssh-keygen", "-q", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", key]
    subprocess.run(lock, check=True, capture_output=True)
    office.start("R2")
    office.ask()

    async def journey(boss):
        await boss.press("down", "halt")
        assert office.status("R2")["state"] == "halted"
        await boss.press("approve")
        await boss.types("hush")
        assert "Your key is locked" in boss.screen
        assert decisions(office) == []
        await boss.types("open sesame")
        assert [d["verb"] for d in decisions(office)] == ["approve"]
        assert "key ✓" in boss.screen

    Boss(QuietDesk(str(office.root))).plays(journey)


def test_a_read_only_desk_says_why_it_decides_nothing(office):
    office.ask()

    async def journey(boss):
        assert "READ-ONLY" in boss.screen
        assert not any(map(boss.can, ("approve", "deny", "halt", "reopen")))
        await boss.press("halt")
        assert "Cannot halt. This dashboard is read-only." in boss.screen
        assert decisions(office) == []

    Boss(QuietDesk(str(office.root), read_only=True)).plays(journey)


def test_without_a_key_only_halting_works(office, home):
    office.ask()
    (home / "config" / "oversight" / "boss_key").unlink()

    async def journey(boss):
        assert "no key to sign with" in boss.screen
        await boss.press("approve", "halt")
        assert [d["verb"] for d in decisions(office)] == ["halt"]

    Boss(QuietDesk(str(office.root))).plays(journey)


def test_a_stall_shows_and_can_be_snoozed(office):
    clock = FakeClock()
    clock.at, clock.awake = office.workspace().clock()
    clock.advance(3600)
    office.start("R2", pipeline="session")
    office.ok("close", "R1")

    async def journey(boss):
        assert "1 stalled" in boss.screen
        await boss.press("snooze")
        assert [alarm.snoozed for alarm in boss.board.cursor.run.alarms] == [True]

    Boss(QuietDesk(str(office.root), clock=clock, read_only=True)).plays(journey)


def test_evidence_is_rendered_and_a_later_edit_is_pointed_out(office):
    report = office.root / "org" / "done.md"
    report.parent.mkdir(exist_ok=True)
    report.write_text("# Sent\n\nAll **1,204** prices.\n")
    office.ok("step", "R1", "execute", "--as", "works", "--evidence", report)

    async def journey(boss):
        await boss.press("evidence")
        assert "All 1,204 prices." in boss.screen
        report.write_text("None.\n")
        await boss.press("evidence")
        assert "changed since it was given" in boss.screen

    Boss(QuietDesk(str(office.root))).plays(journey)


def test_an_empty_folder_says_what_to_do_and_then_shows_the_first_run(tmp_path):
    async def journey(boss):
        assert "oversight init" in boss.screen
        await boss.press("approve", "halt", "down", "next_pane", "zoom", "evidence", "back")
        Office(tmp_path).start("first")
        await boss.until(lambda: "RUNNING" in boss.screen)
        assert boss.board.cursor.run.id == "first"

    Boss(WorkspaceDesk(str(tmp_path))).plays(journey)
