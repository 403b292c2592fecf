"""What Claude Code asks its own user."""

import os
from functools import partial

from oversight.engine.hook.client_prompts import Prompt
from oversight.engine.hook.signals import Signal
from oversight.i18n.message import msg
from oversight.runtimes import asking
from oversight.runtimes.claude_code import RUNTIME
from oversight.runtimes.payloads import Payload, optional


def read(payload: Payload, signal: Signal) -> Prompt | None:
    is_headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", "0" if is_headless else "1") == "0":
        return None
    if not (call := signal.call):  # an MCP server's question
        said = (optional(payload, key) for key in ("mcp_server_name", "message", "url"))
        return Prompt(RUNTIME.title, ": ".join(filter(None, said)))
    # A sub-agent in the background shows its dialog only once the hooks have ended.
    prompt = Prompt(
        RUNTIME.title, asking.whole_call(call), (), "hidden" if signal.agent else "shown"
    )
    if call.tool == "AskUserQuestion":
        if questions := asking.questions_in(call.input):
            return prompt._replace(questions=questions, input_for=partial(_answered, call.input))
        return prompt._replace(dialog=None)
    if call.tool == "ExitPlanMode":
        # Its yes counts only if it comes with an input.
        return prompt._replace(
            text=optional(call.input, "plan") or prompt.text,
            remark=msg("This is its plan, and a yes ends plan mode."),
            input_for=lambda *_: call.input,
        )
    if call.input.get("dangerouslyDisableSandbox"):
        return prompt._replace(remark=asking.LEAVES_SANDBOX)
    return prompt


def _answered(given: Payload, answers: list[str], note: str) -> Payload:
    asked = [question["question"] for question in given["questions"]]
    noted = {"annotations": {asked[-1]: {"notes": note}}} if note else {}
    return {**given, "answers": dict(zip(asked, answers, strict=True)), **noted}
