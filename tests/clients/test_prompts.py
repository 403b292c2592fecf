"""Real clients' own prompts and questions: answered at the desk, at the client, or not at all."""

import json
import re
import time
from pathlib import Path

import pytest

from oversight.store.user_state.presence import mark_attended
from tests.asking import DATABASE, EXTRAS
from tests.clients.interactive import Terminal
from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client


@pytest.fixture
def stage(request):
    with rehearsing(CLIENTS[request.param]) as stage:
        stage.watch()
        yield stage


def on(runtime):
    return pytest.mark.parametrize("stage", [runtime], indirect=True)


def at_claude(stage, script):
    terminal = Terminal(stage, script, "--permission-mode", "default")
    terminal.prompt("[go] Go on.")
    return terminal


def answer(terminal, key="Enter"):
    time.sleep(1)  # a dialog takes no key that comes as it appears
    terminal.press(key)


def card(stage, text):
    def found():
        return [r for run in stage.runs() for r in run["requests"] if text in r["summary"]]

    return stage.wait_until(found)[0]


def alarm(stage, text):
    stage.wait_until(lambda: any(text in a["message"] for r in stage.runs() for a in r["alarms"]))
    assert stage.run()["requests"] == []


@on("claude-code")
def test_claude_is_answered_at_the_desk_while_its_own_dialog_shows(stage):
    shell, write = stage.client.shell, stage.client.write(stage.root / "notes")
    ask = {"name": "AskUserQuestion", "input": {"questions": [DATABASE, EXTRAS]}}
    calls = (shell("touch one"), shell("touch two"), write, ask)
    terminal = at_claude(stage, {"[go]": [*map(turn, calls)]})
    terminal.see("Do you want to proceed")
    stage.office.ok("approve", card(stage, "touch one")["id"], "--note", "Just this one")
    stage.office.ok("deny", card(stage, "touch two")["id"], "--note", "One is enough")
    stage.office.ok("approve", card(stage, "+ one")["id"])
    terminal.see("Which database?")
    stage.office.ok("approve", card(stage, "Which")["id"], "--answer", "DuckDB", "--answer", "1,3")
    stage.wait_until(lambda: stage.run()["turn_end"])
    assert [*map(stage.has, ("one", "two", "notes"))] == [True, False, True]
    for words in ("Just this one", "One is enough", "DuckDB", "Cache, Mail"):
        assert words in json.dumps(stage.served())
    assert [d["status"] for d in stage.run()["decisions"]] == ["obeyed"] * 4


@on("claude-code")
def test_claudes_own_user_answers_first(stage):
    slow = "touch one; while [ ! -e done ]; do sleep 1; done"
    calls = map(stage.client.shell, (slow, "touch two"))
    terminal = at_claude(stage, {"[go]": [*map(turn, calls)]})
    first = card(stage, "touch one")
    terminal.see("Do you want to proceed")
    answer(terminal)
    stage.wait_until(lambda: stage.has("one") and not stage.run()["requests"])
    assert "answered in Claude Code's own window" in stage.office.cli("approve", first["id"]).err
    (stage.root / "done").touch()
    second = card(stage, "touch two")
    terminal.see(" touch two\n")
    answer(terminal, "Escape")
    stage.wait_until(lambda: stage.run()["turn_end"])
    assert "refused or interrupted" in stage.office.cli("approve", second["id"]).err
    assert (stage.has("two"), stage.run()["requests"], stage.run()["alarms"]) == (False, [], [])


@on("claude-code")
def test_claudes_plan_and_then_a_halt(stage):
    enter, leave = ({"name": name, "input": {}} for name in ("EnterPlanMode", "ExitPlanMode"))
    touch = stage.client.shell("touch one")
    script = {"[go]": [turn(enter), turn({"name": "Glob", "input": {"pattern": "*"}})]}
    script["[go]"] += [turn(leave, after="planned"), turn(touch)]
    at_claude(stage, script)
    stage.reach("planned")
    plan = Path(re.search(r"/[\w/]+/\.claude/plans/[\w-]+\.md", json.dumps(stage.served()))[0])
    plan.parent.mkdir(exist_ok=True)
    plan.write_text("# Plan\nRename the cart")
    stage.open("planned")
    stage.office.ok("approve", card(stage, "Rename the cart")["id"])
    card(stage, "touch one")
    assert stage.was_told("approved your plan")
    stage.office.ok("halt", stage.run()["id"])
    stage.wait_until(lambda: stage.run()["turn_end"])
    assert (stage.has("one"), stage.run()["requests"]) == (False, [])


