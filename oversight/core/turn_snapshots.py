"""The snapshots around a session's turns. A span lies between two, and most turns are one span."""

from oversight.core.errors import Refusal
from oversight.core.events import Event, check_shape
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.state import OpenSpan, State, Turns
from oversight.i18n.message import msg

_OF_A_START = {"turn": "amount", "folder": "text", "prompt": "text"}
_OF_AN_END = {"record": "name?", "files": "tables", "more": "amount", "remark": "text"}
_OF_A_FILE = {"path": "text", "status": "name", "doubt": "text"}


def turns_in(state: State) -> Turns:
    return state.get("turns") or Turns(count=0, latest={}, open={}, failure="")


def _admit(state: State, event: Event, _: Dependencies) -> None:
    data, turns = event["data"], turns_in(state)
    span = turns["open"].get(data["session"])
    check_shape("snapshot", data, _OF_AN_END if data["ends"] else _OF_A_START)
    if data["ends"]:
        for file in data["files"]:
            check_shape("snapshot", file, _OF_A_FILE)
        is_due = span is not None and span["id"] == data["span"]
    else:
        numbers = (turns["count"] + 1, turns["latest"].get(data["session"]))
        is_due = not span and data["turn"] in numbers and data["span"].isalnum()
    if not is_due:
        raise Refusal("outdated", msg("The agent has acted since."), msg("Look again."))


def _apply(state: State, event: Event, _: Dependencies) -> None:
    data, turns = event["data"], turns_in(state)
    state["turns"], session = turns, data["session"]
    turns["failure"] = data["problem"] if data["failed"] else ""
    if data["ends"]:
        del turns["open"][session]
        return
    turns["count"] = max(turns["count"], int(data["turn"]))
    turns["latest"][session] = int(data["turn"])
    turns["open"][session] = OpenSpan(
        id=data["span"],
        folder=data["folder"],
        at=event["at"],
        problem=data["problem"],
        failed=data["failed"],
    )


RULES = {
    "snapshot": Rule(
        {"session": "name", "span": "name", "ends": "flag", "problem": "text", "failed": "flag"},
        _apply,
        _admit,
    )
}
