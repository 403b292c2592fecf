"""What OpenClaw asks its own user. A plugin sees the question's call, and cannot answer."""

from oversight.engine.hook.client_prompts import Prompt
from oversight.engine.hook.signals import Signal
from oversight.runtimes import asking
from oversight.runtimes.openclaw import RUNTIME
from oversight.runtimes.payloads import Payload


def read(payload: Payload, signal: Signal) -> Prompt | None:
    call = signal.call
    return call and Prompt(RUNTIME.title, asking.whole_call(call), asking.questions_in(call.input))
