"""Several workspaces on one desk."""

import json
import shutil
import subprocess
from itertools import islice

import pytest

from oversight.api.boss import Intent
from oversight.api.workspaces import desk_for
from tests.session import until
from tests.support import OVERSIGHT, Office
from tests.test_notifications import an_inbox, following
from tests.ui.driver import Boss


@pytest.fixture
def offices(tmp_path):
    """Two of them have folders of one name, and all have a run R1."""
    made = [Office(tmp_path / name) for name in ("shop", "billing", "old/shop")]
    for office in made:
        office.start("R1", at="audit")
    return made


def desk_over(*offices, everywhere=False):
    folders = [str(office.root) for office in offices]
    return desk_for(None, folders, everywhere=everywhere)


def states(offices):
    return [office.status()["state"] for office in offices]


def test_three_workspaces_are_answered_from_one_inbox_and_notified(offices, home):
    async def journey(boss):
        requests = [office.ask(text=f"send {n}") for n, office in enumerate(offices)]
        await boss.until(lambda: "3 need you" in boss.screen and "not reaching" in boss.screen)
        inbox.up()
        await boss.until(lambda: all(inbox.has(f"send {n}") for n in range(3)))
        for name, answer in (("shop", "approve"), ("billing", "deny"), ("old/shop", "approve")):
            await boss.press("next_request")
            assert f"  {name}/R1 · external" in boss.screen
            await boss.wait(1)
            before = len(boss.board.cursor.inbox)
            await boss.press(answer, after=1)
            await boss.until(lambda before=before: len(boss.board.cursor.inbox) < before)
            await boss.press("previous_request")
        codes = [o.cli("wait", request).code for o, request in zip(offices, requests, strict=True)]
        assert codes == [0, 3, 0]

    with an_inbox(home) as inbox:
        Boss(desk_over(*offices)).plays(journey)


def test_one_key_halts_everything_and_one_reopens_it(offices):
    offices[1].ok("halt", "R1")

    async def journey(boss):
        await boss.press("halt_all")
        assert states(offices) == ["halted"] * 3
        await boss.until(lambda: "ALL HALTED" in boss.screen)
        offices[0].ok("reopen", "--all")
        await boss.until(lambda: "all runs in billing, old/shop" in boss.screen)
        await boss.wait(1)
        await boss.press("reopen_all")
        assert states(offices) == ["running", "halted", "running"]

    Boss(desk_over(*offices)).plays(journey)


def test_a_copied_workspace_has_the_same_request_and_its_own_answer(offices, tmp_path):
    offices[0].ask()
    copy = Office(shutil.copytree(offices[0].root, tmp_path / "copy"), init=False)
    desk = desk_over(offices[0], copy)
    (theirs,) = (request for request in desk.view().requests if request.workspace == "copy")
    desk.decide(Intent.answer(theirs, "deny"))
    assert states([offices[0], copy]) == ["waiting", "running"]


def test_a_broken_workspace_is_named_and_still_halted(offices):
    config = offices[1].write(".oversight/config.toml", "[stall")
    desk = desk_over(*offices)
    view = desk.view()
    assert (len(view.runs), str(config) in view.alarms[0].message) == (3, True)
    assert desk.decide(Intent.halt_all()).warnings == ()
    config.write_text("")
    assert states(offices) == ["halted"] * 3


def test_everywhere_finds_known_workspaces_and_later_ones(offices, tmp_path):
    shutil.rmtree(offices[2].root)
    with following(desk_over(everywhere=True)) as views:
        until(lambda: {run.workspace for run in views[-1].runs} == {"shop", "billing"})
        Office(tmp_path / "new").start()
        until(lambda: len(views[-1].runs) == 3)


def test_watch_streams_each_request_with_its_workspace(offices):
    asked = {str(office.root): office.ask() for office in offices}
    command = [*OVERSIGHT, "watch", "--everywhere", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        try:
            events = (e for e in map(json.loads, watch.stdout) if e["event"] == "request")
            assert {event["root"]: event["id"] for event in islice(events, 3)} == asked
        finally:
            watch.kill()
