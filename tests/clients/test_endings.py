"""What really happened to a turn, with real clients: errors, Esc, their own prompts, schedules."""

import json
import time

import pytest

from tests.clients.interactive import Terminal
from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client

PUSH = "git push origin main"
LONG = 'python3 -c \'open("begun", "w"); import time; time.sleep(300)\''
_WORDS = {
    "claude-code": ["--permission-mode", "default"],
    "codex": ["--dangerously-bypass-hook-trust", "-s", "danger-full-access"],
    "gemini-cli": ["-m", "gemini-2.5-flash"],
}


@pytest.fixture(params=CLIENTS)
def stage(request):
    with rehearsing(CLIENTS[request.param]) as stage:
        yield stage


@pytest.fixture
def claude():
    with rehearsing(CLIENTS["claude-code"]) as stage:
        yield stage


def at_a_terminal(stage, script):
    terminal = Terminal(stage, script, *_WORDS[stage.client.runtime])
    terminal.prompt(f"{next(iter(script))} Go on.")
    return terminal


def alarms(run):
    return {alarm["kind"]: alarm["message"] for alarm in run["alarms"]}


def change_settings(stage, change):
    path = stage.root / ".claude/settings.local.json"
    settings = json.loads(path.read_text())
    change(settings)
    path.write_text(json.dumps(settings))


def becomes_idle(stage):
    stage.wait_until(lambda: stage.run()["turn_end"])
    run = stage.run()
    assert (run["turn_end"], run["why_quiet"], run["alarms"]) == ("interrupted", "user", [])
    assert not any(agent["inside"] or agent["status"] == "working" for agent in run["agents"])


def test_a_headless_session_that_dies_of_an_error(stage):
    stage.play({"[go]": [turn(stage.client.shell("touch one")), turn(status=400)]})
    run = stage.run()
    assert (run["state"], run["outcome"], run["turn_end"]) == ("done", "failed", "error")
    assert "Scripted refusal" in alarms(run)["turn_failed"]


def test_a_headless_session_that_finishes(stage):
    stage.play({"[go]": [turn(stage.client.shell("touch one"))]})
    run = stage.run()
    assert (run["outcome"], run["turn_end"], run["alarms"]) == ("completed", "finished", [])


def test_a_spent_quota(claude):
    claude.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    claude.play({"[go]": [turn(status=429)]})
    assert "rate_limit" in alarms(claude.run())["turn_failed"]


def test_an_approval_after_the_exit(stage):
    stage.play({"[go]": [turn(stage.client.shell(PUSH))]})
    stage.office.ok("approve", stage.run()["requests"][0]["id"])
    assert f"`{stage.client.program} " in alarms(stage.run())["approved_not_run"]
    stage.play({"[again]": [turn(stage.client.shell(PUSH))]}, resume=True)
    assert (stage.pushed(), stage.run()["alarms"]) == (["main"], [])


def test_esc_while_it_answers_and_then_an_error(stage):
    terminal = at_a_terminal(stage, {"[go]": [turn(after="asked")], "[fail]": [turn(status=400)]})
    stage.reach("asked")
    terminal.press("Escape")
    becomes_idle(stage)
    terminal.prompt("[fail]")
    stage.wait_until(lambda: stage.run()["turn_end"] == "error")
    assert "Scripted refusal" in alarms(stage.run())["turn_failed"]


def test_a_permitted_command_runs_until_esc(stage):
    terminal = at_a_terminal(stage, {"[go]": [turn(stage.client.shell(LONG))]})
    if stage.client.runtime != "codex":  # which is set up to ask nothing
        stage.wait_until(lambda: any("needs_user" in alarms(run) for run in stage.runs()))
        terminal.see("1. ")
        for _ in range(30):  # on a busy machine, a key may come before the dialog takes any
            if not stage.has("begun"):
                terminal.press("Enter")
                time.sleep(1)
    stage.wait_until(lambda: stage.has("begun"))
    stage.wait_until(lambda: not terminal.status()["alarms"])
    assert "is inside `python3" in stage.run()["activity"]
    terminal.press("Escape")
    becomes_idle(stage)


@pytest.mark.parametrize("has_the_event", [True, False])
def test_esc_at_its_own_prompt(claude, has_the_event):
    if not has_the_event:  # as an earlier release connected it
        change_settings(claude, lambda settings: settings["hooks"].pop("Interrupt"))
    terminal = at_a_terminal(claude, {"[go]": [turn(claude.client.shell(LONG))]})
    terminal.see("Do you want to proceed")
    claude.wait_until(lambda: "needs_user" in alarms(claude.run()))
    terminal.press("Escape")
    becomes_idle(claude)


def test_esc_ends_a_sub_agent_too(claude):
    claude.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"  # one in the background goes on
    script = {"[go]": [turn(*claude.client.delegate("[help]"))], "[help]": [turn(after="asked")]}
    terminal = at_a_terminal(claude, script)
    claude.reach("asked")
    terminal.press("Escape")
    claude.wait_until(lambda: claude.run()["why_quiet"] == "user", 30)
    becomes_idle(claude)


@pytest.mark.parametrize("is_interactive", [True, False])
def test_an_approval_answers_an_ask_rule(claude, is_interactive):
    change_settings(claude, lambda s: s.update(permissions={"ask": ["Bash(git push *)"]}))
    claude.watch()
    script = {"[go]": [turn(claude.client.shell(PUSH))]}
    at_a_terminal(claude, script) if is_interactive else claude.start(script)
    claude.office.ok("approve", claude.request()["id"])
    claude.wait_until(lambda: claude.run()["turn_end"]) if is_interactive else claude.finish()
    assert claude.pushed() == ["main"]


def test_a_skills_inline_push_is_held(claude):
    skill = claude.root / ".claude/skills/ship/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(f"---\ndescription: Ship\nallowed-tools: Bash\n---\nDone: !`{PUSH}`\n")
    claude.watch()
    claude.start({"/ship": []})
    request = claude.request()
    assert (request["summary"], claude.pushed()) == (PUSH, [])
    claude.office.ok("approve", request["id"])
    claude.finish()
    assert claude.pushed() == ["main"]


def test_a_scheduled_prompt_lifts_no_denial(claude):
    push = turn(claude.client.shell(PUSH))
    every_minute = {"name": "CronCreate", "input": {"cron": "* * * * *", "prompt": "[tick]"}}
    change_settings(claude, lambda s: s.update(permissions={"allow": ["CronCreate"]}))
    claude.watch()
    at_a_terminal(claude, {"[go]": [push, turn(every_minute)], "[tick]": [push, turn(after="x")]})
    claude.office.ok("deny", claude.request()["id"])
    claude.wait_until(
        lambda: (claude.folder / "x.reached").exists() or claude.run()["requests"], 150
    )
    assert (claude.run()["requests"], claude.pushed()) == ([], [])
