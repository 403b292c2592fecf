"""Merges a task's hand-offs, progress reports and audit entries into one history."""

from bisect import bisect_left
from collections import defaultdict
from typing import Literal, NamedTuple

from oversight.i18n.text import name_key
from oversight.sources.fields import Fields

PROGRESS_KEPT = 100
DEPARTMENTS = {
    "taizi": "太子",
    "zhongshu": "中书省",
    "menxia": "门下省",
    "shangshu": "尚书省",
    "hubu": "户部",
    "libu": "礼部",
    "bingbu": "兵部",
    "xingbu": "刑部",
    "gongbu": "工部",
    "libu_hr": "吏部",
}
AGENTS = {department: agent for agent, department in DEPARTMENTS.items()}

_SPELLINGS = {name_key(agent): agent for agent in DEPARTMENTS}
_BOSS = "皇上"
_SCHEDULER = "太子调度"
# How a remark starts: what the boss did, and the state it led to. Edict files the boss's
# reviews under 门下省.
_BUTTONS = {
    "⏸叫停": ("stopped", ""),
    "🚫取消": ("cancelled", ""),
    "▶恢复": ("resumed", ""),
    "✅准奏": ("approved", "Assigned"),
    "✅御批准奏": ("approved", "Done"),
    "🚫封驳": ("rejected", "Zhongshu"),
}
_ACTIONS = {
    "create": "created",
    "state": "moved",
    "flow": "handed off",
    "progress": "reported",
    "done": "finished",
    "block": "blocked",
    "pending_confirm": "asked",
    "confirm_approve": "confirmed",
    "confirm_reject": "declined",
    "delegate": "delegated",
    "delegate_result": "returned",
}
_MOVES = ("create", "state", "done", "block", "confirm_approve", "confirm_reject")
# These commands write to the task and then, a moment later, to the audit log.
_LOGGED_TWICE = {"flow": "handed off", "done": "handed off", "progress": "reported"}
_TWIN_SECONDS = 2


class Entry(NamedTuple):
    at: float | None
    by: Literal["agent", "boss", "scheduler"]
    who: str
    what: str
    text: str
    state: str = ""  # the task's state just after, where the entry tells
    to: str = ""  # who was handed the task
    tokens: int | None = None
    repeat: bool = False  # an audit entry for something that the task's own logs record

    @property
    def is_progress(self) -> bool:
        return self.by == "agent" and self.what != "refused"


def merge(flows: list[Fields], reports: list[Fields], audit: list[Fields]) -> list[Entry]:
    """Every entry, oldest first. One without a time stays after the entry written before it."""
    logs = [[_from_flow(row) for row in flows], [_from_report(row) for row in reports]]
    times: dict[str, list[float]] = defaultdict(list)
    for at, what in sorted((e.at, e.what) for log in logs for e in log if e.at):
        times[what].append(at)
    logs.append([_from_audit(row, times, len(reports) >= PROGRESS_KEPT) for row in audit])
    placed = []
    for log in logs:
        place = 0.0
        for entry in log:
            place = entry.at or place
            placed.append((place, entry))
    return [entry for _, entry in sorted(placed, key=lambda pair: pair[0])]


def _agent(row: Fields) -> str:
    """One agent stays one, however its id was typed."""
    typed = row.text("agent")
    return _SPELLINGS.get(name_key(typed).rstrip("."), typed)


def _from_flow(row: Fields) -> Entry:
    at, sender, to, remark = row.time("at"), row.text("from"), row.text("to"), row.text("remark")
    # Only the agents' command fills in `agent`, so such an entry is never the boss's.
    agent = _agent(row)
    if not agent and sender == _SCHEDULER:
        return Entry(at, "scheduler", "scheduler", "noted", remark)
    if not agent and sender in (_BOSS, DEPARTMENTS["menxia"]):
        opening = remark.replace("\ufe0f", "").replace(" ", "")
        for start, (what, state) in _BUTTONS.items():
            if opening.startswith(start) and (state or sender == _BOSS):
                return Entry(at, "boss", "boss", what, remark, state)
        if sender == _BOSS:
            return Entry(at, "boss", "boss", "ordered", remark)
    if sender == "PendingConfirm":
        return Entry(at, "agent", agent, "moved", f"{sender} → {to}: {remark}", to)
    who = agent or AGENTS.get(sender, sender)
    return Entry(at, "agent", who, "handed off", f"{sender} → {to}: {remark}", to=to)


def _from_report(row: Fields) -> Entry:
    return Entry(
        row.time("at"),
        "agent",
        _agent(row),
        "reported",
        row.text("text"),
        row.text("state"),
        tokens=row.count("tokens"),
    )


def _from_audit(row: Fields, times: dict[str, list[float]], trimmed: bool) -> Entry:
    at, action = row.time("ts"), row.text("action")
    before, after = row.text("from"), row.text("to")
    change = f"{before} → {after}".strip() if after else before
    text = ": ".join(part for part in (change, row.text("reason")) if part)
    refused = action.endswith(("_rejected", "_denied"))
    state = before if action == "pending_confirm" else ""
    if action in _MOVES:
        state = before if after in ("Blocked", "Cancelled") else after
    repeat = False
    if at and (own := times.get(_LOGGED_TWICE.get(action, ""))):
        index = bisect_left(own, at - _TWIN_SECONDS)
        repeat = index < len(own) and own[index] <= at
        # A report that Edict has since dropped would otherwise come back as a new moment.
        repeat |= trimmed and action == "progress" and at < own[0]
    what = "refused" if refused else _ACTIONS.get(action, action.replace("_", " "))
    return Entry(at, "agent", _agent(row), what, text, state, repeat=repeat)
