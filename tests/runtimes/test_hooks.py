"""What each runtime's payloads mean to us, and what our answers must look like to it."""

import json
import subprocess
import sys

import pytest

from oversight.api.hook import answer
from oversight.engine.hook.signals import Reply
from oversight.runtimes import resume_command, runtime_named

CALL_EVENTS = {"claude-code": "PreToolUse", "codex": "PreToolUse", "gemini-cli": "BeforeTool"}
every_runtime = pytest.mark.parametrize("runtime", CALL_EVENTS)


def read(runtime, event, **fields):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": "/shop", **fields}
    return runtime_named(runtime).hooks.read(payload)


def call_of(runtime, tool, given, **fields):
    return read(runtime, CALL_EVENTS[runtime], tool_name=tool, tool_input=given, **fields).call


def said(runtime, event, action, message="Why"):
    out, _, status = runtime_named(runtime).hooks.answer(
        {"hook_event_name": event}, Reply(action, message)
    )
    assert status == 0
    return json.loads(out) if out else None


@every_runtime
def test_every_sample_payload_is_understood(runtime, shared):
    hooks, kinds = runtime_named(runtime).hooks, set()
    for path in (shared / "samples" / runtime).glob("*/hooks.jsonl"):
        for payload in map(json.loads, path.read_text().splitlines()):
            signal = hooks.read(payload)
            kinds.add(signal.kind)
            assert (signal.session, signal.agent) == (
                payload["session_id"],
                payload.get("agent_id"),
            )
            assert bool(signal.call) == ("tool_name" in payload)
            assert not signal.call or signal.call.kind != "unknown"
            assert signal.failed == (payload["hook_event_name"] == "PostToolUseFailure")
            assert signal.is_fork == (payload.get("source") == "fork")
            assert hooks.answer(payload, Reply("pass")) == ("", "", 0)
    assert kinds >= {"session_start", "prompt", "call", "result", "turn_end", "session_end"}


PATCH = """*** Begin Patch
*** Add File: a b
+*** Delete File: quoted
  *** Update File: old.py\r
*** Move to: new.py
*** Delete File: C:gone
*** End Patch"""

LS_ELSEWHERE = {"command": "ls", "dir_path": "../x"}

# The runtime, the tool, its arguments, the kind of call, and what else the guard must learn.
TOOLS = [
    ("claude-code", "Bash", {"command": "ls"}, "shell", {"command": "ls", "cwd": "/shop"}),
    ("claude-code", "Monitor", {"command": "tail -f x"}, "shell", {"command": "tail -f x"}),
    ("claude-code", "Monitor", {"ws": {"url": "wss://example.com"}}, "unknown", {}),
    ("claude-code", "Edit", {"file_path": "a"}, "write", {"paths": ("a",)}),
    ("claude-code", "NotebookEdit", {"notebook_path": "n"}, "write", {"paths": ("n",)}),
    ("claude-code", "Read", {"file_path": ".env"}, "read", {"paths": (".env",)}),
    ("claude-code", "Grep", {"path": "d", "glob": ".env"}, "read", {"paths": ("d", "d/.env")}),
    ("claude-code", "WebFetch", {"url": "http://a.test"}, "web", {"urls": ("http://a.test",)}),
    ("claude-code", "WebSearch", {"query": "q"}, "web", {"urls": ()}),
    ("claude-code", "mcp__crm__send", {}, "mcp", {"tool": "mcp__crm__send"}),
    ("claude-code", "PushNotification", {"message": "Hi"}, "message", {"recipient": None}),
    ("claude-code", "ExitWorktree", {"action": "keep"}, "harmless", {}),
    ("claude-code", "ExitWorktree", {"action": "remove", "discard_changes": True}, "unknown", {}),
    ("claude-code", "Artifact", {"file_path": "page.html"}, "message", {"recipient": "claude.ai"}),
    ("claude-code", "Glob", {"pattern": ".env*"}, "read", {"paths": (".",)}),
    ("claude-code", "Bash", {"command": ["ls"]}, "unknown", {}),
    ("claude-code", "Write", "text", "unknown", {"input": {"input": "text"}}),
    ("codex", "Bash", {"command": "ls"}, "shell", {"command": "ls"}),
    ("codex", "apply_patch", {"command": PATCH}, "write", {"deletes": ("C:gone",)}),
    ("codex", "apply_patch", {"command": PATCH}, "write", {"paths": ("a b", "old.py", "new.py")}),
    ("codex", "apply_patch", {"command": "--- a/x"}, "unknown", {}),
    ("codex", "view_image", {"path": "x.png"}, "read", {"paths": ("x.png",)}),
    ("codex", "spawn_agent", {}, "harmless", {}),
    ("codex", "clockcurr_time", None, "harmless", {"input": {}}),
    ("codex", "mcp__chat__send_message", {}, "mcp", {}),
    ("codex", "chatsend_message", {}, "unknown", {}),
    ("gemini-cli", "run_shell_command", LS_ELSEWHERE, "shell", {"cwd": "/x"}),
    ("gemini-cli", "replace", {"file_path": "a"}, "write", {"paths": ("a",)}),
    ("gemini-cli", "read_many_files", {"include": ["a", "b"]}, "read", {"paths": ("a", "b")}),
    ("gemini-cli", "grep_search", {"include_pattern": ".env"}, "read", {"paths": (".", "./.env")}),
    ("gemini-cli", "web_fetch", {"prompt": "See\nHTTP://a"}, "web", {"urls": ("HTTP://a",)}),
    ("gemini-cli", "mcp_crm_send", {}, "mcp", {}),
    ("gemini-cli", "new_tool", {}, "unknown", {}),
]  # fmt: skip


