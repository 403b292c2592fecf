"""Keeps a hearing's private text out of its journal, whichever event would carry it in.

A speech is not the only way in: the hook records the command that makes it, and a note, a request
or a refusal may quote anything. So every event of such a run passes through here.
"""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from oversight.core.errors import OversightError
from oversight.core.events import Action, Data
from oversight.core.state import State, rules_version
from oversight.features.hearing.case_copy import kept_case
from oversight.features.hearing.rules.case import secrets_of
from oversight.features.hearing.rules.checks import Secrets
from oversight.guard.call import Call
from oversight.i18n.message import msg

WITHHELD = msg("[private text withheld]")

_CALL_EVENTS = ("call", "blocked", "result")
# The boss's signed words, and events that hold nobody's.
_AS_THEY_ARE = {"decision", "convene", "usage", "attach", "left", "altered", "transcribed"}
_AS_THEY_ARE |= {"team", "launch", "seated"}
# Our own names for things, which a very short secret might match by chance.
_NAMES = {"role", "to", "kind", "rule", "action", "reason", "status", "session", "evidence"}
_NAMES |= {"launch", "ending"}


@lru_cache(maxsize=4)
def _secrets(run_folder: str, digest: str, version: int) -> Secrets:
    return secrets_of(kept_case(run_folder, digest), with_amounts=version >= 2)


def screened(action: Action, state: State, root: str, folder: str, call: Call | None) -> Action:
    """The action with its private text withheld. `call` is the tool call that it may tell of."""
    (kind, data), case = action, state["slices"]["hearing"]["case"]
    if not case or kind in _AS_THEY_ARE:
        return action
    call = call if kind in _CALL_EVENTS else None
    if call and kind == "call" and call.kind in ("read", "write"):
        paths = (os.path.realpath(os.path.join(call.cwd, p)) for p in (*call.paths, *call.deletes))
        data = data | {"touches": sorted({os.path.relpath(path, root) for path in paths})[:20]}
    if not case["private"]:
        return kind, data
    try:
        secrets = _secrets(folder, case["sha256"], rules_version(state))
    except OversightError:
        # No packet or speech can be made without the case, but a call might still quote it.
        return kind, _without_the_call(data) if call else data
    found: list[str] = []
    data = {
        key: value if key in _NAMES else _cleaned(value, key, secrets, found)
        for key, value in data.items()
    }
    # All of the call is searched, since the journal keeps only its start, cut at any word.
    if call and any(map(secrets.find, [call.command, *_texts_in(call.input)])):
        data, found = _without_the_call(data), [msg("it is in this call")]
    return kind, data | {"withheld": found[0]} if found else data


def _without_the_call(data: Data) -> Data:
    return data | {key: WITHHELD for key in ("summary", "command") if data.get(key)}


def _cleaned(value: Any, key: str, secrets: Secrets, found: list[str]) -> Any:
    if isinstance(value, list):
        return [_cleaned(item, key, secrets, found) for item in value]
    if isinstance(value, dict):
        return {
            _cleaned(name, key, secrets, found): _cleaned(item, key, secrets, found)
            for name, item in value.items()
        }
    if isinstance(value, str) and (word := secrets.find(value)):
        found.append(msg("in its {0}, from word {1}", key, word))
        return WITHHELD
    return value


def _texts_in(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            waiting += item.values() if isinstance(item, dict) else item
