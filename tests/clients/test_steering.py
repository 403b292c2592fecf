"""The boss's messages and edited commands reach real clients."""

import json

import psutil
import pytest

from tests.clients import real_openclaw
from tests.clients.interactive import Terminal
from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn

pytestmark = [pytest.mark.client, pytest.mark.timeout(600)]


@pytest.fixture(params=CLIENTS)
def stage(request):
    with rehearsing(CLIENTS[request.param]) as stage:
        yield stage


def say(stage, text):
    return stage.office.ok("say", stage.run()["id"], text, "--json").json


def say_at(stage, gate, text):
    stage.reach(gate)
    assert say(stage, text)["hears"] == "at the agent's next step"
    stage.open(gate)


def times_told(stage, text):
    return json.dumps(stage.served()[-1]["request"]).count(text)


def fates(stage):
    return [(decision["verb"], decision["status"]) for decision in stage.run()["decisions"]]


def approve_instead(stage, command):
    stage.office.ok("approve", stage.request()["id"], "--instead", command)


def test_a_message_goes_once_to_the_main_agent_and_a_late_one_holds_the_turn_open(stage):
    client = stage.client
    helping = [turn(client.shell("touch two"), after="helping"), turn(*client.report_back())]
    steps = [turn(client.shell("touch one"), after="working")]
    steps += [*map(turn, client.delegate("[help] Do it.")), turn(text="Which?", after="ending")]
    stage.office.ok("connect", client.runtime, "--user")  # so every hook has a twin
    stage.start({"[go]": [*steps, turn(client.shell("touch three"))], "[help]": helping})
    say_at(stage, "working", "Mind the apricots")
    say_at(stage, "helping", "Mind the bananas")
    say_at(stage, "ending", "Mind the cherries")
    stage.finish()
    assert times_told(stage, "apricots") == times_told(stage, "bananas") == 1
    # Claude Code words one refusal of a turn's end in two ways.
    assert times_told(stage, "cherries") == (2 if client.runtime == "claude-code" else 1)
    helpers = [each for each in stage.served() if each["marker"] == "[help]"]
    assert helpers
    assert "bananas" not in json.dumps(helpers)
    assert stage.has("three")
    assert fates(stage) == [("say", "heard")] * 3
    assert (stage.run()["turn_end"], stage.run()["last_message"]) == ("finished", "Very well.")


def edited_pushes(shell):
    """The first is repeated after the boss's answer, and the second waits for it."""
    first, second = (turn(shell(f"git push origin main:{name}")) for name in ("one", "two"))
    return [
        first,
        turn(shell("touch meanwhile"), after="refused"),
        first,
        second | {"after": "desk"},
    ]


def edit_both(stage):
    stage.reach("refused")
    approve_instead(stage, "git push origin main:uno")
    stage.open("refused")
    stage.reach("desk")
    stage.watch()
    stage.open("desk")
    approve_instead(stage, "touch edited\ngit push origin main:dos")


def assert_only_the_edits_ran(stage):
    assert (stage.pushed(), stage.has("edited")) == (["dos", "uno"], True)
    assert stage.was_told("in its place: `touch edited")
    run = stage.run()
    assert (fates(stage)[-2:], run["alarms"]) == ([("approve", "obeyed")] * 2, [])
    results = [
        e["data"]["summary"] for e in stage.office.events(run["id"]) if e["kind"] == "result"
    ]
    assert results[-2:] == ["git push origin main:uno", "touch edited git push origin main:dos"]


def test_only_the_bosss_wording_of_a_command_runs(stage):
    stage.office.ok("connect", stage.client.runtime, "--user")
    stage.start({"[go]": edited_pushes(stage.client.shell)})
    edit_both(stage)
    stage.finish()
    assert_only_the_edits_ran(stage)


def listeners(stage):
    inside = psutil.Process(stage.process.pid).children(recursive=True)
    everyone = psutil.process_iter(["cmdline"])
    return [p for p in everyone if p in inside and "--listen" in (p.info["cmdline"] or ())]


def test_an_idle_claude_code_is_woken():
    with rehearsing(CLIENTS["claude-code"]) as stage:
        stage.office.ok("connect", "claude-code", "--user")
        script = {
            "[go]": [turn(text="Red or blue?")],
            "[blue]": [turn(stage.client.write(stage.root / "blue")), turn(text="Painted.")],
            "[again]": [turn(text="Two coats.")],
        }
        terminal = Terminal(
            stage, script, "--permission-mode", "default", "--allowedTools", "Write"
        )
        terminal.prompt("[go] Paint it.")
        stage.wait_until(lambda: stage.run()["unread"] and stage.run()["hears"] == "at once")
        run_id = stage.run()["id"]
        say(stage, "[blue] Blue, please")
        stage.wait_until(lambda: stage.run()["last_message"] == "Painted.")
        assert (stage.run()["unread"], times_told(stage, "Blue, please")) == (True, 1)
        assert stage.run()["latest_prompt"] == "[blue] Blue, please"
        changed = stage.office.ok("diff", run_id, "--turn", "2", "--json").json["files"]
        assert [file["path"] for file in changed] == ["blue"]

        stage.office.ok("halt", run_id)
        assert say(stage, "[again] Once more")["hears"] == "after you reopen the run"
        stage.office.ok("reopen", run_id)
        terminal.see("Two coats.")
        stage.wait_until(lambda: len(listeners(stage)) == 1)
        terminal.prompt("/exit")
        stage.wait_until(lambda: stage.run()["state"] == "done" and not listeners(stage))


def test_openclaw():
    with rehearsing(real_openclaw.OpenClaw()) as stage:
        shell = real_openclaw.shell
        steps = [turn(shell("touch one"), after="working"), turn(text="Which?", after="ending")]
        gateway = real_openclaw.Gateway(stage, {"[go]": steps, "[push]": edited_pushes(shell)})
        gateway.send("[go]")
        stage.reach("working", patience=400)  # it is slow to start
        say_at(stage, "working", "Mind the apricots")
        say_at(stage, "ending", "Mind the cherries")
        stage.wait_until(lambda: stage.run()["hears"] == "at the agent's next prompt")
        assert fates(stage) == [("say", "heard"), ("say", "written")]
        assert times_told(stage, "apricots") == 1
        gateway.send("[push]")
        stage.reach("refused")
        assert times_told(stage, "cherries") == 1
        edit_both(stage)
        gateway.wait()
        assert_only_the_edits_ran(stage)