@pytest.mark.parametrize(("runtime", "tool", "given", "kind", "expected"), TOOLS)
def test_a_tool_becomes_a_call(runtime, tool, given, kind, expected):
    call = call_of(runtime, tool, given)
    assert call.kind == kind
    assert {field: getattr(call, field) for field in expected} == expected


def test_geminis_mcp_tools_are_named_as_everybody_elses():
    context = {"server_name": "my_crm", "tool_name": "send"}
    call = call_of("gemini-cli", "mcp_my_crm_send", {}, mcp_context=context)
    assert call.tool == "mcp__my_crm__send"


def test_a_background_tasks_report_is_not_the_user_speaking():
    signal = read("claude-code", "UserPromptSubmit", prompt="<task-notification>Done")
    assert (signal.kind, signal.text) == ("prompt", "")


@pytest.mark.parametrize(("status", "failed"), [("failed", True), ("completed", False)])
def test_codexs_transcript_says_whether_a_command_failed(tmp_path, status, failed):
    items = [{"id": "exec-1", "status": status}, {"id": "exec-12", "status": "failed"}]
    lines = [json.dumps({"payload": {"type": "item_completed", "item": item}}) for item in items]
    (tmp_path / "t").write_text("\n".join(lines))
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "exec-1"}
    assert (
        read("codex", "PostToolUse", transcript_path=str(tmp_path / "t"), **call).failed == failed
    )


@pytest.mark.parametrize(
    ("response", "failed"),
    [
        ({"llmContent": "Output: no\nExit Code: 2\nProcess Group PGID: 50"}, True),
        ({"error": {"message": "No such folder"}}, True),
        ({"llmContent": "Output: yes\nProcess Group PGID: 50"}, False),
    ],
)
def test_geminis_response_says_whether_a_command_failed(response, failed):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}}
    assert read("gemini-cli", "AfterTool", tool_response=response, **call).failed == failed


def test_claude_code_is_told_both_to_deny_and_to_stop():
    halt = said("claude-code", "PreToolUse", "halt")
    assert (halt["continue"], halt["hookSpecificOutput"]["permissionDecision"]) == (False, "deny")
    assert "continue" not in said("claude-code", "PreToolUse", "deny")
    assert said("claude-code", "PostToolBatch", "halt") == {"continue": False, "stopReason": "Why"}


def test_only_an_approval_skips_claude_codes_own_prompt():
    decisions = [
        said("claude-code", "PreToolUse", action)["hookSpecificOutput"].get("permissionDecision")
        for action in ("pass", "allow")
    ]
    assert decisions == [None, "allow"]


def test_codex_gets_none_of_the_answers_that_it_takes_for_a_failure():
    assert said("codex", "PreToolUse", "allow", "") is None
    halt = said("codex", "PreToolUse", "halt", "")
    assert list(halt) == ["hookSpecificOutput"]
    assert halt["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert halt["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.parametrize("event", ["BeforeAgent", "BeforeModel", "BeforeTool"])
def test_gemini_is_stopped_at_every_gate(event):
    halt = said("gemini-cli", event, "halt")
    assert (halt["decision"], halt["continue"]) == ("deny", False)


@every_runtime
def test_a_message_is_passed_on_wherever_that_is_promised(runtime):
    hooks = runtime_named(runtime).hooks
    for event, kind in hooks.KINDS.items():
        context = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": "Why"}}
        assert said(runtime, event, "pass") == (
            context if kind in runtime_named(runtime).carries_context else None
        )


@every_runtime
def test_no_answer_to_a_turns_end_makes_the_agent_go_on(runtime):
    hooks = runtime_named(runtime).hooks
    for event in (event for event, kind in hooks.KINDS.items() if kind.endswith("_end")):
        out, _, status = hooks.answer({"hook_event_name": event}, Reply("deny", "Why"))
        assert status != 2
        assert "decision" not in out


@every_runtime
@pytest.mark.parametrize("given", [b"", b"[]", b"{}", b"\xff", b'{"hook_event_name": [1]}'])
def test_a_broken_payload_is_refused(runtime, given, office):
    out, err, status = answer(runtime, str(office.root), given)
    assert (out, status) == ("", 2)
    assert "the answer is no" in err


@every_runtime
def test_a_call_without_a_tool_is_refused(runtime, office):
    payload = {"hook_event_name": CALL_EVENTS[runtime], "session_id": "s"}
    assert '"deny"' in answer(runtime, str(office.root), json.dumps(payload).encode())[0]


@every_runtime
def test_a_hostile_session_id_stays_one_word(runtime):
    assert resume_command(runtime, "a; b").endswith("resume 'a; b'")


def test_the_hooks_import_nothing_slow():
    modules = ", ".join(runtime_named(runtime).hooks.__name__ for runtime in CALL_EVENTS)
    code = f"import sys; old = set(sys.modules); import {modules}; print(*set(sys.modules) - old)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"subprocess", "pathlib", "dataclasses", "tomllib", "shlex"} & set(
        ran.stdout.split()
    )