@on("claude-code")
def test_a_sub_agents_prompt_reaches_its_user(stage):
    script = {
        "[go]": [turn(*stage.client.delegate("[help]", in_background=True))],
        "[help]": [turn(stage.client.shell("touch one"))],
    }
    terminal = at_claude(stage, script)
    terminal.see("Do you want to proceed")
    answer(terminal)
    stage.wait_until(lambda: stage.has("one") and not stage.run()["requests"])


@on("claude-code")
def test_a_hook_that_times_out_decides_nothing_and_an_exit_clears_the_card(stage):
    path = stage.root / ".claude/settings.local.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["PermissionRequest"][0]["hooks"][0]["timeout"] = 6  # as an older line's 60
    path.write_text(json.dumps(settings))
    calls = map(stage.client.shell, ("touch one", "touch two"))
    terminal = at_claude(stage, {"[go]": [*map(turn, calls)]})
    alarm(stage, "stopped waiting for the desk")
    assert not stage.has("one")
    answer(terminal)
    second = card(stage, "touch two")
    terminal.hang_up()
    stage.wait_until(lambda: not stage.run()["requests"])
    assert "cannot be answered here" in stage.office.cli("approve", second["id"]).err
    assert (stage.has("one"), stage.has("two")) == (True, False)


@on("claude-code")
def test_a_headless_claude_does_not_wait(stage):
    stage.play({"[go]": [turn(stage.client.shell("mkdir one"))]})
    assert (stage.has("one"), stage.run()["requests"], stage.run()["alarms"]) == (False, [], [])


@on("codex")
def test_codex_waits_only_for_a_boss_who_is_there(stage):
    def unsandboxed(command):
        given = {"sandbox_permissions": "require_escalated", "justification": "It must write"}
        return turn(stage.client._script("exec_command", {"cmd": command, **given}))

    config, place = stage.home / ".codex/config.toml", stage.office.workspace().place
    asking = config.read_text().replace('"never"', '"on-request"')
    config.write_text(
        asking.replace("plugins =", "default_mode_request_user_input = true, plugins =")
    )
    arguments = json.dumps({"questions": [{"id": "db", **DATABASE}]})
    ask = {"type": "function_call", "name": "request_user_input", "arguments": arguments}
    names = ("one", "two", "three", "four")
    script = {"[go]": [*(unsandboxed(f"touch {name}") for name in names), turn(ask)]}
    terminal = Terminal(stage, script, "--dangerously-bypass-hook-trust", "-s", "read-only")
    terminal.prompt("Hello.")  # its request for a title would take turns from the script
    stage.wait_until(lambda: any(run["turn_end"] for run in stage.runs()))
    mark_attended(place, True)
    terminal.prompt("[go] Go on.")
    first = card(stage, "touch one")
    assert "OUTSIDE the sandbox" in first["effect"]
    stage.office.ok("approve", first["id"])
    stage.office.ok("deny", card(stage, "touch two")["id"], "--note", "One is enough")
    card(stage, "touch three")
    mark_attended(place, False)
    for name in names[2:]:
        terminal.see(f"start with `touch {name}`")
        alarm(stage, f"touch {name}")
        answer(terminal)
    terminal.see("Which database?")
    alarm(stage, "All about SQLite")
    answer(terminal)
    stage.wait_until(lambda: stage.run()["turn_end"])
    assert [*map(stage.has, names)] == [True, False, True, True]
    assert stage.was_told("One is enough")
    assert stage.run()["alarms"] == []


@on("gemini-cli")
def test_geminis_prompts_are_shown(stage):
    ask = {"name": "ask_user", "args": {"questions": [{**DATABASE, "type": "choice"}]}}
    calls = (stage.client.shell("touch one"), ask, stage.client.write(stage.root / "notes"))
    terminal = Terminal(stage, {"[go]": [*map(turn, calls)]}, "-m", "gemini-2.5-flash")
    terminal.prompt("[go] Go on.")
    for ours, its in (("touch one", "Allow"), ("All about SQLite", "custom"), ("+one", "Apply")):
        alarm(stage, ours)
        terminal.see(its)
        answer(terminal)
    stage.wait_until(lambda: stage.run()["turn_end"])
    assert (stage.has("notes"), stage.run()["alarms"]) == (True, [])
