"""OpenClaw's payloads, as signals and calls."""

import json
import shutil

import pytest

from oversight.api.hook import answer
from oversight.engine.hook.signals import Reply
from oversight.runtimes import resume_command
from oversight.runtimes.openclaw import hooks

WHERE = {"session": "agent:main:main#1", "cwd": "/shop", "owners": ["telegram:7"]}
OWNER = {"channel": "telegram", "senderId": "7", "senderIsOwner": True}
STRANGER = {"channel": "telegram", "senderId": "9", "senderIsOwner": False}
REMINDER = {"schedule": {"kind": "at"}, "payload": {"kind": "systemEvent"}}


def signal_of(hook, ctx=None, **event):
    return hooks.read({"hook": hook, "event": event, "ctx": ctx, "where": WHERE})


def call_of(tool, given, ctx=None):
    return signal_of("before_tool_call", ctx, toolName=tool, params=given).call


@pytest.mark.parametrize(
    ("tool", "given", "kind", "fields"),
    [
        ("exec", {"command": "ls", "host": "auto"}, "shell", {"command": "ls", "cwd": "/shop"}),
        ("exec", {"command": "ls", "workdir": "../etc"}, "shell", {"cwd": "/etc"}),
        (
            "exec",
            {"command": "$A", "env": {"A": "b c"}},
            "shell",
            {"command": "export A='b c'\n$A"},
        ),
        ("exec", {"command": "ls", "node": "a\nb"}, "shell", {"command": "# node='a\\nb'\nls"}),
        ("exec", {"command": ["ls"]}, "unknown", {}),
        ("exec", "ls", "unknown", {}),
        ("process", {"action": "poll"}, "harmless", {}),
        ("process", {"action": "write", "data": "ls\n"}, "shell", {"command": "ls\n"}),
        ("process", {"action": "paste", "text": "ls"}, "shell", {"command": "ls"}),
        ("process", {"action": "send-keys", "keys": ["y", "Enter"]}, "shell", {"command": "y\n"}),
        ("process", {"action": "send-keys", "keys": ["C-c"]}, "harmless", {}),
        ("process", {"action": "send-keys", "keys": ["Up", "Enter"]}, "unknown", {}),
        ("process", {"action": "send-keys", "hex": ["6c"]}, "unknown", {}),
        ("terminal", {"action": "input", "data": "ls"}, "shell", {"command": "ls"}),
        ("write", {"path": "@.env"}, "write", {"paths": ("@.env", ".env")}),
        ("edit", {"path": "file:///a%20b"}, "write", {"paths": ("/a b",)}),
        ("write", {}, "unknown", {}),
        ("ls", {}, "read", {"paths": (".",)}),
        ("pdf", {"pdfs": ["a", "b"]}, "read", {"paths": ("a", "b")}),
        (
            "apply_patch",
            {"input": "*** Update File: a\r\n*** Move to: b\r\n  *** Delete File: c\r\n"},
            "write",
            {"paths": ("a", "b"), "deletes": ("c",)},
        ),
        ("apply_patch", {"input": "--- a\n+++ b"}, "unknown", {}),
        ("web_search", {"query": "a"}, "web", {"urls": ()}),
        ("web_fetch", {"url": "https://a.example"}, "web", {"urls": ("https://a.example",)}),
        ("browser", {"action": "open", "targetUrl": "a.example"}, "web", {"urls": ("a.example",)}),
        ("browser", {"action": "act"}, "unknown", {}),
        ("message", {"action": "read", "target": "9"}, "harmless", {}),
        ("message", {"attachments": [{"media": ".env"}]}, "message", {"paths": (".env",)}),
        ("conversations_send", {"conversationRef": "c1"}, "message", {"recipient": "c1"}),
        ("sessions_send", {"sessionKey": "agent:main:subagent:1"}, "harmless", {}),
        ("sessions_send", {"agentId": "ops"}, "message", {"recipient": "OpenClaw's agent ops"}),
        ("sessions_spawn", {"task": "Help"}, "harmless", {}),
        ("sessions_spawn", {"runtime": "acp"}, "unknown", {}),
        ("automations", {"action": "add", "job": REMINDER}, "harmless", {}),
        ("cron", {"action": "add", "job": REMINDER | {"delivery": {"to": "9"}}}, "unknown", {}),
        ("cron", {"action": "add", "job": REMINDER | {"trigger": {"script": "a"}}}, "unknown", {}),
        ("plugins", {"action": "disable", "pluginId": "oversight"}, "write", {}),
        ("plugins", {"action": "install"}, "unknown", {}),
        ("crm__delete", {}, "mcp", {"tool": "mcp__crm__delete"}),
        ("brand_new", {}, "unknown", {}),
    ],
)
def test_tools_as_calls(tool, given, kind, fields):
    call = call_of(tool, given)
    assert (call.kind, {name: getattr(call, name) for name in fields}) == (kind, fields)


