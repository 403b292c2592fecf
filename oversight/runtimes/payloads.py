"""Reading a hook's payload and writing its answer: what the runtimes have in common."""

import json
import os
from typing import Any

Payload = dict[str, Any]
Answer = tuple[str, str, int]  # standard output, standard error, exit status

SILENCE: Answer = ("", "", 0)
NO_REASON = "oversight refuses this."

# `connect` gives each hook that may hold this long. A hook that times out may let its call run,
# so we give up well before.
HOOK_TIMEOUT = 3600
LONGEST_HOLD = HOOK_TIMEOUT - 120.0


def optional(table: Payload, key: str) -> str:
    value = table.get(key)
    return value if isinstance(value, str) else ""


def required(table: Payload, key: str) -> str:
    if not (value := optional(table, key)):
        raise ValueError(f"the payload has no {key}")
    return value


def texts(table: Payload, *keys: str) -> tuple[str, ...]:
    """Whatever text the keys hold, alone or in lists."""
    found: list[object] = []
    for value in map(table.get, keys):
        found += value if isinstance(value, list) else [value]
    return tuple(value for value in found if value and isinstance(value, str))


def folder_of(payload: Payload) -> str:
    return os.path.abspath(optional(payload, "cwd"))


def arguments_of(payload: Payload) -> Payload:
    given = payload.get("tool_input")
    return given if isinstance(given, dict) else {} if given is None else {"input": given}


def printed(answer: Payload) -> Answer:
    return json.dumps(answer), "", 0


def refusal(message: str) -> Answer:
    """Understood whatever the event is, for when that cannot be told."""
    return "", f"{message or NO_REASON}\n", 2


def with_context(event: str, message: str) -> Answer:
    if not message:
        return SILENCE
    return printed({"hookSpecificOutput": {"hookEventName": event, "additionalContext": message}})
