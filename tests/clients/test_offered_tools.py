"""No real client offers its model a tool that `tests/guard/tools/` does not list."""

import json
import re

import pytest

from oversight.runtimes.openclaw.tools import is_envelope
from tests.clients.real_clients import CLIENTS
from tests.clients.real_openclaw import OpenClaw
from tests.clients.rehearsal import rehearsing, turn
from tests.guard.offered import listed

pytestmark = [pytest.mark.client, pytest.mark.timeout(600)]


def requests_of(client, *turns):
    with rehearsing(client) as stage:
        stage.play({"[main]": turns})
        return [each["request"] for each in stage.served() if each["marker"]]


def assert_listed(runtime, direct, deferred):
    assert direct
    assert deferred
    assert {*direct, *deferred} - {tool for tool, _, _ in listed(runtime)} == set()


def test_claude_code():
    [request] = requests_of(CLIENTS["claude-code"])
    said = json.dumps([request["system"], request["messages"]])
    deferred = re.search(r"deferred tools are now available.*?them:((?:\\n\w+)+)", said)[1]
    direct = [tool["name"] for tool in request["tools"]]
    assert_listed("claude-code", direct, deferred.split("\\n")[1:])


def test_codex():
    script = "text(ALL_TOOLS.map(tool => tool.name).join(' '))"
    listing = turn({"type": "custom_tool_call", "name": "exec", "input": script})
    items = requests_of(CLIENTS["codex"], listing)[-1]["input"]
    direct = {
        space["name"].removeprefix("functions") + tool["name"]
        for item in items
        for space in item.get("tools", ())
        for tool in space["tools"]
    }
    [printed] = (item["output"] for item in items if item["type"] == "custom_tool_call_output")
    inner = printed[-1]["text"].replace("__", "").replace("exec_command", "Bash").split()
    unheard = {"exec", "wait", "write_stdin"}  # these fire no hook
    assert_listed("codex", direct - unheard, set(inner) - unheard)


def test_gemini_cli():
    client = CLIENTS["gemini-cli"]
    main, sub, *_ = requests_of(client, turn(*client.delegate("[main] Help.")))
    offered = (
        [each["name"] for tool in request["tools"] for each in tool["functionDeclarations"]]
        for request in (main, sub)
    )
    assert_listed("gemini-cli", *offered)


def test_openclaw():
    [request] = requests_of(OpenClaw())
    direct = [tool["name"] for tool in request["tools"] if not is_envelope(tool["name"], "")]
    deferred = re.findall(r"(?m)^- ([\w-]+) \([\w-]+\):", request["system"][0]["text"])
    assert_listed("openclaw", direct, deferred)
