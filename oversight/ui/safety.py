"""Tracks how long each thing that can be decided has been on screen."""

from collections.abc import Callable
from math import inf

from oversight.ui.actions import ACTIONS
from oversight.ui.arming import Arming, Keyboard
from oversight.ui.cursor import Cursor
from oversight.ui.sight import Sight

# Everything that answers a request or lets work go on. Stopping is never held back.
_ARMED = ("approve", "deny", "grant", "reopen", "reopen_all")
ARMING = "One moment: look it over…"


class Safety:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.keyboard = Keyboard()
        self._armings = {name: Arming() for name in _ARMED}

    def aim(self, cursor: Cursor, read_to_end: bool, *, hidden: bool) -> Callable[[], None] | None:
        """Say what is about to be drawn. If any of it is new, returns what to call once painted."""
        view, run = cursor.view, cursor.run
        request = cursor.request.substance if cursor.request else None
        reopens = run and "reopen" not in run.unavailable and (run.key, run.hold_digest)
        subjects = {
            "approve": request if read_to_end else None,
            "deny": request,
            "grant": request if read_to_end else None,
            "reopen": reopens or None,
            "reopen_all": (view.hold_digest,) if view.any_halted else None,
        }
        for name, arming in self._armings.items():
            arming.aim(None if hidden else subjects[name])
        if not any(arming.awaits_paint for arming in self._armings.values()):
            return None

        def painted() -> None:
            for name, arming in self._armings.items():
                arming.painted(subjects[name], self.clock())

        return painted

    def sight(self, cursor: Cursor, read_to_end: bool) -> Sight:
        armed_at = {name: arming.armed_at for name, arming in self._armings.items()}
        return Sight(cursor.view, cursor.run, cursor.request, read_to_end, armed_at)

    def ready_in(self, name: str) -> float:
        """Seconds until a press of the action's key would count; `inf` before the paint."""
        if name not in self._armings:
            return 0
        released_at = self.keyboard.released_at(ACTIONS[name].keys[0])
        return max(0, max(self._armings[name].armed_at, released_at) - self.clock())

    def next_change_in(self) -> float | None:
        waits = [self.ready_in(name) for name in self._armings]
        return min((wait for wait in waits if 0 < wait < inf), default=None)
