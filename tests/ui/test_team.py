"""Starting a team from the dashboard, and following its roles. The client is a stand-in."""

import asyncio
import os
import signal

import pytest

from oversight.api.desks.merged import MergedDesk
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.model import OversightError
from oversight.store.processes import is_running
from tests.session import Session
from tests.support import Office
from tests.team.conftest import ends, team, unconnected, until  # noqa: F401
from tests.ui.driver import Boss, QuietDesk
from tests.ui.team_scenes import TeamDesk
from tests.ui.test_typing import Typist

# ruff: noqa: F811

WORDS = ("pair.toml", "Write a note", "--runtime=claude-code", "--id=R1")
REJECTS = ["runs", "oversight reject RUN --as checker --note Shorter"]


@pytest.fixture
def office(tmp_path):
    """Ends whichever `oversight run` a dashboard has left behind."""
    yield (office := Office(tmp_path / "shop"))
    for run_id in office.workspace().all_ids():
        process = office.workspace().open(run_id).read().get("team", {}).get("process")
        if is_running(process):
            os.kill(int(process.partition(":")[0]), signal.SIGTERM)
            ends(process)


def play(office, journey, size=(100, 40), **options):
    Boss(QuietDesk(str(office.root), **options)).plays(journey, size)


async def types(boss, text, then="tab"):
    await boss.types(["space" if each == " " else each for each in text], then=then)


async def fills_in(boss, sentence="Write a note"):
    await boss.press("start_team")
    await boss.click("a file")
    await boss.press("tab")
    await types(boss, "pair.toml")
    await boss.press("tab")
    await types(boss, sentence)
    await boss.click("Run id")
    await types(boss, "R1", then="enter")


async def confirms(boss):
    await boss.wait(1)
    await boss.press("enter", after=1)


def test_a_team_starts_only_once_its_preview_is_confirmed_and_outlives_the_dashboard(team):
    team.plan(writer=[["meets", "boss"]])
    dry_run = team.run("--dry-run").out.splitlines()

    async def journey(boss):
        assert "ctrl+n start a team" in boss.screen
        await fills_in(boss)
        assert all(row[:60].strip() in boss.screen for row in dry_run)
        await boss.press("escape")
        assert "Write a note" in boss.screen
        await boss.press("enter", after=1)
        assert not team.office.workspace().all_ids()
        await confirms(boss)
        assert "The team of R1 has started." in boss.screen
        assert boss.board.cursor.run.id == "R1"

    play(team.office, journey)
    leader = team.state()["team"]["process"]
    assert os.getsid(int(leader.partition(":")[0])) != os.getsid(0)
    (team.folder / "boss").touch()
    assert until(lambda: team.state()["outcome"]) == "completed"


def test_a_mistake_is_said_in_the_form(team):
    async def journey(boss):
        await fills_in(boss, "")
        assert "Say what the task is" in boss.screen
        await boss.click("What to do")
        await types(boss, "--dry-run")
        await boss.click("By role")
        await types(boss, "writer=clod", then="enter")
        assert "There is no runtime 'clod'" in boss.screen

    play(team.office, journey)


def test_an_unconnected_client_is_not_offered(unconnected):
    async def journey(boss):
        await fills_in(boss)
        assert (
            "No installed runtime is connected. Run `oversight connect claude-code`" in boss.screen
        )

    play(unconnected.office, journey)


def test_a_failure_to_start_is_shown_and_the_form_comes_back(team, monkeypatch):
    broken = team.folder / "python"
    broken.write_text("#!/bin/sh\necho Starting\necho 'The disk is full.' >&2\nexit 1\n")
    broken.chmod(0o755)

    async def journey(boss):
        await fills_in(boss)
        monkeypatch.setattr("oversight.api.desks.teams._OVERSIGHT", [str(broken)])
        await confirms(boss)
        assert "The team did not start. The disk is full." in boss.screen
        assert "Write a note" in boss.screen

    play(team.office, journey)


def test_what_has_changed_since_the_preview_is_not_launched(team):
    desk = WorkspaceDesk(str(team.office.root))
    plan = desk.plan_team("", WORDS)
    path = team.office.root / "pair.toml"
    path.write_text(path.read_text().replace('["notes"]', '["src"]'))
    with pytest.raises(OversightError, match="has changed"):
        desk.start_team(plan)
    assert not team.office.workspace().all_ids()


