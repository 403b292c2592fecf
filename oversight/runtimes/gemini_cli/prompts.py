"""What Gemini CLI asks its own user. Its hooks are told, and cannot answer."""

from oversight.engine.hook.client_prompts import Prompt
from oversight.engine.hook.signals import Signal
from oversight.runtimes import asking
from oversight.runtimes.gemini_cli import RUNTIME
from oversight.runtimes.payloads import Payload, optional, table, texts


def read(payload: Payload, signal: Signal) -> Prompt | None:
    if call := signal.call:
        return Prompt(RUNTIME.title, asking.whole_call(call), asking.questions_in(call.input))
    details = table(payload, "details")
    if details.get("type") == "ask_user":  # only its call has the questions
        return None
    about = texts(details, "title", "serverName", "toolName", "prompt", "urls", "fileDiff")
    text = optional(details, "command") or "\n".join(about) or optional(payload, "message")
    return Prompt(RUNTIME.title, text)
