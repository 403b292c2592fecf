"""What Codex asks its own user. Its dialog shows only once the hooks have ended."""

from contextlib import suppress

from oversight.engine.hook.client_prompts import Prompt
from oversight.engine.hook.signals import Signal
from oversight.i18n.message import join, msg
from oversight.runtimes import asking
from oversight.runtimes.codex import RUNTIME
from oversight.runtimes.payloads import Payload, first_record, optional, table
from oversight.runtimes.transcripts.lines import last_records

# The payload does not say whether it asks because of its sandbox, or because of a rule.
_MAY_LEAVE_SANDBOX = msg("A yes may let it run OUTSIDE the sandbox.")


def read(payload: Payload, signal: Signal) -> Prompt | None:
    if not (call := signal.call):
        return None
    prompt = Prompt(RUNTIME.title, asking.whole_call(call))
    if signal.kind == "call":
        return prompt._replace(questions=asking.questions_in(call.input))
    if not _asks_a_person(signal.transcript or ""):
        return None
    remarks = [_MAY_LEAVE_SANDBOX] if call.kind in ("shell", "write") else []
    if call.kind == "shell" and (why := optional(call.input, "description")):
        from oversight.store.masking import mask

        remarks.append(msg("Its reason: “{0}”", " ".join(mask(why[:2000]).split())[:500]))
    return prompt._replace(dialog="hidden", remark=join(" ", remarks))


def _asks_a_person(transcript: str) -> bool:
    """Not under `codex exec`, nor where a model reviews its requests."""
    if table(first_record(transcript), "payload").get("originator") == "codex_exec":
        return False
    with suppress(OSError):
        for record in last_records(transcript):
            if record.get("type") == "turn_context":
                return table(record, "payload").get("approvals_reviewer") in (None, "user")
    return True
