"""The hooks that the release's `connect` wrote, run as each runtime runs them."""

import json
import os
import shlex
import shutil
import subprocess

import pytest

from oversight.engine.sessions.membership import session_run_id
from tests.golden.scenes import OPENCLAW, OWN_SETTINGS, PUSH, RUNTIMES, own_agents
from tests.golden.stored import FOLDER, restore
from tests.runtimes.test_openclaw_plugin import Host
from tests.support import Office

# Each runtime's file, and the event and the tool of a shell call.
FILES = {
    "claude-code": (".claude/settings.local.json", "PreToolUse", "Bash"),
    "codex": (".codex/hooks.json", "PreToolUse", "Bash"),
    "gemini-cli": (".gemini/settings.json", "BeforeTool", "run_shell_command"),
}
SESSION = "after-the-upgrade"


@pytest.fixture
def office(same_place):
    return Office(restore(FOLDER / "2", same_place), init=False)


def lines_of(office, runtime):
    """The commands that each event waits for."""
    events = json.loads((office.root / FILES[runtime][0]).read_text())["hooks"]
    return {
        event: [h["command"] for g in groups for h in g["hooks"] if not h.get("asyncRewake")]
        for event, groups in events.items()
    }


def run_line(office, line, payload):
    options = {"capture_output": True, "text": True, "cwd": office.root, "timeout": 120}
    ran = subprocess.run(["/bin/sh", "-c", line], input=json.dumps(payload), **options)
    assert (ran.returncode, ran.stderr) == (0, ""), payload
    return json.loads(ran.stdout or "{}")


def send(office, runtime, event, **fields):
    (line,) = lines_of(office, runtime)[event]
    about = {"hook_event_name": event, "session_id": SESSION, "cwd": str(office.root)}
    return run_line(office, line, about | fields)


def is_refused(office, runtime, command):
    if runtime == "openclaw":
        plugin = json.loads((office.root / OPENCLAW).read_text())["plugins"]["entries"]["oversight"]
        (workspace,) = plugin["config"]["workspaces"]
        event = {"toolName": "exec", "params": {"command": command}}
        where = {"session": SESSION, "cwd": str(office.root)}
        payload = {"hook": "before_tool_call", "event": event, "where": where}
        return run_line(office, shlex.join(workspace["command"]), payload)["block"]
    _, event, tool = FILES[runtime]
    said = send(office, runtime, event, tool_name=tool, tool_input={"command": command})
    own = said.get("hookSpecificOutput", {})
    return "deny" in (said.get("decision"), own.get("permissionDecision"))


def holds_a_push_and_obeys_a_halt(office, refuses):
    before = {run["id"] for run in office.ok("status", "--json").json["runs"]}
    assert not refuses("ls")
    assert refuses(PUSH)
    (run,) = (run for run in office.ok("status", "--json").json["runs"] if run["id"] not in before)
    (request,) = run["requests"]
    assert PUSH in request["summary"]
    assert run["budgets"]["tokens"]["limit"] == 2_000_000
    office.ok("approve", request["id"])
    assert [refuses(PUSH), refuses(PUSH)] == [False, True]
    office.ok("halt", run["id"])
    assert refuses("ls")
    office.ok("reopen", run["id"])
    assert not refuses("ls")
    office.ok("halt", "--all")
    assert refuses("ls")


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_released_line_holds_a_push_and_obeys_a_halt(office, runtime):
    holds_a_push_and_obeys_a_halt(office, lambda command: is_refused(office, runtime, command))


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_so_does_the_released_copy_of_the_openclaw_plugin(office):
    host = Host(os.path.normpath(office.root / OPENCLAW))
    with host.process:
        holds_a_push_and_obeys_a_halt(office, lambda c: (host.shell(c) or {}).get("block", False))


@pytest.mark.parametrize("runtime", FILES)
def test_the_line_of_every_released_event_is_answered(office, runtime):
    call = {"tool_name": FILES[runtime][2], "tool_input": {"command": "ls"}, "prompt": "Look"}
    for event in lines_of(office, runtime):
        assert send(office, runtime, event, **call).keys() <= {"hookSpecificOutput"}
    kinds = {event["kind"] for event in office.events(session_run_id(runtime, SESSION))}
    assert kinds >= {"attach", "prompt", "call", "result", "left"}


@pytest.mark.parametrize("runtime", FILES)
def test_connecting_again_replaces_the_released_lines(office, runtime):
    released = lines_of(office, runtime)
    office.ok("connect", runtime)
    lines = lines_of(office, runtime)
    assert lines.keys() >= released.keys()
    assert {len(commands) for commands in lines.values()} == {1}


def test_disconnecting_takes_back_what_the_release_added(office):
    for runtime in RUNTIMES:
        office.ok("disconnect", runtime)
    assert json.loads((office.root / FILES["claude-code"][0]).read_text()) == OWN_SETTINGS
    assert json.loads((office.root / OPENCLAW).read_text()) == own_agents(office)
    made = (".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json")
    assert [name for name in made if (office.root / name).exists()] == []