def test_a_desk_of_several_starts_it_in_the_chosen_workspace(team, tmp_path):
    roots = [str(Office(tmp_path / "other").root), str(team.office.root)]

    async def journey(boss):
        await boss.press("start_team")
        assert "No installed runtime is connected" in boss.screen
        await boss.press("pageup", "right", "escape")
        await fills_in(boss)
        await confirms(boss)
        assert (boss.board.cursor.run.workspace, boss.board.cursor.run.id) == ("shop", "R1")

    Boss(MergedDesk(lambda: roots, QuietDesk, read_only=False)).plays(journey, (100, 40))


def test_a_task_that_is_done_needs_another_id(team):
    assert team.run().code == 0
    with pytest.raises(OversightError, match="R1 has ended"):
        WorkspaceDesk(str(team.office.root)).plan_team("", WORDS)


def test_a_read_only_desk_and_a_replay_start_nothing(team):
    team.office.start("R0")

    async def read_only(boss):
        await boss.press("start_team")
        assert "Cannot start a team. This dashboard is read-only." in boss.screen
        with pytest.raises(OversightError, match="read-only"):
            boss.desk.start_team(boss.desk.plan_team("", WORDS))

    async def replaying(boss):
        await boss.press("replay", "start_team")
        assert "A replay decides nothing" in boss.screen
        with pytest.raises(OversightError, match="replay"):
            boss.desk.start_team(boss.desk.plan_team("", WORDS))

    play(team.office, read_only, read_only=True)
    play(team.office, replaying)


def test_a_killed_team_shows_as_stopped_and_a_key_continues_it(team):
    team.plan(writer=[["hangs"]])
    team.start()
    client = team.hanging()

    async def journey(boss):
        await boss.press("continue_team")
        assert "has no team that has stopped" in boss.screen
        team.process.kill()
        team.process.wait()
        ends(client)
        await boss.sees_news()
        assert "Team stopped. `oversight run` has died.  ctrl+r continue" in boss.screen
        assert "go on with: oversight run pair" in team.office.ok("status").out
        await boss.press("continue_team")
        assert "Continue · R1" in boss.screen
        await confirms(boss)
        assert "Team stopped" not in boss.screen

    play(team.office, journey)
    assert until(lambda: team.state()["outcome"]) == "completed"


def test_a_killed_role_is_no_failure_that_was_kept_from_justice(team):
    team.words = ["ministries", "Publish it", "--id", "R1"]
    team.plan(state_affairs=[["hangs"]])
    team.start()
    team.hanging()
    team.process.kill()
    team.process.wait()
    until(lambda: any(event["kind"] == "result" for event in team.office.events()))
    assert team.office.alarms() == ["team_stopped"]


def test_a_role_that_does_nothing_is_named(team):
    team.plan(writer=[["says", "Hm."]] * 2)
    team.start()
    team.request()

    async def journey(boss):
        assert "Approving starts the role again" in boss.screen
        await boss.press("timeline")
        assert "writer · a session end without acting" in boss.screen
        await boss.press("agents")
        assert "! did nothing" in boss.screen

    play(team.office, journey, (160, 50))


@pytest.fixture
def rewriting(team):
    """The checker has rejected once, and the writer is at work in its second session."""
    team.plan(writer=[["follows"], ["hangs"]], checker=[REJECTS])
    team.start()
    team.hanging()
    return team


def test_each_roles_sessions_can_be_read_in_order(rewriting):
    async def journey(boss):
        await boss.press("conversation", "zoom")
        assert "● writer   checker" in boss.screen
        assert "session 2/2" in boss.screen
        assert "Thinking." in boss.screen
        await boss.press("previous_turn")
        assert "session 1/2" in boss.screen
        assert "Bash oversight step R1 write" in boss.screen
        await boss.press("next_file")
        assert "Bash oversight reject R1" in boss.screen
        await boss.press("agents")
        await boss.click("writer ")
        assert "Thinking." in boss.screen

    play(rewriting.office, journey)


