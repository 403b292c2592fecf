"""Reading what a client asks its own user: what the runtimes have in common."""

import json
from collections.abc import Iterator

from oversight.engine.hook.client_prompts import Asked, Option
from oversight.guard.call import Call
from oversight.i18n.message import msg
from oversight.runtimes.payloads import Payload, optional

LEAVES_SANDBOX = msg("It runs OUTSIDE the sandbox.")
MOST_QUESTIONS, MOST_OPTIONS = 10, 20

_MARKS = {"old_string": "- ", "new_string": "+ ", "content": "+ ", "new_source": "+ "}


def whole_call(call: Call) -> str:
    """A command, or else every argument, with what an edit takes out and puts in marked."""
    if call.kind == "shell":
        return call.command
    return "\n".join([call.tool, *_argument_lines(call.input)])


def _argument_lines(given: Payload) -> Iterator[str]:
    for key, value in given.items():
        if isinstance(value, str) and (key in _MARKS or "\n" in value):
            yield f"{key}:"
            yield from (_MARKS.get(key, "  ") + row for row in value.removesuffix("\n").split("\n"))
        else:
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{key}: {shown}"


def questions_in(given: Payload) -> tuple[Asked, ...]:
    """Empty unless every question can be read, so that none goes unanswered unseen."""
    listed = given.get("questions")
    if not isinstance(listed, list) or len(listed) > MOST_QUESTIONS:
        return ()
    found = [_question(each) if isinstance(each, dict) else None for each in listed]
    return tuple(filter(None, found)) if all(found) else ()


def _question(given: Payload) -> Asked | None:
    text, listed = optional(given, "question"), given.get("options") or []
    if not text.strip() or not isinstance(listed, list) or len(listed) > MOST_OPTIONS:
        return None
    tables = [each if isinstance(each, dict) else {"label": each} for each in listed]
    options = [Option(optional(t, "label"), optional(t, "description")) for t in tables]
    is_whole = all(option.label for option in options)
    return Asked(text, options, given.get("multiSelect") is True) if is_whole else None
