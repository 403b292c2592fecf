"""Gemini CLI's hook payloads and answers."""

from oversight.engine.hook.signals import Reply, Signal
from oversight.runtimes import last_words, payloads
from oversight.runtimes.gemini_cli import RUNTIME
from oversight.runtimes.gemini_cli.tools import call_of
from oversight.runtimes.payloads import Answer, Payload, optional, printed, required, table

KINDS = {
    "SessionStart": "session_start",
    "BeforeAgent": "prompt",
    "BeforeModel": "model",
    "BeforeTool": "call",
    "Notification": "permission",
    "AfterTool": "result",
    "AfterAgent": "turn_end",
    "SessionEnd": "session_end",
}
_DELEGATING = (
    "invoke_agent",
    "delegate_to_agent",
    "codebase_investigator",
    "cli_help",
    "generalist",
)


def read(payload: Payload) -> Signal:
    signal = payloads.signal_in(payload, KINDS)
    if signal.kind in ("call", "result"):
        tool, mcp = required(payload, "tool_name"), table(payload, "mcp_context")
        call = call_of(tool, payloads.arguments_of(payload), signal.cwd, mcp)
        error = _error_in(table(payload, "tool_response"), is_shell=call.kind == "shell")
        return signal._replace(
            call=call, text=error, failed=bool(error), starts_agent=tool in _DELEGATING
        )
    if signal.kind == "permission" and payload.get("notification_type") != "ToolPermission":
        return signal._replace(kind="other")
    if signal.kind == "turn_end":
        return signal._replace(
            last_message=_last_part(optional(payload, "prompt_response"), signal)
        )
    return signal._replace(text=optional(payload, "prompt")) if signal.kind == "prompt" else signal


def _last_part(response: str, signal: Signal) -> str:
    """The payload runs all of a turn's replies together."""
    last = last_words(RUNTIME.name, signal.transcript or "")
    is_part = last and "".join(response.split()).endswith("".join(last.split()))
    return last if is_part else response.removeprefix("[no response text]")


def _error_in(response: Payload, *, is_shell: bool) -> str:
    if error := response.get("error"):
        return str(error)
    # A command's exit code is mentioned only if it is not zero.
    content = optional(response, "llmContent")
    return content if is_shell and "\nExit Code: " in content[-300:] else ""


def answer(payload: Payload, reply: Reply) -> Answer:
    event = optional(payload, "hook_event_name")
    if reply.action == "go_on":
        return printed({"decision": "deny", "reason": reply.message})
    if event == "BeforeTool" and reply.input is not None:
        return payloads.with_context(event, "", tool_input=reply.input)
    if reply.action in ("pass", "allow"):
        is_heard = KINDS.get(event) in RUNTIME.carries_context
        return payloads.with_context(event, reply.message if is_heard else "")
    reason = reply.message or payloads.NO_REASON
    denial, stop = {"decision": "deny", "reason": reason}, {"continue": False, "stopReason": reason}
    if event in ("BeforeTool", "BeforeAgent", "BeforeModel"):
        return printed(denial | stop if reply.action == "halt" else denial)
    # Never deny here: at a turn's end, that tells the agent to try again.
    return printed(stop) if event in KINDS else payloads.refusal(reason)
