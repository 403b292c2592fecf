"""The glyphs, words and colours that several panes share."""

import time
from contextlib import suppress
from typing import NamedTuple

from oversight.api.model import Alarm, RunView
from oversight.i18n.message import fill, msg, term
from oversight.i18n.translation import tr
from oversight.ui.actions import ACTIONS
from oversight.ui.text.lines import Line, gap, line


class Status(NamedTuple):
    glyph: str
    word: str
    colour: str


_BY_CONDITION = {
    "waiting": Status("◆", "waiting", "warn"),
    "halted": Status("■", "halted", "bad"),
    "failed_locked": Status("✗", "locked", "bad"),
    "stalled": Status("!", "stalled", "warn"),
    "running": Status("●", "running", "good"),
    "idle": Status("◌", "idle", "muted"),
    "asks user": Status("◇", "asks user", "warn"),
    "looping": Status("↻", "looping", "warn"),
    "dead": Status("†", "dead", "bad"),
    "dormant": Status("·", "dormant", "muted"),
    "turn failed": Status("✗", "turn failed", "bad"),
    "unfinished": Status("!", "unfinished", "warn"),
    **{word: Status("✗", word, "bad") for word in ("vetoed", "verify failed")},
    "partial": Status("!", "partial", "warn"),
    "failed": Status("✗", "failed", "muted"),
    **{word: Status("○", word, "muted") for word in ("closed", "cancelled", "interrupted")},
}
_DONE = Status("✓", "done", "muted")
_PAUSED = Status("‖", "paused", "warn")
_STALE = Status("?", msg("stale"), "warn")
_YOUR_TURN = Status("◉", "your turn", "accent")
MESSAGE_WAITS = Status("◈", msg("message waiting"), "warn")
_GRAVE_ALARMS = (
    "tampering",
    "denied_call_ran",
    "dead",
    "team_stopped",
    "turn_failed",
    "bad_settings",
    "unguarded",
)


def status_of(run: RunView) -> Status:
    return _STALE if run.stale else last_status(run)


def last_status(run: RunView) -> Status:
    """As last heard, whether or not its machine still is."""
    status = _PAUSED if run.is_paused else _BY_CONDITION.get(run.condition, _DONE)
    if run.message_waits and status.colour == "muted":
        return MESSAGE_WAITS
    return _YOUR_TURN if status.word in ("idle", "dormant", "done") and run.unread else status


def alarm_colour(alarm: Alarm) -> str:
    return "muted" if alarm.snoozed else "bad" if alarm.kind in _GRAVE_ALARMS else "warn"


def key_hint(name: str, label: str = "") -> Line:
    """A bright key and a quiet verb, which can also be clicked."""
    action = ACTIONS[name]
    key = line(action.key, "bold accent", (name,))
    return key + gap() + line(label or action.label, "muted", (name,))


def counted(*counts: tuple[int, str, str]) -> list[Line]:
    """Each count that is not 0, in its template and its style."""
    return [line(fill(template, count), style) for count, template, style in counts if count]


def unknown() -> Line:
    return line(msg("unknown"), "italic muted")


def time_of_day(at: float | None, pattern: str = "%H:%M:%S") -> str:
    with suppress(OverflowError, OSError, ValueError):
        if at is not None:
            return time.strftime(tr(term(pattern, "date")), time.localtime(at))
    return tr(msg("unknown"))


def moment(at: float | None, today: str) -> str:
    """Eight cells at most: the time if it was today, or else the day."""
    return time_of_day(at, "%H:%M:%S" if day_of(at) == today else "%b %d")


def day_of(at: float | None) -> str:
    return time_of_day(at, "%Y-%m-%d")
