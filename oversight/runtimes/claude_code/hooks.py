"""Claude Code's hook payloads and answers."""

import os

from oversight.runtimes import payloads
from oversight.runtimes.claude_code.tools import call_of
from oversight.runtimes.payloads import Answer, Payload, optional, printed, required
from oversight.workspace.signals import Reply, Signal

TELLS_AGENTS_APART = True
LONGEST_HOLD = payloads.LONGEST_HOLD
CARRIES_CONTEXT = frozenset({"session_start", "prompt", "call", "result", "model", "agent_start"})

KINDS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "call",
    "PermissionRequest": "permission",
    "PostToolUse": "result",
    "PostToolUseFailure": "result",
    "PostToolBatch": "model",  # the last word before the next request
    "SubagentStart": "agent_start",
    "SubagentStop": "agent_end",
    "Stop": "turn_end",
    "StopFailure": "turn_end",
    "ConfigChange": "other",
    "SessionEnd": "session_end",
}


def read(payload: Payload) -> Signal:
    event, pid = required(payload, "hook_event_name"), os.environ.get("CLAUDE_PID", "")
    signal = Signal(
        KINDS.get(event, "other"),  # type: ignore[arg-type]
        required(payload, "session_id"),
        payloads.folder_of(payload),
        optional(payload, "transcript_path") or None,
        optional(payload, "agent_id") or None,
        optional(payload, "agent_type"),
        is_fork=event == "SessionStart" and payload.get("source") == "fork",
        pid=int(pid) if pid.isdecimal() else None,
    )
    if signal.agent and signal.transcript:
        about = f"{signal.transcript.removesuffix('.jsonl')}/subagents/agent-{signal.agent}"
        meta = payloads.first_record(f"{about}.meta.json")
        label = optional(meta, "description") or signal.label
        signal = signal._replace(label=label, parent=optional(meta, "parentAgentId") or None)
    if signal.kind in ("call", "result", "permission"):
        tool = required(payload, "tool_name")
        return signal._replace(
            call=call_of(tool, payloads.arguments_of(payload), signal.cwd),
            call_id=optional(payload, "tool_use_id") or None,
            text=optional(payload, "error"),
            failed=event == "PostToolUseFailure",
        )
    if signal.kind == "prompt":
        prompt = optional(payload, "prompt")
        # A background task's report begins a turn as well, but it is not the user speaking.
        return signal._replace(text="" if prompt.startswith("<task-notification>") else prompt)
    if event == "ConfigChange":
        from oversight.runtimes.claude_code.connection import loses_hooks

        if loses_hooks(optional(payload, "source"), optional(payload, "file_path")):
            return signal._replace(kind="unhook")
    return signal


def answer(payload: Payload, reply: Reply) -> Answer:
    event = optional(payload, "hook_event_name")
    if event == "PreToolUse" and reply.action != "pass":
        return printed(_decision(reply))
    if reply.action in ("pass", "allow"):
        is_heard = KINDS.get(event) in CARRIES_CONTEXT
        return payloads.with_context(event, reply.message if is_heard else "")
    if event in ("UserPromptSubmit", "ConfigChange"):
        return printed({"decision": "block", "reason": reply.message})
    if event in KINDS:
        # Never exit 2 here: at a turn's end, that tells the agent to go on.
        return printed({"continue": False, "stopReason": reply.message})
    return payloads.refusal(reply.message)


def _decision(reply: Reply) -> Payload:
    is_allowed = reply.action == "allow"
    decision = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow" if is_allowed else "deny",
        "permissionDecisionReason": "The boss approved it." if is_allowed else reply.message,
    }
    if is_allowed and reply.message:
        decision["additionalContext"] = reply.message
    # Stopping alone would still run this call, so a halt says both.
    stop = {"continue": False, "stopReason": reply.message} if reply.action == "halt" else {}
    return {"hookSpecificOutput": decision, **stop}


def resume_command(session: str) -> str:
    from shlex import quote

    return f"claude --resume {quote(session)}"
