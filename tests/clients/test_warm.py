"""Each real client's hooks are answered by the server of a `watch` that runs as the service."""

import json
from contextlib import suppress

import psutil
import pytest

from tests.clients.interactive import Terminal
from tests.clients.rehearsal import turn
from tests.clients.test_endings import _WORDS, PUSH, stage  # noqa: F401

pytestmark = pytest.mark.client

BRANCHES = ["a", "b", "c"]  # several, since on a busy machine a hook may give up on the server
_UNASKED = {
    "claude-code": ["--allowedTools", "Bash(touch *)"],
    "gemini-cli": ["--approval-mode", "yolo"],
}


def is_held_by_a_worker(stage):  # noqa: F811
    """One that has a payload has a second thread."""
    for process in psutil.Process(stage.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "oversight.api.warm.server" in process.cmdline() and process.num_threads() > 1:
                return True
    return False


def test_calls_an_approval_and_a_halt(stage):  # noqa: F811
    shell, runtime = stage.client.shell, stage.client.runtime
    turns = [
        turn(shell("touch one"), shell("touch two")),
        *(turn(shell(f"{PUSH}:{b}")) for b in BRANCHES),
    ]
    script = {"[go]": [*turns, turn(shell("touch late"), after="pushed")]}
    terminal = Terminal(stage, script, *_WORDS[runtime], *_UNASKED.get(runtime, ()))
    terminal.beside("watch", "--everywhere")

    def is_serving():
        facts = json.loads(terminal.output_of("service", "status", "--json"))
        return facts["watching"] and facts["answers_hooks"]

    stage.wait_until(is_serving)
    terminal.prompt("Hello.")  # Codex has the first prompt titled, which would use up the script
    terminal.see("Very well.")
    terminal.prompt("[go] Go on.")
    were_warm = []
    for number in range(len(BRANCHES)):
        request = stage.request()
        were_warm.append(is_held_by_a_worker(stage))
        assert stage.pushed() == BRANCHES[:number]
        stage.office.ok("approve", request["id"])
    assert (any(were_warm), stage.has("one"), stage.has("two")) == (True, True, True)
    stage.reach("pushed")
    run = terminal.status()
    assert (stage.pushed(), run["state"], run["alarms"]) == (BRANCHES, "running", [])

    def kinds():
        return [event["kind"] for event in stage.office.events(run["id"])]

    assert (kinds().count("call"), kinds().count("result")) == (5, 5)
    refused = kinds().count("blocked")
    stage.office.ok("halt", run["id"])
    stage.open("pushed")
    stage.wait_until(lambda: kinds().count("blocked") > refused)
    assert not stage.has("late")
    stage.office.ok("check")
