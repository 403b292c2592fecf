"""What our plugin sends from OpenClaw's hooks, and what it is answered.

A payload is `{hook, event, ctx, where}`. The first three are OpenClaw's own. `where` is what the
plugin has found out about the session, since tool hooks name neither a folder nor a parent.
"""

import os

from oversight.engine.hook.signals import Reply, Signal
from oversight.i18n.message import msg
from oversight.runtimes.openclaw.tools import call_of, is_envelope
from oversight.runtimes.payloads import (
    NO_REASON,
    Answer,
    Payload,
    optional,
    printed,
    required,
    table,
)

KINDS = {
    "session_start": "session_start",
    "before_agent_run": "prompt",
    "before_tool_call": "call",
    "halt_check": "call",  # the plugin's own: with no tool to judge, it asks only whether to stop
    "after_tool_call": "result",
    "agent_end": "turn_end",
    "subagent_spawned": "agent_start",
    "subagent_ended": "agent_end",
    "session_end": "session_end",
}


def read(payload: Payload) -> Signal:
    hook = required(payload, "hook")
    event, ctx, where = (table(payload, key) for key in ("event", "ctx", "where"))
    if not where:
        from oversight.runtimes.openclaw.locations import look_up

        where = look_up(event, ctx)
    signal = Signal(
        KINDS.get(hook, "other"),  # type: ignore[arg-type]
        session := required(where, "session"),
        os.path.abspath(optional(where, "cwd")),
        optional(where, "database") or None,
        optional(where, "agent") or None,
        optional(where, "label"),
        optional(where, "parent") or None,
        own_transcript=optional(where, "database") or None,
        pid=where["pid"] if isinstance(where.get("pid"), int) else None,
        is_inline=hook == "halt_check",  # no step of the agent's
        run=_run_in(session),
    )
    if hook in ("before_tool_call", "after_tool_call"):
        signal = signal._replace(is_fixed=not payload.get("changesParams"))  # an older plugin
        return _about_a_tool(signal, event, ctx, where)
    if signal.kind == "prompt" and _is_from_a_person(ctx):
        return signal._replace(text=optional(event, "prompt"))
    if signal.kind == "turn_end" and event.get("halted"):
        return signal._replace(kind="other")  # it has obeyed, and is not just idle
    if signal.kind == "turn_end" and event.get("success") is False:
        error = optional(event, "error")  # an aborted turn has none, or says so
        is_aborted = "abort" in error.lower() or not error
        return signal._replace(turn_end="interrupted" if is_aborted else "error", text=error)
    if signal.kind == "turn_end" and isinstance(messages := event.get("messages"), list):
        from oversight.runtimes.transcripts.model import tables_in, text_in

        said = [each for each in tables_in(messages[-1:]) if each.get("role") == "assistant"]
        text = text_in(said[0].get("content")) if said else ""
        return signal._replace(last_message="" if text == "NO_REPLY" else text)
    return signal


def _run_in(session: str) -> str | None:
    """A Gateway has none of our variables, so the key of a session that we start names its run."""
    name = session.partition("#")[0].split(":", 2)[-1]
    return name.partition(".")[2] or None if name.startswith("oversight-") else None


def _is_from_a_person(ctx: Payload) -> bool:
    """Heartbeats, schedules and sub-agents' reports begin turns too."""
    origin = table(ctx, "inputProvenance").get("kind", "external_user")
    return bool(origin == "external_user" and ctx.get("trigger", "user") == "user")


def _about_a_tool(signal: Signal, event: Payload, ctx: Payload, where: Payload) -> Signal:
    tool, given = required(event, "toolName"), event.get("params", {})
    if is_envelope(tool, optional(event, "toolKind")):
        return signal if signal.kind == "call" else signal._replace(kind="other")
    signal = signal._replace(
        call=call_of(tool, given if isinstance(given, dict) else {"input": given}, ctx, where),
        call_id=optional(event, "toolCallId") or None,
    )
    if signal.kind == "call":
        return signal
    details, error = table(table(event, "result"), "details"), optional(event, "error")
    # OpenClaw reports a blocked call as a failed one, and so too one aborted while it was held.
    if details.get("status") == "blocked" or (error and event.get("refused")):
        return signal._replace(kind="other", call=None, call_id=None)
    if not error and details.get("exitCode"):
        error = optional(details, "aggregated") or msg("exit {0}", details["exitCode"])
    return signal._replace(text=error, failed=bool(error))


def answer(payload: Payload, reply: Reply) -> Answer:
    """The same for every hook. The plugin takes anything but `"block": false` for a refusal."""
    if reply.input is not None:  # a plugin that does not know `params` must refuse
        changed = {"params": reply.input, "context": reply.message}
        return printed({"block": True, "blockReason": NO_REASON, **changed})
    if reply.action in ("pass", "allow"):
        return printed({"block": False, "context": reply.message})
    reason = reply.message or NO_REASON
    return printed({"block": True, "blockReason": reason, "halt": reply.action == "halt"})