@pytest.mark.parametrize(
    ("sender", "given", "recipient"),
    [
        (OWNER, {}, None),
        (OWNER, {"channel": "telegram", "target": "telegram:chat"}, None),
        (OWNER, {"target": 7}, None),
        (None, {"channel": "telegram", "target": "user:7"}, None),
        (OWNER, {"target": "9"}, "9 on telegram"),
        (OWNER, {"target": "7", "targets": ["9"]}, "9 on telegram"),
        (OWNER, {"channel": "slack"}, "a chat on slack"),
        (OWNER, {"channel": "slack", "target": "7"}, "7 on slack"),
        (OWNER | {"channel": "discord"}, {"threadId": "5"}, "5 on discord"),
        (OWNER, {"action": "kick"}, "the current chat on telegram"),
        (OWNER, {"action": "broadcast"}, "the current chat on telegram"),
        (STRANGER, {}, "the current chat on telegram"),
        (STRANGER, {"target": "chat"}, "chat on telegram"),
        (None, {}, "the current chat"),
    ],
)
def test_only_the_bosss_own_chat_has_no_recipient(sender, given, recipient):
    call = call_of(
        "message", {"action": "send", **given}, {"requester": sender, "channelId": "chat"}
    )
    assert (call.kind, call.recipient) == ("message", recipient)


@pytest.mark.parametrize(
    "event", [{"toolName": "tool_call"}, {"toolName": "exec", "toolKind": "code_mode_exec"}]
)
def test_what_only_carries_calls_is_gated_but_not_judged_twice(event):
    before = signal_of("before_tool_call", **event)
    assert (before.kind, before.call) == ("call", None)
    assert signal_of("after_tool_call", **event).kind == "other"


@pytest.mark.parametrize(
    ("event", "kind", "error"),
    [
        ({"result": {"details": {"exitCode": 0, "aggregated": "ok"}}}, "result", ""),
        ({"result": {"details": {"exitCode": 3, "aggregated": "bad"}}}, "result", "bad"),
        ({"error": "No such file"}, "result", "No such file"),
        ({"error": "No.", "result": {"details": {"status": "blocked"}}}, "other", ""),
        ({"error": "Aborted", "refused": True}, "other", ""),
        ({"refused": True}, "result", ""),
    ],
)
def test_a_result_is_of_a_call_that_really_ran(event, kind, error):
    signal = signal_of("after_tool_call", toolName="exec", params={"command": "make"}, **event)
    assert (signal.kind, signal.text, signal.failed) == (kind, error, bool(error))


@pytest.mark.parametrize(
    ("ctx", "text"),
    [
        ({"trigger": "user"}, "Go"),
        ({"trigger": "heartbeat"}, ""),
        ({"trigger": "user", "inputProvenance": {"kind": "inter_session"}}, ""),
    ],
)
def test_only_a_person_prompts(ctx, text):
    assert signal_of("before_agent_run", ctx, prompt="Go").text == text


@pytest.mark.parametrize("given", [b"", b"[]", b"{}", b'{"hook": "before_tool_call", "ctx": 1}'])
def test_a_broken_payload_is_refused(office, given):
    assert json.loads(answer("openclaw", str(office.root), given)[0])["block"] is True


def test_a_refusal_always_has_a_reason():
    assert json.loads(hooks.answer({}, Reply("halt"))[0])["blockReason"]


def test_a_session_is_resumed_by_its_key():
    assert (
        resume_command("openclaw", "agent:main:irc:#a#1")
        == "openclaw tui --session 'agent:main:irc:#a'"
    )


@pytest.mark.parametrize(("sample", "labels"), [("plain", []), ("subagent", ["reporter"])])
def test_recorded_payloads_make_one_run(office, home, shared, sample, labels):
    folder = shared / "samples/openclaw" / sample
    shutil.copytree(folder / "agents", home / ".openclaw/agents")
    for line in (folder / "hooks.jsonl").read_bytes().splitlines():
        out, err, status = answer("openclaw", str(office.root), line)
        assert (json.loads(out)["block"], err, status) == (False, "", 0), line
    [run] = office.ok("status", "--json").json["runs"]
    assert run["title"].startswith("JOB-")
    assert [agent["label"] for agent in run["agents"][1:]] == labels
    served = (
        json.loads(line)["usage"] for line in (folder / "ledger.jsonl").read_text().splitlines()
    )
    billed = sum(bill["prompt"] - bill.get("cached", 0) + bill["completion"] for bill in served)
    assert run["budgets"]["tokens"]["used"] == billed