def test_the_conversation_follows_the_role_at_work_unless_one_is_chosen(team):
    team.plan(writer=[["meets", "go"]], checker=[["hangs"]])
    team.start()
    team.until(lambda: (team.folder / "writer").exists())
    following, choosing = (Boss(QuietDesk(str(team.office.root))) for _ in range(2))

    async def follows(boss):
        await boss.press("conversation", "zoom")
        assert "● writer" in boss.screen
        (team.folder / "go").touch()
        team.hanging()
        for _ in range(30):  # a transcript is read in the background, once a second
            await boss.sees_news()
            if "Thinking." not in boss.screen:
                await asyncio.sleep(0.2)
        assert "Thinking." in boss.screen

    async def chooses(boss):
        await boss.press("conversation", "zoom")
        await boss.click("writer")
        await boss.sees_news()
        assert "● checker" in boss.screen
        assert "Thinking." not in boss.screen
        await boss.press("pick_agent", "enter", after=1)
        assert "Thinking." in boss.screen

    following.plays(follows)
    choosing.plays(chooses)


def test_roles_stand_for_their_sessions_on_screen_and_in_status(rewriting):
    async def journey(boss):
        shown = ""
        for tab in ("agents", "timeline"):
            await boss.press(tab, "zoom")
            shown += boss.screen
            await boss.press("escape")
        assert "writer ● working claude-code fake 2" in " ".join(shown.split())
        assert not any(word in shown for word in ("exec-", "attached", "prompted", "your turn"))
        assert not any(key[:11] in shown for key in rewriting.state()["team"]["seats"])

    play(rewriting.office, journey)
    assert "checker ended claude-code fake 1 200" in " ".join(
        rewriting.office.ok("status", "R1").out.split()
    )
    roles = rewriting.office.status()["roles"]
    assert [(role["id"], len(role["sessions"])) for role in roles] == [
        ("writer", 2),
        ("checker", 1),
    ]


def test_a_message_goes_to_the_role_on_show_or_to_another(rewriting):
    async def journey(boss):
        await boss.press("conversation", "next_file")
        await boss.press("say", after=1)
        assert "To checker" in boss.screen
        assert "It will be heard when checker is next started." in boss.screen
        await boss.press("tab", after=1)
        assert "It will be heard at the agent's next step." in boss.screen
        await boss.types("Shorter", then="space")
        await confirms(boss)

    play(rewriting.office, journey)
    assert [message["to"] for message in rewriting.state()["unsaid"]] == ["writer"]


def test_sessions_that_were_started_by_hand_go_by_their_roles_too(office):
    office.start("R1")
    for role, tokens in (("works", 700), ("war", 300)):
        session = Session(office, role)
        session.oversight(f"note R1 here --as {role}")
        session.respond(tokens)
        session.call("ls")
    roles = {role["id"]: role for role in office.status()["roles"]}
    assert {name: role["tokens"] for name, role in roles.items()} == {"works": 700, "war": 300}
    assert round(sum(role["usd"] for role in roles.values()), 9) == office.status()["usage"]["usd"]


@pytest.mark.parametrize(
    "parts",
    [
        ["Note: team\nWe should start a team\n", 2, "\n"],
        ["Todo:start a team\nPublish it\n", 2, "\n", 2, "\n"],
        [["ctrl+n"], "Publish it\nand so on\n", 2, "\n"],
        [["ctrl+n"], "Publish it\n\n"],
    ],
)
def test_stray_typing_starts_no_team(parts):
    async def journey(boss):
        await boss.write(*parts)
        await boss.rest()
        assert not boss.desk.started

    Typist(TeamDesk()).plays(journey)


def test_the_palette_starts_one_with_every_field():
    async def journey(boss):
        await boss.write(":", 1, "start a team", 1, "\n", 1, "-v\t", ["right"], "\tm\twar=codex\t")
        await boss.write("tokens=9k usd=2\tmake, npm test\tR7\t", ["right"], "\n")
        await boss.rest()
        await boss.write(1, "\n")
        await boss.rest()
        flags = "runtime=codex,model=m,id=R7,role=war=codex,limit=tokens=9k,limit=usd=2"
        flags += ",allow=make,allow=npm test,pilot"
        assert boss.desk.started == [("ministries", " -v", *(f"--{f}" for f in flags.split(",")))]

    Typist(TeamDesk()).plays(journey)
