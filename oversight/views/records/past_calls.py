"""The tool calls in a journal, rebuilt for the guard, each with what became of it."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple, get_args

from oversight.core.decisions import read_document
from oversight.core.events import Data, Event
from oversight.core.requests import request_id
from oversight.engine.hook.calls import LONGEST_COMMAND, LONGEST_PATH, MOST_PATHS, REACH
from oversight.guard.call import Call, Kind
from oversight.i18n.message import msg

# The guard reads the arguments of these, and the journal keeps them only if the call was held.
_BY_ARGUMENTS = ("mcp", "unknown")

Fate = Literal["allow", "ask", "deny", "unjudged"]


class PastCall(NamedTuple):
    seq: int
    at: float
    actor: str
    summary: str
    was: Fate  # "unjudged": it is known from a transcript
    call: Call | None
    lacks: str | None  # why its record is too short to judge
    was_spared: bool = False  # its deletions lost nothing, as the files were then


def past_calls(run_id: str, root: str, events: Iterable[Event]) -> Iterator[PastCall]:
    """Each once, however often it was repeated while held; and none that a hold alone stopped."""
    asks: dict[str, Event] = {}  # held calls whose fuller record has not come yet
    denied: set[str | None] = set()
    imported: dict[str, bool] = {}
    spent: str | None = None  # the approval that the next event, if it is a call, has used
    for event in events:
        kind, data = event["kind"], event["data"]
        request = data["request"] if kind == "blocked" else spent
        if kind != "limit":
            spent = None
        if kind == "attach":
            imported[data["session"]] = data.get("imported") is True
        elif kind == "ask" and "call" in data:
            asks[request_id(run_id, event)] = event
        elif kind == "decision" and (document := read_document(data["document"]))["verb"] == "deny":
            denied.add(document["answers"])
        elif kind == "pickup" and "fingerprint" in data and data["request"] not in denied:
            spent = data["request"]
        elif kind in ("call", "blocked") and request:
            if ask := asks.pop(request, None):
                held = (
                    data | {"summary": ask["data"]["text"][:200]} if "instead_of" in data else data
                )
                yield _rebuilt(ask, held, "ask", root, ask["data"]["text"])
        elif kind == "blocked" and data.get("rule") == "forbidden":
            yield _rebuilt(event, data, "deny", root)
        elif kind == "call" and not data["actor"].startswith("exec-"):
            is_imported = imported.get(data["actor"].partition("/")[0])
            was: Fate = "unjudged" if is_imported else "ask" if data["grant"] else "allow"
            yield _rebuilt(event, data, was, root)._replace(was_spared=data.get("spared") is True)
    for ask in asks.values():
        yield _rebuilt(ask, _record_in(ask["data"], root), "ask", root, ask["data"]["text"])


def _record_in(ask: Data, root: str) -> Data:
    """For a call that is still waiting, or whose hook was killed. Only a command is whole there."""
    if _input_in(ask["text"]) is not None:
        return {"summary": " ".join(ask["text"][:200].split())}
    cwd = os.path.normpath(os.path.join(root, ask["folder"]))
    return {"summary": ask["text"][:200], "kind": "shell", "tool": "shell", "cwd": cwd}


def _input_in(text: str) -> dict[str, Any] | None:
    """The reverse of `call_text`, for a call that is no command."""
    with suppress(ValueError, RecursionError):
        if isinstance(given := json.loads(text.partition(" ")[2]), dict):
            return given
    return None


def _rebuilt(event: Event, record: Data, was: Fate, root: str, whole: str = "") -> PastCall:
    """`whole` is the text that the boss was shown, if the call was held."""
    about = event["seq"], event["at"], event["data"]["actor"], record["summary"], was
    kind: Any = record.get("kind")
    tool, cwd, command = (record.get(key, "") for key in ("tool", "cwd", "command"))
    reach = [record.get(key, []) for key in REACH]
    texts = [tool, cwd, command, *(t for r in reach for t in (r if type(r) is list else [None]))]
    if kind not in get_args(Kind) or not all(isinstance(text, str) for text in texts):
        return PastCall(*about, None, msg("only its summary was recorded"))
    given = None if kind == "shell" else _input_in(whole)
    lacks = None
    if kind == "shell" and whole:
        command = whole
    elif len(command) >= LONGEST_COMMAND:
        lacks = msg("only its first {0} characters were recorded", f"{LONGEST_COMMAND:,}")
    if any(len(r) >= MOST_PATHS or any(len(t) >= LONGEST_PATH for t in r) for r in reach):
        lacks = msg("not all of its paths and addresses were recorded")
    if kind == "message" or (kind in _BY_ARGUMENTS and given is None):
        lacks = (
            msg("its recipient was not recorded")
            if given
            else msg("its arguments were not recorded")
        )
    paths, deletes, urls, overwrites, moves = map(tuple, reach)
    cwd = os.path.join(root, cwd) if cwd else root
    call = Call(kind, tool, given or {}, cwd, command, paths, deletes, urls)
    return PastCall(*about, call._replace(overwrites=overwrites, moves=moves), lacks)
