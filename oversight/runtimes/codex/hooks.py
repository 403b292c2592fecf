"""Codex's hook payloads and answers."""

from contextlib import suppress

from oversight.engine.hook.signals import Reply, Signal
from oversight.i18n.message import msg
from oversight.runtimes import payloads
from oversight.runtimes.codex import RUNTIME
from oversight.runtimes.codex.tools import call_of
from oversight.runtimes.payloads import Answer, Payload, optional, printed, required
from oversight.runtimes.transcripts.lines import last_records

KINDS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "call",
    "PermissionRequest": "permission",
    "PostToolUse": "result",
    "SubagentStart": "agent_start",
    "SubagentStop": "agent_end",
    "Stop": "turn_end",
    "Interrupt": "turn_end",
    "SessionEnd": "session_end",
}


def read(payload: Payload) -> Signal:
    signal = payloads.signal_in(payload, KINDS)
    signal = signal._replace(
        agent=optional(payload, "agent_id") or None,
        text=optional(payload, "prompt"),
        turn_end="interrupted" if payload["hook_event_name"] == "Interrupt" else "finished",
        own_transcript=optional(payload, "agent_transcript_path") or signal.transcript,
    )
    if signal.kind in ("call", "result", "permission"):
        tool = required(payload, "tool_name")
        signal = signal._replace(
            call=call_of(tool, payloads.arguments_of(payload), signal.cwd),
            call_id=optional(payload, "tool_use_id") or None,
        )
    if signal.kind == "result" and _has_failed(signal.transcript or "", signal.call_id or ""):
        return signal._replace(failed=True, text=optional(payload, "tool_response"))
    if signal.kind == "agent_start":
        # Only a sub-agent's own transcript says who started it, and for what.
        header = payloads.table(payloads.first_record(signal.transcript or ""), "payload")
        parent, task = optional(header, "parent_thread_id"), optional(header, "agent_path")
        return signal._replace(
            label=task.rpartition("/")[2] or optional(payload, "agent_type"),
            parent=parent if parent not in ("", signal.session) else None,
        )
    return signal


def _has_failed(transcript: str, call_id: str) -> bool:
    """The payload gives a command's output, but only the transcript says how it ended."""
    with suppress(OSError):
        for record in last_records(transcript):
            item = payloads.table(payloads.table(record, "payload"), "item")
            if item.get("id") == call_id:
                return item.get("status") == "failed"
    return False


def answer(payload: Payload, reply: Reply) -> Answer:
    """Codex takes a bare "allow", and "continue": false even beside a denial, for a failed hook."""
    event = optional(payload, "hook_event_name")
    if reply.action == "go_on":
        return printed({"decision": "block", "reason": reply.message})
    if event == "PreToolUse" and reply.input is not None:
        return payloads.with_context(
            event, reply.message, permissionDecision="allow", updatedInput=reply.input
        )
    if event == "PermissionRequest" and reply.action != "pass":
        return payloads.permission(reply)
    if reply.action in ("pass", "allow"):
        is_heard = KINDS.get(event) in RUNTIME.carries_context
        return payloads.with_context(event, reply.message if is_heard else "")
    reason = reply.message or payloads.NO_REASON
    if event == "PreToolUse":
        if reply.action == "halt":  # only the model itself can end the turn
            reason += msg(" Every further call will be refused too, so end your turn now.")
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return printed({"hookSpecificOutput": {"hookEventName": event, **denial}})
    if event == "UserPromptSubmit":
        return printed({"decision": "block", "reason": reason})
    # Never exit 2 at a turn's end, where that tells the agent to go on.
    return ("", msg("{0}\n", reason), 1) if event in KINDS else payloads.refusal(reason)
